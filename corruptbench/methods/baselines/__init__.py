"""The rivals: the papers' baselines, and other classical methods."""
