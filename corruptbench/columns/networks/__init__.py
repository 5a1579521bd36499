"""Frozen networks as columns. Each runtime is an extra, imported only where a network runs."""
