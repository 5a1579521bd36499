"""Random numbers in bulk. Sixteen bits and a table of quantiles are ample for an 8-bit result."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from corruptbench.images import Array

RANK_BITS = 16
QUANTILES = 1 << RANK_BITS


def ranks(rng: np.random.Generator, *shape: int) -> Array:
    """Uniform integers below `QUANTILES`, four from each of the generator's words."""
    count = math.prod(shape)
    return rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count].reshape(shape)


@cache
def normal_quantiles() -> Array:
    """Of the standard normal distribution, at the middle of each rank. They end at ±4.3."""
    shares = (np.arange(QUANTILES // 2) + 0.5) / QUANTILES
    lower = np.array(list(map(NormalDist().inv_cdf, shares.tolist())), dtype=np.float32)
    return np.concatenate([lower, -lower[::-1]])


def normal(rng: np.random.Generator, mean: float, deviation: float, *shape: int) -> Array:
    return mean + deviation * normal_quantiles().take(ranks(rng, *shape))
