"""Gradient steps: Muon (Jordan et al., 2024) for the hidden kernels, and Adam for the rest."""

import torch

_MUON_RATE, _ADAM_RATE = 0.01, 0.003
_WARM_UP, _COOL_DOWN = 0.03, 0.7  # shares of the steps
_MOMENTUM_DECAY, _VARIANCE_DECAY = 0.95, 0.99
_WEIGHT_DECAY = 0.02
_FEWEST_MUON_OUTPUTS = 8  # the last layers have fewer
_QUINTIC = 3.4445, -4.775, 2.0315  # five of its iterations take most of (0, 1] near to 1


def schedule(step: int, steps: int) -> float:
    """The share of the learning rates: a short rise, a plateau, and a straight fall to 0."""
    done = (step - 0.5) / steps
    return min(done / _WARM_UP, 1, (1 - done) / _COOL_DOWN)


def update(
    values: torch.Tensor,
    gradient: torch.Tensor,
    running: list[torch.Tensor],
    step: int,
    pace: float,
) -> None:
    mean, square = running
    mean.lerp_(gradient, 1 - _MOMENTUM_DECAY)
    if values.ndim == 1 or len(values) < _FEWEST_MUON_OUTPUTS:
        square.lerp_(gradient.square(), 1 - _VARIANCE_DECAY)
        unbiased = (1 - _VARIANCE_DECAY**step) ** 0.5 / (1 - _MOMENTUM_DECAY**step)
        values.addcdiv_(mean, square.sqrt().add_(1e-9), value=-_ADAM_RATE * pace * unbiased)
        return
    ahead = gradient.lerp(mean, _MOMENTUM_DECAY).permute(0, 2, 3, 1)
    change = orthogonalised(ahead.flatten(1))
    rate, tallness = _MUON_RATE * pace, max(1, change.shape[0] / change.shape[1])
    values.mul_(1 - rate * _WEIGHT_DECAY)
    values.sub_(change.reshape(ahead.shape).permute(0, 3, 1, 2), alpha=rate * tallness**0.5)


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """About UVᵀ, where the matrix is USVᵀ. torch's own Muon uses bfloat16, which most CPUs lack."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = gram.addmm(gram, gram, beta=cubic, alpha=quintic)
        matrix = matrix.addmm(polynomial, matrix, beta=linear)
    return matrix
