"""Pure mathematics: arrays in, named tuples out. No files, no config."""
