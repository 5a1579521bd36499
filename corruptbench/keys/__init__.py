"""Cache keys: digests of settings, data and code."""
