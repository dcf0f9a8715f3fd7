import itertools

import numpy as np
import pytest
from PIL import Image

from tests.support import crop, encoded

KINDS = {"Halt <b>!": "stop", "yield": "yield", "Vorfahrtstraße": "priority"}


@pytest.fixture(scope="session")
def own_signs(tmp_path_factory):
    """Return a data set of three classes of synthetic signs, in train and test folders."""
    root = tmp_path_factory.mktemp("my-signs")
    for part, sides in (("train", range(36, 96, 3)), ("test", (50, 70))):
        for name, kind in KINDS.items():
            (root / part / name).mkdir(parents=True)
            for side in sides:
                (root / part / name / f"{side}.png").write_bytes(encoded(crop(kind, side)))
    return root


@pytest.fixture
def write():
    """Return a function that writes a unique random picture to a path, creating its folders."""

    def write(path, size=(48, 48), kind="PNG", **options):
        blotches = np.random.default_rng(next(seeds)).integers(0, 256, (6, 6, 3), np.uint8)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(Image.fromarray(blotches).resize(size), kind, **options))
        return path

    seeds = itertools.count()
    return write
