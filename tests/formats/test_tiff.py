"""TIFF in each of its sample formats, depths, layouts and colour spaces."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from corruptbench.errors import InputError
from corruptbench.formats.image.file import read_header, read_picture

LIGHT = np.random.default_rng(0).uniform(0, 1, (20, 18, 3))
LIGHT[0, :2] = [[0], [1]]
BYTES = np.rint(LIGHT * 255).astype(np.uint8)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def samples(light, kind):
    if np.dtype(kind).kind == "f":
        return light.astype(kind)
    ends = np.iinfo(kind)
    values = np.rint(light * (float(ends.max) - ends.min) + ends.min)
    return np.minimum(values, np.nextafter(ends.max + 1.0, 0)).astype(kind)


def assert_light(path, light, within=0.51):
    pixels = read_picture(path, colour=True).pixels
    np.testing.assert_allclose(pixels, np.broadcast_to(255 * light, pixels.shape), atol=within)
    assert read_header(path, path.read_bytes()).size == light.shape[:2]


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("byteorder", "<>")
def test_every_sample_format(path, kind, byteorder):
    within = {"u1": 0.51, "i1": 0.51, "f2": 0.1}.get(kind, 0.003)
    grey = LIGHT[..., 0]
    for values, light, settings in [
        (grey, grey[..., None], {"photometric": "minisblack"}),
        (1 - grey, grey[..., None], {"photometric": "miniswhite"}),
        (LIGHT, LIGHT, {"photometric": "rgb"}),
        (np.moveaxis(LIGHT, 2, 0), LIGHT, {"photometric": "rgb", "planarconfig": "separate"}),
    ]:
        tifffile.imwrite(path, samples(values, kind), byteorder=byteorder, **settings)
        assert_light(path, light, within)


@pytest.mark.parametrize("bits", [1, 2, 4, 6, 10, 12, 14])
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_packed_depths_reach_white(path, bits, photometric):
    values = np.rint(LIGHT[..., 0] * (2**bits - 1)).astype("u1" if bits <= 8 else "u2")
    stored = values.astype(bool) if bits == 1 else values
    tifffile.imwrite(path, stored, bitspersample=bits, photometric=photometric)
    light = values[..., None] / (2**bits - 1)
    assert_light(path, light if photometric == "minisblack" else 1 - light)


def test_sixteen_bits_in_a_file_of_thirty_two(path):
    Image.fromarray(BYTES[..., 0].astype(np.int32) * 257).save(path)
    assert_light(path, BYTES[..., :1] / 255, 1e-4)


@pytest.mark.parametrize("compression", ["lzw", "zlib", "packbits", "zstd", "lzma"])
@pytest.mark.parametrize("kind", ["u2", "f4"])
@pytest.mark.parametrize("pieces", [{"tile": (16, 16), "bigtiff": True}, {"rowsperstrip": 3}])
def test_compressions(path, compression, kind, pieces):
    predictor = compression != "packbits"
    tifffile.imwrite(
        path,
        samples(LIGHT, kind),
        photometric="rgb",
        compression=compression,
        predictor=predictor,
        **pieces,
    )
    assert_light(path, LIGHT, 0.003)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *((mode, "tiff_lzw") for mode in ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "LAB"]),
        *((mode, "jpeg") for mode in ["L", "RGB", "YCbCr", "CMYK"]),
        *(("1", compression) for compression in ["group3", "group4", "tiff_ccitt", None]),
        ("YCbCr", "tiff_lzw"),
    ],
)
def test_colour_spaces_agree_with_pillow(path, mode, compression):
    source = np.dstack([BYTES, BYTES[::-1, :, 0]]) if mode in ("LA", "RGBA") else BYTES
    Image.fromarray(source).convert(mode).save(path, compression=compression)
    with Image.open(path) as image:
        shown = image.convert("RGBA" if mode in ("LA", "RGBA") else "RGB").convert("RGBA")
    shown = Image.alpha_composite(Image.new("RGBA", shown.size, "white"), shown)
    assert_light(path, np.asarray(shown)[..., :3] / 255, 1e-9)


@pytest.mark.parametrize("kind", ["u1", "u2", "f4"])
@pytest.mark.parametrize("extra", ["assocalpha", "unassalpha", "unspecified"])
def test_opacity_is_laid_on_white(path, kind, extra):
    alpha = LIGHT[::-1, :, :1]
    stored = np.dstack([LIGHT * alpha if extra == "assocalpha" else LIGHT, alpha])
    tifffile.imwrite(path, samples(stored, kind), photometric="rgb", extrasamples=[extra])
    light = LIGHT if extra == "unspecified" else LIGHT * alpha + 1 - alpha
    assert_light(path, light, 2 if kind == "u1" else 0.01)


def test_a_palette_of_sixteen_bits(path):
    colours = np.random.default_rng(1).integers(0, 256, (3, 2**16)).astype("u2")
    indices = samples(LIGHT[..., 0], "u2")
    tifffile.imwrite(path, indices, photometric="palette", colormap=colours * 257)
    assert_light(path, colours.T[indices] / 255)


@pytest.mark.parametrize("kind", ["u1", "u2", "f4"])
def test_inks_of_any_depth(path, kind):
    black = LIGHT[::-1, :, :1]
    tifffile.imwrite(path, samples(np.dstack([1 - LIGHT, black]), kind), photometric="separated")
    assert_light(path, LIGHT * (1 - black), 2.5)


def test_a_preview_is_no_second_frame(path):
    for subfiletype in (1, 0):
        with tifffile.TiffWriter(path) as file:
            file.write(BYTES)
            file.write(BYTES[::2, ::2], subfiletype=subfiletype)
        if subfiletype:
            assert_light(path, LIGHT)
    with pytest.raises(InputError, match="several frames"):
        read_picture(path)


def test_a_tag_that_points_past_the_file_costs_nothing(path):
    tifffile.imwrite(path, BYTES, software="a program with a long name")
    content = bytearray(path.read_bytes())
    with tifffile.TiffFile(path) as file:
        for name in ("Software", "XResolution", "ImageDescription"):
            struct.pack_into("<I", content, file.pages[0].tags[name].offset + 8, 10**9)
    path.write_bytes(content)
    assert_light(path, LIGHT)


def test_complex_samples_are_refused(path):
    tifffile.imwrite(path, LIGHT[..., 0].astype("c8"))
    with pytest.raises(InputError, match=r"a\.tif: .*complex64"):
        read_picture(path)


@pytest.mark.parametrize("compression", [None, "tiff_lzw", "jpeg", "packbits"])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_cut_off_file_is_refused_or_whole(path, compression, mode):
    Image.fromarray(BYTES[:16, :4]).convert(mode).save(path, compression=compression, strip_size=32)
    content, whole = path.read_bytes(), read_picture(path, colour=True).pixels
    for length in range(0, len(content), 3):
        path.write_bytes(content[:length])
        try:
            np.testing.assert_array_equal(read_picture(path, colour=True).pixels, whole)
        except InputError as error:
            assert "a.tif" in str(error)


def test_subsampled_chroma(path):
    """Each block of 2×2 pixels is four lumas, then one Cb and one Cr."""
    luma = BYTES[..., 0]
    blocks = luma.reshape(10, 2, 9, 2).swapaxes(1, 2).reshape(-1, 4)
    strip = zlib.compress(np.pad(blocks, [(0, 0), (0, 2)], constant_values=128).tobytes())
    settings = {"photometric": "ycbcr", "compression": "zlib", "subsampling": (1, 1)}
    tifffile.imwrite(path, iter([strip]), shape=BYTES.shape, dtype="u1", **settings)
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags["YCbCrSubSampling"].overwrite((2, 2))
    assert_light(path, luma[..., None] / 255)


@pytest.mark.parametrize("kind", ["u1", "u2"])
@pytest.mark.parametrize(("planes", "axis"), [("contig", 2), ("separate", 0)])
def test_no_channel_of_a_grey_file_is_dropped(path, kind, planes, axis):
    settings = {"photometric": "minisblack", "planarconfig": planes}
    tifffile.imwrite(path, np.moveaxis(samples(LIGHT, kind), 2, axis), **settings)
    with pytest.raises(InputError, match=r"3 channels.*photometric='rgb'"):
        read_picture(path)
    tifffile.imwrite(path, np.stack([samples(LIGHT[..., 0], kind)] * 3, axis), **settings)
    assert_light(path, LIGHT[..., :1])
