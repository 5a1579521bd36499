"""Content-addressed HDF5 entries, and the model file."""
