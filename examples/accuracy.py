"""Measure how well a survey finds and places signs: python -m examples.accuracy [INPUT TRUTH]...

Each INPUT is surveyed and compared with its ground truth, and the scores are printed as a Markdown
table. With no arguments, two synthetic drives are drawn and scored. TRUTH is a CSV file with the
columns stvo_code, latitude, longitude and optionally facing. A sign whose `kind` is "ignore" counts
neither as missed nor as a false positive.
"""

import csv
import math
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import signsight
from examples.camera import Camera
from examples.drive import BOTH_WAYS, Drive, Leg, Post, write_drive
from signsight import Sign
from signsight.catalogue import meanings_under
from signsight.surveying.geometry.earth import Plane

MAX_MATCH_METRES = 8  # A surveyed sign matches a true sign of its meaning within this distance.
_MAX_DIRECTION_ERROR_DEGREES = 30  # A sign's direction counts as right if it is off by no more.
_HEADER = (
    *("Input", "Found", "Of those, marked", "False rows, not marked", "False rows, marked"),
    *("Median error", "Within twice `uncertainty_m`", "Direction within 30°", "No direction"),
)

# A drive with a halt, a junction, signs of three sizes and of side streets, and a lorry's sticker.
ACROSS_TOWN = Drive(
    legs=[
        Leg(7, 12),
        Leg(4, 10, turn=-35),
        Leg(3, 0),
        Leg(3, 0),
        Leg(2, 5),
        Leg(4, 5, turn=90),
        Leg(7, 12),
    ],
    posts=[
        Post("50", 35),
        Post("50", 35, beside=-5),
        Post("no-entry", 62, beside=7, turn=55),
        Post("priority", 80, size=0.7),
        Post("70", 100, size=1.25),
        Post("yield", 122, above=3.2),
        Post("turn-right", 122, above=2.4),
        Post("stop", 155),
        Post("30", 195),
        Post("no-entry", 212, beside=-7, turn=-55),
        Post("priority", 228),
        Post("100", 14, beside=-0.7, above=1, size=0.4, drives=1),
    ],
    camera=Camera(1920, 1080, fov=85, yaw=4),
)


class TrueSign(NamedTuple):
    """A ground-truth sign."""

    stvo_code: str
    latitude: float
    longitude: float
    facing: float | None = None  # Degrees clockwise from north.
    counts: bool = True  # False for a sign that may be either listed or missed.


class Match(NamedTuple):
    """A surveyed sign, the true sign that it matches, and the distance between them."""

    sign: Sign
    truth: TrueSign
    metres: float

    @property
    def degrees(self) -> float:
        """The error of the sign's direction in degrees, or infinity if a direction is unknown."""
        if self.sign.direction is None or self.truth.facing is None:
            return math.inf
        return abs(math.remainder(self.sign.direction - self.truth.facing, 360))


def match(signs: Sequence[Sign], truths: Iterable[TrueSign]) -> list[Match]:
    """Match surveyed signs one-to-one to true signs of their meaning, the closest pairs first."""
    pairs = [
        Match(sign, truth, math.hypot(*Plane(truth.latitude, truth.longitude).points(sign.place)))
        for truth in truths
        for sign in signs
        if sign.place and sign.meaning in {each.key for each in meanings_under(truth.stvo_code)}
    ]
    found: list[Match] = []
    for pair in sorted(pairs, key=lambda each: each.metres):
        is_free = all(pair.sign is not each.sign and pair.truth != each.truth for each in found)
        if pair.metres <= MAX_MATCH_METRES and is_free:
            found.append(pair)
    return found


def read_truth(path: Path) -> list[TrueSign]:
    """Read the ground-truth signs from a CSV file."""
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return [
            TrueSign(
                row["stvo_code"],
                float(row["latitude"]),
                float(row["longitude"]),
                float(row["facing"]) if row.get("facing") else None,
                row.get("kind") != "ignore",
            )
            for row in csv.DictReader(lines)
        ]


def figures(signs: Sequence[Sign], truths: Sequence[TrueSign]) -> list[object]:
    """Score one survey, and return the cells of its table row after the input's name."""
    matches = match(signs, truths)
    false = [sign for sign in signs if all(sign is not each.sign for each in matches)]
    found = [each for each in matches if each.truth.counts]
    with_facing = [each for each in found if each.truth.facing is not None]
    return [
        f"{len(found)} of {sum(truth.counts for truth in truths)}",
        sum(each.sign.needs_review for each in found),
        sum(not sign.needs_review for sign in false),
        sum(sign.needs_review for sign in false),
        f"{median(each.metres for each in found):.1f} m" if found else "",
        sum(each.metres <= 2 * (each.sign.uncertainty_m or 0) for each in found),
        sum(each.degrees <= _MAX_DIRECTION_ERROR_DEGREES for each in with_facing)
        if with_facing
        else "",
        sum(each.sign.direction is None for each in found),
    ]


def _draw_drives(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Draw the synthetic drives into a folder, and yield each input with its ground-truth file."""
    for name, drive in (("flat", ACROSS_TOWN), ("panorama", BOTH_WAYS)):
        write_drive(drive, folder / name, rate=6)
        for source in ("drive.mp4", "photos"):
            yield folder / name / source, folder / name / "truth.csv"


def main(paths: Sequence[Path]) -> None:
    """Print the table for alternating input and ground-truth paths, or for the synthetic drives."""
    if len(paths) % 2:
        sys.exit(__doc__)
    print(f"| {' | '.join(_HEADER)} |\n|---|{'--:|' * (len(_HEADER) - 1)}")
    with tempfile.TemporaryDirectory() as folder:
        given = zip(paths[::2], paths[1::2], strict=True)
        for source, truth in given if paths else _draw_drives(Path(folder)):
            cells = Path(*source.parts[-2:]), *figures(signsight.survey(source), read_truth(truth))
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]])
