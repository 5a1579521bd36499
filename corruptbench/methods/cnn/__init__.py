"""A small convolutional network that we train. Only `network` and `training` import torch."""
