"""Linear filters and warps of images, (..., height, width) in single precision."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from corruptbench.images import Array
from corruptbench.keys.compiled import compiled


def is_picture(shape: tuple[int, ...]) -> bool:
    """Whether neighbouring pixels mean anything. A table of features arrives as one row."""
    return min(shape[-2:]) >= 4


def as_planes(images: Array) -> Array:
    """Colour images with their channels before their rows. Grey ones stay as they are."""
    return np.moveaxis(images, 3, 1) if images.ndim == 4 else images


def from_planes(planes: Array) -> Array:
    return np.moveaxis(planes, 1, 3) if planes.ndim == 4 else planes


def blur(images: Array, sigma: float) -> Array:
    height, width = images.shape[-2:]
    return _gaussian(height, sigma) @ images @ _gaussian(width, sigma).T


def gradient(images: Array, sigma: float) -> tuple[Array, Array]:
    """The slopes of the blurred images, down and across."""
    height, width = images.shape[-2:]
    return (
        _derivative(height, sigma) @ images @ _gaussian(width, sigma).T,
        _gaussian(height, sigma) @ images @ _derivative(width, sigma).T,
    )


def pool(images: Array, cells: int) -> Array:
    """Gaussian averages on a grid of at most `cells` × `cells`."""
    height, width = images.shape[-2:]
    return _pooling(height, cells) @ images @ _pooling(width, cells).T


def unit(rows: Array) -> Array:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-6)


def random_warps(count: int, stretch: float, turn: float, rng: np.random.Generator) -> Array:
    """Small affine maps, (count, 2, 3), as departures from the identity: zero is no warp.

    `stretch` is the deviation of each entry, and `turn` that of a rotation and of a zoom on top.
    """
    warps = rng.normal(0, [stretch, stretch, stretch / 2], (count, 2, 3))
    angle, zoom = rng.normal(0, turn, (2, count, 1, 1))
    warps[..., :2] += angle * np.array([[0, 1], [-1, 0]]) + zoom * np.eye(2)
    return warps.astype(np.float32)


def warp(images: Array, sources: Array, warps: Array) -> Array:
    """Each `images[source]` (bytes) under its warp about the centre, interpolated bilinearly."""
    planes = images.reshape(-1, *images.shape[-2:])
    channels = len(planes) // len(images)
    sources = (sources[:, None] * channels + np.arange(channels)).ravel()
    return _warp(planes, sources, np.repeat(warps, channels, axis=0)).reshape(-1, *images.shape[1:])


@compiled
def _warp(images: Array, sources: Array, warps: Array) -> Array:
    _, height, width = images.shape
    warped = np.empty((len(sources), height, width), np.uint8)
    for n in range(len(sources)):
        image, (down, across) = images[sources[n]], warps[n]
        for row in range(height):
            for column in range(width):
                u, v = row - (height - 1) / 2, column - (width - 1) / 2
                y = row + down[0] * u + down[1] * v + down[2] * height
                x = column + across[0] * u + across[1] * v + across[2] * width
                y, x = min(max(y, 0.0), height - 1.0), min(max(x, 0.0), width - 1.0)
                top, left = int(y), int(x)
                bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
                upper = (1 + left - x) * image[top, left] + (x - left) * image[top, right]
                lower = (1 + left - x) * image[bottom, left] + (x - left) * image[bottom, right]
                warped[n, row, column] = int((1 + top - y) * upper + (y - top) * lower + 0.5)
    return warped


def to_bytes(pixels: Array) -> Array:
    return np.rint((np.clip(pixels, -1, 1) + 1) * 127.5).astype(np.uint8)


def from_bytes(pixels: Array) -> Array:
    return pixels * np.float32(1 / 127.5) - 1


@cache
def _gaussian(size: int, sigma: float) -> Array:
    matrix = gaussian_filter1d(np.eye(size), sigma, axis=0, mode="nearest")
    return matrix.astype(np.float32)


@cache
def _derivative(size: int, sigma: float) -> Array:
    return np.gradient(_gaussian(size, sigma), axis=0)


@cache
def _pooling(size: int, cells: int) -> Array:
    step = size / min(size, cells)
    centres = (np.arange(min(size, cells)) + 0.5) * step
    weights = np.exp(-2 * ((np.arange(size) + 0.5 - centres[:, None]) / step) ** 2)
    weights[weights < 1e-6] = 0  # subnormal numbers are slow
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
