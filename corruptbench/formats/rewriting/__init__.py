"""Storing other colours in an image file, while all else about it stays as it is."""

# By a file's format, the module whose `samples_of` opens it. The rest go through `pillow`.
REWRITERS = {"BMP": "bmp", "PNG": "png", "TIFF": "tiff"}
