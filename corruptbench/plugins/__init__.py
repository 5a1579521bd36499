"""Code that is not ours: the user's plug-ins, and the optional libraries."""
