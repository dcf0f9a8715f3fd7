"""Tell signs, their crops and their sources apart."""

import itertools
import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path

from signsight.surveying.geometry.earth import DECIMALS
from signsight.surveying.inventory.sign import Inventory, Sign
from signsight.text.escaping import printable

CROPS = "crops"
CROP_NAME = re.compile(rf"{CROPS}/\d{{4,}}(-\d+)?\.jpg")
_NUDGE = 5e-7  # Degrees of longitude: about 4 centimetres.


def numbered(inventory: Inventory) -> Inventory:
    """Give an id to each sign that has none. That of a sign which is gone is never used again."""
    taken = {sign.id for sign in inventory.signs}
    free = (number for number in itertools.count(inventory.last_id + 1) if number not in taken)
    signs = [sign if sign.id else replace(sign, id=next(free)) for sign in inventory.signs]
    given = {sign.id for sign in signs} - taken
    return Inventory(signs, max(given, default=inventory.last_id))


def set_apart(signs: list[Sign]) -> list[Sign]:
    """JOSM would join signs of equal coordinates into one node."""
    nudges: Counter[tuple[float, float]] = Counter()
    taken, apart = set(), []
    for sign in signs:
        if place := sign.place:
            while sign.place in taken:
                nudges[place] += 1
                sign = replace(sign, longitude=round(place[1] + nudges[place] * _NUDGE, DECIMALS))
            taken.add(sign.place)
        apart.append(sign)
    return apart


def with_crop_names(sign: Sign, taken: Container[str] = ()) -> Sign:
    """crops/0007.jpg, crops/0007-2.jpg and so on, skipping the names that are taken."""
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (f"{CROPS}/{sign.id:04}{ending}.jpg" for ending in endings)
    free = (name for name in names if name not in taken)
    views = (replace(view, crop=next(free) if view.jpeg else None) for view in sign.best_views)
    return replace(sign, best_views=tuple(views))


def with_source_names(signs: list[Sign]) -> list[Sign]:
    names = _shortest_names({view.file for sign in signs for view in sign.best_views if view.file})
    return [
        replace(
            sign,
            best_views=tuple(
                replace(view, source=names[view.file]) if view.file else view
                for view in sign.best_views
            ),
        )
        for sign in signs
    ]


def _shortest_names(files: Iterable[Path]) -> dict[Path, str]:
    """Surveys get shared, so a name has only as many of its folders as tell it from the others."""
    endings = {
        file: ["/".join(file.parts[-count:]) for count in range(1, len(file.parts) + 1)]
        for file in files
    }
    uses = Counter(itertools.chain.from_iterable(endings.values()))
    return {file: printable(min(names, key=uses.__getitem__)) for file, names in endings.items()}
