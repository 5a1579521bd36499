import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from corruptbench.errors import InputError
from corruptbench.formats.image.file import read_picture
from corruptbench.formats.rewriting.editing import open_editable
from corruptbench.images import PixelScale

LIGHT = np.random.default_rng(0).random((6, 9, 4))
BYTES, WORDS = (LIGHT * 255).astype(np.uint8), (LIGHT * 65535).astype(np.uint16)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ALL = slice(None)


def whole(file):
    return file.read(ALL, ALL)


def with_whole(file, image):
    return file.with_tiles([(ALL, ALL, image)])


def inverted(path, scale=None):
    file = open_editable(path, scale)
    (after := path.with_stem("after")).write_bytes(with_whole(file, -whole(file)))
    return after


def in_mode(mode):
    image = Image.fromarray(BYTES)
    return image.convert(mode) if "A" in mode else image.convert("RGB").convert(mode)


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        *(("png", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        *(("tif", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        *(("bmp", mode) for mode in ("1", "L", "P", "RGB")),
        *[("jpg", "L"), ("jpg", "RGB"), ("gif", "P"), ("webp", "RGB"), ("webp", "RGBA")],
        *[("pbm", "1"), ("pgm", "L"), ("ppm", "RGB")],
    ],
)
def test_a_file_keeps_its_format_mode_and_alpha(tmp_path, suffix, mode):
    in_mode(mode).save(path := tmp_path / f"x.{suffix}")
    with Image.open(path) as old, Image.open(inverted(path)) as new:
        assert (new.format, new.mode, new.size) == (old.format, old.mode, old.size)
        before, after = (np.asarray(image.convert("RGBA"), int) for image in (old, new))
    np.testing.assert_array_equal(after[..., 3], before[..., 3])
    assert np.abs(after[..., :3] - (255 - before[..., :3])).max() <= 4 * (suffix == "jpg")


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_png_keeps_all_16_bits(tmp_path, channels):
    (path := tmp_path / "x.png").write_bytes(imagecodecs.png_encode(WORDS[..., :channels].copy()))
    expected = WORDS[..., :channels].copy()
    expected[..., : 1 if channels < 3 else 3] ^= 0xFFFF
    found = imagecodecs.png_decode(inverted(path).read_bytes())
    np.testing.assert_array_equal(np.atleast_3d(found), expected, strict=True)


def test_a_pgm_keeps_16_bits_and_a_deep_ppm_is_not_cut_to_8(tmp_path):
    Image.fromarray(WORDS[..., 0]).save(path := tmp_path / "x.pgm")
    with Image.open(inverted(path)) as image:
        np.testing.assert_array_equal(image, ~WORDS[..., 0])
    (path := tmp_path / "x.ppm").write_bytes(b"P6 9 6 65535\n" + WORDS[..., :3].tobytes())
    with pytest.raises(InputError, match="save it as PNG or TIFF"):
        open_editable(path)


@pytest.mark.parametrize(
    ("samples", "options", "ends"),
    [
        (WORDS[..., 0], {"compression": "lzw"}, 65535),
        (WORDS[..., 0], {"photometric": "miniswhite"}, 65535),
        (WORDS[..., 0] >> 4, {"bitspersample": 12}, 4095),
        (WORDS[..., :3], {"photometric": "rgb", "byteorder": ">"}, 65535),
        (WORDS[..., 0].astype(np.int16), {}, -1),
        (LIGHT[..., 0].astype(np.float32), {}, 1),
        (LIGHT[..., :3], {"photometric": "rgb"}, 1),
    ],
)
def test_a_tiff_keeps_its_type(tmp_path, samples, options, ends):
    tifffile.imwrite(path := tmp_path / "x.tif", samples, **options)
    seen = read_picture(path, samples.ndim == 3).pixels / 127.5 - 1
    np.testing.assert_allclose(whole(open_editable(path)), seen, atol=1e-4)
    with tifffile.TiffFile(path) as old, tifffile.TiffFile(inverted(path)) as new:
        for name in "dtype", "bitspersample", "photometric", "shape":
            assert getattr(new.pages[0], name) == getattr(old.pages[0], name)
        np.testing.assert_allclose(new.asarray(), ends - samples.astype(float), atol=1e-6)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tif"])
def test_a_turned_file_is_edited_upright_and_keeps_its_notes(tmp_path, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"x.{suffix}"
    exif[274] = orientation
    in_mode("RGB").save(path, exif=exif, icc_profile=PROFILE)
    file = open_editable(path)
    with Image.open(path) as old:
        upright = np.asarray(ImageOps.exif_transpose(old), int)
    np.testing.assert_allclose(127.5 * (whole(file) + 1), upright, atol=1e-3)
    with Image.open(io.BytesIO(with_whole(file, -whole(file)))) as new:
        assert new.getexif()[274] == orientation and new.info["icc_profile"] == PROFILE
        assert np.abs(255 - upright - ImageOps.exif_transpose(new)).max() <= 4


def test_a_png_keeps_its_text_and_resolution(tmp_path):
    (notes := PngImagePlugin.PngInfo()).add_text("Title", "Ünï")
    in_mode("L").save(path := tmp_path / "x.png", pnginfo=notes, dpi=(300, 300))
    with Image.open(path) as old, Image.open(inverted(path)) as new:
        assert new.info == old.info and new.info["Title"] == "Ünï"


@pytest.mark.parametrize(("suffix", "mode"), [("png", "L"), ("png", "P"), ("gif", "P")])
def test_the_same_pixels_stay_transparent(tmp_path, suffix, mode):
    image = Image.fromarray(np.array([[0, 255, 7], [7, 0, 255]], np.uint8)).convert(mode)
    image.save(path := tmp_path / f"x.{suffix}", transparency=0)
    with Image.open(inverted(path)) as new:
        grey, alpha = np.moveaxis(np.asarray(new.convert("LA"), int), 2, 0)
    assert (alpha == 0).tolist() == [[True, False, False], [False, True, False]]
    np.testing.assert_allclose(grey[alpha > 0], [0, 248, 248, 0], atol=1)


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_cmyk_becomes_rgb(tmp_path, suffix):
    in_mode("CMYK").save(path := tmp_path / f"x.{suffix}")
    assert (
        np.abs(
            255
            - read_picture(path, True).pixels.astype(int)
            - read_picture(inverted(path), True).pixels
        ).max()
        <= 4
    )


@pytest.mark.parametrize(
    ("samples", "white"), [(WORDS[..., 0] >> 4, 4095), (BYTES[..., 0].astype(np.float32), 255)]
)
def test_another_scale_is_named_and_can_be_stated(tmp_path, samples, white):
    tifffile.imwrite(path := tmp_path / "x.tif", samples)
    with pytest.raises(InputError, match=r"its samples run from .* --scale"):
        open_editable(path)
    found = tifffile.imread(inverted(path, PixelScale(0, white)))
    np.testing.assert_allclose(found, white - samples, atol=1e-3)
    assert whole(open_editable(path, PixelScale(0, 100 * white))).max() < -0.97
    with pytest.raises(InputError, match="its samples run from"):
        open_editable(path, PixelScale(0, white / 2))


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "gif", "bmp", "webp"])
def test_a_file_that_is_cut_off_is_refused(tmp_path, suffix):
    in_mode("RGB").resize((90, 60)).save(path := tmp_path / f"x.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match="cut off"):
        open_editable(path)


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        ("png", "RGB"),
        ("png", "RGBA"),
        ("jpg", "RGB"),
        ("tif", "RGB"),
        ("bmp", "RGB"),
        ("gif", "P"),
        ("webp", "RGB"),
    ],
)
def test_a_grey_picture_stored_in_colour_stays_grey(tmp_path, suffix, mode):
    in_mode("L").convert(mode).save(path := tmp_path / f"x.{suffix}")
    file = open_editable(path)
    tinted = whole(file) * np.array([1, 0.5, 0.2], np.float32)[: whole(file).shape[2]]
    with Image.open(io.BytesIO(with_whole(file, tinted))) as new:
        assert not np.ptp(np.asarray(new.convert("RGB")), axis=2).any()


@pytest.mark.parametrize("states_masks", [False, True])
def test_a_bmp_keeps_its_alpha(tmp_path, states_masks):
    header = struct.pack("<IiiHHI20x", 108, 9, 6, 1, 32, 3 * states_masks)
    header += struct.pack("<4I52x", 0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    start = b"BM" + struct.pack("<I4xI", 122 + BYTES.size, 122) + header
    (path := tmp_path / "x.bmp").write_bytes(start + BYTES.tobytes())
    np.testing.assert_allclose(whole(open_editable(path)), BYTES[::-1, :, 2::-1] / 127.5 - 1, 1e-4)
    assert inverted(path).read_bytes() == start + (BYTES ^ np.uint8([255, 255, 255, 0])).tobytes()


@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_premultiplied_colours_are_repaired_as_straight_ones(tmp_path, kind, white):
    colours, alpha = LIGHT[..., :3], np.where(LIGHT[..., 3:] < 0.2, 0, LIGHT[..., 3:])
    stored = (np.dstack([colours * alpha, alpha]) * white).astype(kind)
    tifffile.imwrite(path := tmp_path / "x.tif", stored, photometric="rgb", extrasamples=[1])
    seen = (whole(open_editable(path)) + 1) / 2
    np.testing.assert_allclose(seen * alpha, colours * alpha, atol=0.01)
    expected = np.dstack([(1 - colours) * alpha, alpha])
    np.testing.assert_allclose(tifffile.imread(inverted(path)) / white, expected, atol=0.01)
