"""Metadata turns a picture upright, and never costs it. A picture that is cut off is refused."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from corruptbench.errors import InputError
from corruptbench.formats.image.file import read_header, read_picture

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 17, 3), dtype=np.uint8)


@pytest.fixture
def read(tmp_path):
    def pixels_of(content):
        (path := tmp_path / "picture").write_bytes(content)
        pixels = read_picture(path, colour=True).pixels
        assert read_header(path, content).size == pixels.shape[:2]
        return pixels

    return pixels_of


def saved(kind, mode="RGB", **settings):
    buffer = io.BytesIO()
    Image.fromarray(PIXELS).convert(mode).save(buffer, kind, **settings)
    return buffer.getvalue()


def by_pillow(content):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB"))


def exif(orientation, *others):
    """Each of `others` is a tag's number, type, count and four bytes."""
    tags = [(0x112, 3, 1, struct.pack("<I", orientation)), *others]
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    return b"II*\0\x08\0\0\0" + struct.pack("<H", len(tags)) + entries + bytes(4)


def with_segment(marker, body):
    content = saved("JPEG")
    without_jfif = content[20:]
    return (
        b"\xff\xd8\xff" + bytes([marker]) + struct.pack(">H", len(body) + 2) + body + without_jfif
    )


def with_chunk(kind, body, after_pixels, checksum=None):
    checksum = zlib.crc32(kind + body) if checksum is None else checksum
    chunk = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum)
    content, place = saved("PNG"), -12 if after_pixels else 33
    return content[:place] + chunk + content[place:]


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_every_orientation(read, kind, orientation):
    content = saved(kind, exif=b"Exif\0\0" + exif(orientation))
    np.testing.assert_array_equal(read(content), by_pillow(content))


def test_an_orientation_counts_wherever_it_is_kept(read):
    text = PngImagePlugin.PngInfo()
    text.add_text("Raw profile type exif", f"\nexif\n26\n{exif(6).hex()}\n", zip=True)
    for content in (with_chunk(b"eXIf", exif(6), after_pixels=True), saved("PNG", pnginfo=text)):
        np.testing.assert_array_equal(read(content), np.rot90(PIXELS, -1))
    upright = np.rot90(read(saved("JPEG")), -1)
    np.testing.assert_array_equal(read(saved("JPEG", xmp=b'<a tiff:Orientation="6"/>')), upright)


@pytest.mark.parametrize(
    "tag",
    [(0x11A, 2, 3, b"72"), (0x11A, 2, 2, b"7"), (0x11A, 5, 1, b"\xff" * 4), (0x8769, 2, 2, b"x")],
)
def test_a_bad_tag_costs_neither_picture_nor_orientation(read, tag):
    content = with_segment(0xE1, b"Exif\0\0" + exif(6, tag, (0x128, 3, 1, b"\2")))
    np.testing.assert_array_equal(read(content), np.rot90(read(saved("JPEG")), -1))


@pytest.mark.parametrize(
    ("marker", "body"),
    [
        (0xE0, b"JFIF"),
        (0xE1, b"Exif\0\0no TIFF header"),
        (0xE1, b"Exif\0\0II*\0\xff\xff"),
        (0xE1, b"Exif\0\0" + saved("JPEG", "L")),
        (0xE2, b"ICC_PROFILE\0"),
        (0xE2, b"MPF\0II*\0"),
        (0xED, b"Photoshop 3.0\x008BIM\3\xed"),
        (0xEE, b"Adobe"),
    ],
    ids=range(8),
)
def test_a_bad_jpeg_segment_costs_nothing(read, marker, body):
    np.testing.assert_array_equal(read(with_segment(marker, body)), by_pillow(saved("JPEG")))


@pytest.mark.parametrize("after_pixels", [False, True])
@pytest.mark.parametrize(
    ("kind", "body", "checksum"),
    [
        (b"eXIf", b"nonsense", None),
        (b"iCCP", b"name\0\7nonsense", None),
        (b"iCCP", b"name\0\0" + zlib.compress(bytes(1 << 21)), None),
        (b"zTXt", b"name\0\0" + zlib.compress(bytes(1 << 21)), None),
        (b"tEXt", b"Raw profile type exif\0\n\n\nnot hexadecimal", None),
        (b"tEXt", b"transparency\0none", None),
        (b"tEXt", b"name\0a wrong checksum", 0),
        (b"pHYs", b"\1", None),
        (b"gAMA", b"", None),
    ],
    ids=range(9),
)
def test_a_bad_png_chunk_costs_nothing(read, kind, body, checksum, after_pixels):
    np.testing.assert_array_equal(read(with_chunk(kind, body, after_pixels, checksum)), PIXELS)


def test_a_phones_preview_and_trailer_are_passed_over(read):
    content = saved("MPO", save_all=True, append_images=[Image.new("RGB", (4, 4))])
    np.testing.assert_array_equal(read(content + b"a video"), by_pillow(content))


@pytest.mark.parametrize(
    "settings",
    [{}, {"progressive": True}, {"restart_marker_blocks": 1}, {"mode": "L"}, {"mode": "CMYK"}],
    ids=str,
)
def test_a_jpeg_may_lack_its_end_marker_but_no_pixel(read, settings):
    content = saved("JPEG", **settings)
    whole = by_pillow(content)
    for lost in (1, 2):
        np.testing.assert_array_equal(read(content[:-lost]), whole)
    for length in range(content.index(b"\xff\xda"), len(content) - 3):
        with pytest.raises(InputError, match="cut off"):
            read(content[:length])


def test_the_transparent_grey_of_a_deep_png_is_white(tmp_path):
    Image.fromarray(np.array([[0, 514, 515]], "u2")).save(tmp_path / "a.png", transparency=514)
    np.testing.assert_allclose(read_picture(tmp_path / "a.png").pixels.ravel(), [0, 255, 515 / 257])
