"""Blind repair before any classifier. Only `training` and `loss` import torch."""
