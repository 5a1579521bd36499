"""CIFAR-10-C and ImageNet-C (Hendrycks & Dietterich 2019): one set of operations, two tables.

An operation takes a C-ordered uint8 (height, width, channels) image. Its docstring speaks of values
from 0 to 1. As in the benchmarks, a result is truncated to a level, not rounded.
"""
