"""Blind repair before any classifier: find what was overwritten, fill it in, and restore the rest.

Only `training`, `optimiser`, `loss` and `features` import torch.
"""
