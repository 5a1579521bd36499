"""Each image format's samples as they are stored, and the way to store others in their place."""

from corruptbench.formats.image.file import ImageFile, PillowFile
from corruptbench.formats.rewriting.base import Samples
from corruptbench.formats.rewriting.bmp import bmp_samples
from corruptbench.formats.rewriting.pillow import pillow_samples

__all__ = ["Samples", "samples_of"]


def samples_of(file: ImageFile, content: bytes) -> Samples:
    if not isinstance(file, PillowFile):
        from corruptbench.formats.rewriting.tiff import tiff_samples  # slow to import

        return tiff_samples(file, content)
    if not file.is_wide:
        file.decode(True, None)  # refuses a file that is cut off
    if file.image.format == "PNG":
        from corruptbench.formats.rewriting.png import png_samples

        return png_samples(file.image, content)
    if file.image.format == "BMP" and (samples := bmp_samples(content)):
        return samples
    return pillow_samples(file.image, content)
