"""What the caches are keyed by."""
