"""Local worker processes and Dask. They run tasks, and know nothing of images."""
