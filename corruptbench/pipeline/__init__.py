"""The stages, their cache keys, and the executors that run them."""
