"""Draw supplementary plates with random hours, days, weights and distances.

The catalogue draws only one example of each such plate. Varying the text teaches the classifier the
kind of plate, and not that example's numbers.
"""

from collections.abc import Callable

import cv2
import numpy as np

from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.designs import places
from signsight_train.synthesis.designs.paint import BLACK, SIDE
from signsight_train.synthesis.rng import Rng

# Ways in which German supplementary plates name weekdays. Repeated entries are drawn more often.
_DAY_PHRASES = (
    "Mo-Fr",
    "Mo-Fr",
    "Mo - Fr",
    "Mo.-Fr.",
    "Mo-Sa",
    "werktags",
    "werktags",
    "Sa",
    "Di, Do",
)


def blank_plate(height: int) -> Pixels:
    """Draw an empty white supplementary plate with a black border, as RGBA, `SIDE` pixels wide."""
    rgba = np.full((height, SIDE, 4), 255, np.uint8)
    cv2.rectangle(rgba, (3, 3), (SIDE - 4, height - 4), (*BLACK, 255), 2)
    return rgba


def worded_plate(lines: list[str], rng: Rng) -> Pixels:
    """Draw a supplementary plate with these centred lines of text, as RGBA, in a random font."""
    height = (70, rng.choice((70, 70, 96)), rng.choice((96, 96, 128)))[min(len(lines), 3) - 1]
    rgba, font = blank_plate(height), lettering.random_font(rng)
    # The text may hold arrow characters, which the other fonts lack.
    font = font if "".join(lines).isascii() else "DejaVuSans-Bold"
    pitch = min((height - 18) / len(lines), 36)
    for number, line in enumerate(lines):
        text = lettering.sign_text(line, rng, font)
        width = min(len(line) * pitch * rng.uniform(0.36, 0.5), SIDE * rng.uniform(0.75, 0.87))
        y = height / 2 + (number - (len(lines) - 1) / 2) * pitch
        lettering.stamp(rgba, text, Box.around(SIDE / 2, y, width, pitch * 0.72), BLACK)
    return rgba


def _hours(rng: Rng) -> list[str]:
    """Make up one or two lines with a span of hours each, such as "7-18 h"."""
    dash, unit = rng.choice(("-", " - ")), rng.choice(("h", " h"))
    spans = [(rng.randint(5, 10), rng.randint(11, 22)), (rng.randint(13, 22), rng.randint(5, 23))]
    return [
        f"{start}{dash}{end}{unit}" for start, end in rng.sample_up_to(spans, rng.choice((1, 1, 2)))
    ]


def _days(rng: Rng) -> list[str]:
    """Make up lines with weekdays and hours, such as "Mo-Fr" above "7-18 h"."""
    day, hours = rng.choice(_DAY_PHRASES), _hours(rng)
    one_line = [f"{day} {hours[0]}"]
    return rng.choice(([day, *hours], [day, *hours], one_line, [*one_line, f"Sa {hours[-1]}"]))


def _weight(rng: Rng) -> list[str]:
    """Make up one line with a weight in tonnes, such as "7,5 t"."""
    return [rng.choice(("2,8", "3,5", "5,5", "7,5", "7,5", "12", "16")) + rng.choice(("t", " t"))]


def _distance(rng: Rng) -> list[str]:
    """Make up one line with a distance, such as "200 m" or "1,5 km"."""
    metres = f"{rng.randint(1, 18) * 50}{rng.choice(('m', ' m'))}"
    kilometres = f"{rng.randint(1, 9)}{rng.choice(('', '', ',2', ',5'))} km"
    return [rng.choice((metres, metres, metres, kilometres))]


def _length(rng: Rng) -> list[str]:
    """Make up one line with the length of a stretch of road: a distance between upward arrows."""
    return [f"↑{_distance(rng)[0]}↑"]


def _plate_saying(wording: Callable[[Rng], list[str]]) -> Callable[[Rng], Pixels]:
    return lambda rng: worded_plate(wording(rng), rng)


# For each sign whose text varies, by catalogue key: a function that draws it with a random text.
LETTERED: dict[str, Callable[[Rng], Pixels]] = {
    "town_entrance": places.town_entrance,
    "town_exit": places.town_exit,
    "street_name": places.street_name,
    "plate_at_certain_hours": _plate_saying(_hours),
    "plate_on_certain_days": _plate_saying(_days),
    "plate_weight_in_tonnes": _plate_saying(_weight),
    "plate_distance": _plate_saying(_distance),
    "plate_length_of_the_stretch": _plate_saying(_length),
}
