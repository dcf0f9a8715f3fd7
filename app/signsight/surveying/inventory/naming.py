"""Give signs their ids, crops their file names, and source files short names that are unique."""

import itertools
import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path

from signsight.surveying.geometry.earth import DECIMALS
from signsight.surveying.inventory.sign import Inventory, Sign
from signsight.text.escaping import printable

CROPS = "crops"  # The subfolder of a survey that holds the pictures of its signs.
# A crop's path within a survey, such as crops/0007-2.jpg. The group is the id of its sign.
CROP_NAME = re.compile(rf"{CROPS}/(\d{{4,}})(?:-\d+)?\.jpg")
# Signs with equal coordinates are moved apart in steps of this many degrees of longitude, about 4
# centimetres, since the OpenStreetMap editor JOSM would join them into one node.
_LONGITUDE_STEP = 5e-7


def numbered(inventory: Inventory) -> Inventory:
    """Give an id to each sign that has none. The id of a sign that is gone is never used again."""
    taken = {sign.id for sign in inventory.signs}
    free = (number for number in itertools.count(inventory.last_id + 1) if number not in taken)
    signs = [sign if sign.id else replace(sign, id=next(free)) for sign in inventory.signs]
    given = {sign.id for sign in signs} - taken
    return Inventory(signs, max(given, default=inventory.last_id))


def set_apart(signs: list[Sign]) -> list[Sign]:
    """Move signs that share their coordinates a few centimetres east, until no two do.

    The OpenStreetMap editor JOSM would otherwise join them into one node.
    """
    steps: Counter[tuple[float, float]] = Counter()
    taken, apart = set(), []
    for sign in signs:
        if place := sign.place:
            while sign.place in taken:
                steps[place] += 1
                longitude = place[1] + steps[place] * _LONGITUDE_STEP
                sign = replace(sign, longitude=round(longitude, DECIMALS))
            taken.add(sign.place)
        apart.append(sign)
    return apart


def with_crop_names(sign: Sign, taken: Container[str] = ()) -> Sign:
    """Name a sign's crops after its id: crops/0007.jpg, crops/0007-2.jpg and so on.

    Names in `taken` are skipped, and a view without a picture gets no name.
    """
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (f"{CROPS}/{sign.id:04}{ending}.jpg" for ending in endings)
    free = (name for name in names if name not in taken)
    views = (replace(view, crop=next(free) if view.jpeg else None) for view in sign.best_views)
    return replace(sign, best_views=tuple(views))


def id_in_crop_name(sign: Sign) -> int:
    """Return the id after which a sign's crops are named, or 0 if the sign has no crop."""
    matches = (CROP_NAME.fullmatch(view.crop or "") for view in sign.best_views)
    return next((int(match[1]) for match in matches if match), 0)


def with_source_names(signs: list[Sign]) -> list[Sign]:
    """Set each view's `source` to the shortest name that tells its file from the other files."""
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
    """Map each file to the shortest ending of its path that no other file shares.

    Surveys get shared, and a full path would reveal the user's name and folders.
    """
    endings = {
        file: ["/".join(file.parts[-count:]) for count in range(1, len(file.parts) + 1)]
        for file in files
    }
    uses = Counter(itertools.chain.from_iterable(endings.values()))
    return {file: printable(min(names, key=uses.__getitem__)) for file, names in endings.items()}
