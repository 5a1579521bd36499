"""From a config to tasks, their cache keys, and their stored answers."""
