"""Sparse-representation classification (Wright et al., 2009)."""
