"""Random numbers, fields and kernels that several kinds of damage are made from."""

import cv2
import numpy as np
from scipy import fft

from corruptbench.images import Array

# Brightness and two colour differences (ITU-R BT.601).
OPPONENT = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]])

_GROWTH, _MOST_REACH = 0.85, 6.0


def reach_of(size: float) -> float:
    """Damage to a larger picture spans more pixels, though not in proportion."""
    return float(np.clip((size / 32) ** _GROWTH, 1, _MOST_REACH))


def size_of(reach: float) -> float:
    return float(32 * reach ** (1 / _GROWTH))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def coordinates(shape: tuple[int, ...]) -> Array:
    """(height, width) complex: each pixel's column + i·row."""
    return np.arange(shape[1]) + 1j * np.arange(shape[0])[:, None]


def direction(rng: np.random.Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def field(
    shape: tuple[int, ...], rng: np.random.Generator, slope: float, grain: float = 0.0
) -> Array:
    """A Gaussian field, (height, width, channels), of mean 0 and variance 1.

    Its amplitude at frequency f is f^−slope · exp(−2 (π grain f)²), stretched in one direction.
    """
    frequency = fft.rfftfreq(shape[1]) + 1j * fft.fftfreq(shape[0])[:, None]
    frequency, stretch = frequency * direction(rng), np.exp(rng.normal(0, 0.25))
    radius = np.hypot(frequency.real * stretch, frequency.imag / stretch)
    radius[0, 0] = 1
    amplitude = radius**-slope * np.exp(-2 * (np.pi * grain * radius) ** 2)
    amplitude[0, 0] = 0
    spectrum = fft.rfft2(rng.standard_normal(shape), axes=(0, 1)) * amplitude[..., None]
    values = fft.irfft2(spectrum, shape[:2], axes=(0, 1))
    return values / values.std()


def tint(channels: int, rng: np.random.Generator, spread: float) -> Array:
    """A colour near white."""
    return 1 - np.abs(rng.normal(0, spread, channels))


def path_kernel(rng: np.random.Generator, length: float) -> Array:
    """The trace of a point that moves along a bending path, often fading as it goes."""
    time = np.linspace(0, 1, int(rng.choice([1, 4]) * length) + 2)
    bend = rng.normal(0, 1.5) * (rng.random() < 0.4)
    path = np.cumsum(direction(rng) * np.exp(1j * bend * time)) * length / len(time)
    weights = np.exp(-((rng.uniform(0, 2.5) * time) ** 2))
    path -= np.average(path, weights=weights) + complex(*rng.uniform(-0.5, 0.5, 2))
    half = int(np.abs(path).max()) + 4
    columns, rows = np.rint([path.real, path.imag]).astype(int)
    kernel = np.zeros((2 * half + 1, 2 * half + 1), np.float32)
    np.add.at(kernel, (half + rows, half + columns), weights)
    # No image shows by how much it was shifted, so the kernel's centre of mass is put at 0.
    centre = complex(np.average(columns + 1j * rows, weights=weights))
    kernel = sampled(kernel, coordinates(kernel.shape) + centre, cv2.INTER_LANCZOS4)
    return kernel / kernel.sum()


def sampled(image: Array, places: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """The image's values at complex `places`."""
    columns, rows = places.real.astype(np.float32), places.imag.astype(np.float32)
    return cv2.remap(image, columns, rows, interpolation, borderMode=cv2.BORDER_REFLECT)


def convolved(image: Array, kernel: Array, rng: np.random.Generator) -> Array:
    border = cv2.BORDER_REPLICATE if rng.random() < 0.5 else cv2.BORDER_REFLECT_101
    return cv2.filter2D(image, -1, kernel.astype(np.float32), borderType=border)
