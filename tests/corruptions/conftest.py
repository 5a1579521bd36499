import numpy as np
import pytest
from PIL import Image

from corruptbench.corruptions import CORRUPTIONS
from corruptbench.settings import load_kind


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """A kind that is ready to draw, with a picture of noise for whatever it would download."""
    picture = tmp_path_factory.mktemp("pictures") / "noise.png"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(200, 200, 3), dtype="u1")).save(
        picture
    )
    return lambda name, **settings: load_kind(CORRUPTIONS, name)(**settings).prepare(
        lambda _: picture
    )
