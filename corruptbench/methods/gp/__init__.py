"""Gaussian-process classes (Islam, 2019), and regression on repeated locations."""
