"""Draw the tiny data sets that the guides to training start from.

`python -m examples.my_signs runs/data` writes crops of three classes into runs/data/crops, and
five drawings that are named by their Czech codes into runs/data/drawings.
"""

import sys
from pathlib import Path
from random import Random

from PIL import Image

from examples.draw import sign

_CLASSES = ("priority", "stop", "turn-right")
_CROPS_PER_CLASS = 40
_CROP_SIDE = 64  # In pixels.
_CZECH_CODES = {"B2": "no-entry", "B20a": "50", "P2": "priority", "P4": "yield", "P6": "stop"}


def write_crops(folder: Path) -> None:
    """Write a folder of crops for each class."""
    rng = Random(0)
    for name in _CLASSES:
        (folder / name).mkdir(parents=True, exist_ok=True)
        face = sign(name).reduce(4)
        for number in range(_CROPS_PER_CLASS):
            _crop(face, rng).save(folder / name / f"{number}.jpg")


def write_drawings(folder: Path) -> None:
    """Write a PNG file for each Czech sign, named by its code."""
    folder.mkdir(parents=True, exist_ok=True)
    for code, kind in _CZECH_CODES.items():
        sign(kind).reduce(4).save(folder / f"{code}.png")


def _crop(face: Image.Image, rng: Random) -> Image.Image:
    """Paste a sign at a random size, angle and position onto a blotchy background."""
    crop = Image.frombytes("RGB", (4, 4), rng.randbytes(4 * 4 * 3)).resize((_CROP_SIDE,) * 2)
    side = round(_CROP_SIDE * rng.uniform(0.7, 0.95))
    face = face.rotate(rng.uniform(-10, 10)).resize((side, side))
    crop.paste(face, (rng.randint(0, _CROP_SIDE - side), rng.randint(0, _CROP_SIDE - side)), face)
    return crop


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Name the folder to write: python -m examples.my_signs runs/data")
    write_crops(Path(sys.argv[1]) / "crops")
    write_drawings(Path(sys.argv[1]) / "drawings")
