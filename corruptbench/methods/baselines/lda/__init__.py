"""Fisherfaces: alone, after a robust reconstruction, and region by region."""
