"""One reader for each format that holds a set of images."""
