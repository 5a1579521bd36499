"""Gaussian processes observed many times at the same places (Islam, 2019).

The estimators are `classifier` and `regressor`. The rest is mathematics:

    shared            `posterior` has the equations, over `kernels` and `covariance`.
    classification    `empirical` estimates how images vary, `class_models` fits each class, and
                      `predictive` gives a new image's density.
    regression        `regression`, for unequal counts at any places.
"""
