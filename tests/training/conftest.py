import pytest

from tests.support import crop, encoded

KINDS = {"Halt <b>!": "stop", "yield": "yield", "Vorfahrtstraße": "priority"}


@pytest.fixture(scope="session")
def own_signs(tmp_path_factory):
    """Three classes of drawn signs, in train and test folders."""
    root = tmp_path_factory.mktemp("my-signs")
    for part, sides in (("train", range(36, 96, 3)), ("test", (50, 70))):
        for name, kind in KINDS.items():
            (root / part / name).mkdir(parents=True)
            for side in sides:
                (root / part / name / f"{side}.png").write_bytes(encoded(crop(kind, side)))
    return root


@pytest.fixture
def write():
    """Write a small picture, and the folders above it."""

    def write(path, kind="PNG"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(picture, kind))

    picture = crop(side=48)
    return write
