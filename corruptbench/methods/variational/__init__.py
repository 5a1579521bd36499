"""Yuan & Neubauer's variational Bayes, and its prior as a classifier of its own.

The estimators are in `classifier`. The rest is mathematics:

    the prior    `prior` is the model. `prior_fitting` learns it, from `mixture` (EM) or
                 `kernel_density`, and then `refinement`.
    inference    `inference` is the loop, `step` its equations, and `lanes` their compiled solver.
"""
