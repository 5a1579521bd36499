"""Gaussian-process regression for replicated observations, as a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.methods.gp import regression
from corruptbench.methods.gp.kernels import Kernel
from corruptbench.settings import Positive, settings_of, validate

_BATCH_ROWS = 4096


@dataclass(eq=False, repr=False, kw_only=True)
class ReplicatedGPRegressor(RegressorMixin, BaseEstimator):
    """Exact GP regression, y = f(x) + ε, at the cost of the unique rows of X.

    f has mean 0 and covariance `amplitude` · exp(−‖a − b‖₂² / 2ℓ²) (`gaussian`) or
    `amplitude` · exp(−‖a − b‖₁ / ℓ) (`laplace`), where ℓ is `length_scale`. `noise` is the variance
    of ε. Each of the three that is None is chosen by maximising the evidence.

    Fitting sets `length_scale_`, `amplitude_`, `noise_` and `log_evidence_`.
    """

    kernel: Kernel = "gaussian"
    length_scale: Positive | None = None
    amplitude: Positive | None = None
    noise: Positive | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Condition on y, (n,), observed at the rows of X, (n, dimensions)."""
        settings = validate(type(self), settings_of(self))
        points, values = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        data = regression.summarise(points, values.astype(np.float64))
        self._model = model = regression.fit(data, **settings)
        self.length_scale_, self.amplitude_ = model.length_scale, model.amplitude
        self.noise_, self.log_evidence_ = model.noise, model.log_evidence
        return self

    def predict(
        self, X: ArrayLike, return_std: bool = False, return_cov: bool = False
    ) -> Array | tuple[Array, Array]:
        """The posterior mean of f, and its deviation or covariance. Neither includes `noise_`."""
        check_is_fitted(self)
        if return_std and return_cov:
            raise InputError("ask for return_std or return_cov, not both")
        points = validate_data(self, X, dtype=np.float64, reset=False)
        batches = np.split(points, range(_BATCH_ROWS, len(points), _BATCH_ROWS))
        mean = np.concatenate([regression.predict_mean(self._model, rows) for rows in batches])
        if return_cov:
            return mean, regression.predict_covariance(self._model, points)
        if return_std:
            variances = [regression.predict_variance(self._model, rows) for rows in batches]
            return mean, np.sqrt(np.concatenate(variances))
        return mean
