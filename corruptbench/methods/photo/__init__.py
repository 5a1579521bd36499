"""Classifiers of photographs, on the tokens of a pretrained vision transformer."""
