"""Turn the signs that a drive found into the final inventory.

The signs are compared with the earlier inventory, if there is one, and take over the decisions of
a review that lies in the output folder. Then they get their ids, class ids and crop names.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from signsight.catalogue import SignClass, usual_height
from signsight.catalogue.reading import Reading
from signsight.surveying.comparison.agreement import possible_meanings
from signsight.surveying.comparison.changes import compared
from signsight.surveying.comparison.decisions import with_decisions
from signsight.surveying.comparison.previous import last_reviewed
from signsight.surveying.describing.coverage import Coverage
from signsight.surveying.inventory.faces import face_of
from signsight.surveying.inventory.naming import (
    numbered,
    set_apart,
    with_crop_names,
    with_source_names,
)
from signsight.surveying.inventory.sign import Face, Inventory, Sign, View
from signsight.surveying.job import Note

_Face = TypeVar("_Face", bound=Face)


def reconcile(
    signs: list[Sign],
    coverage: Coverage,
    classes: Sequence[SignClass],
    previous: Inventory | None,
    out: Path | None,
    note: Note,
    last_id: int = 0,
) -> Inventory:
    """Combine a drive's signs with an earlier inventory and review, and number them.

    Args:
        signs: The signs that the drive found.
        coverage: Tells which places the drive had a good view of.
        classes: The classes of the model that searched the drive.
        previous: The inventory to compare with, if any.
        out: The output folder, if any. Decisions about a survey that lies there are kept, with or
            without `previous`.
        note: Receives sentences for the user.
        last_id: The highest id that the earlier clips of this drive have given out.

    Returns:
        The inventory, which starts with `signs` in their order.
    """
    known = _KnownClasses(classes)

    def best_chance(sign: Sign) -> View | None:
        """Return the drive's best view of an earlier sign, if the model could recognize it."""
        if not (sign.place and (sign_class := known.class_of(sign))):
            return None
        return coverage.best_chance(*sign.place, sign.direction, usual_height(sign_class).metres)

    inventory = Inventory(with_source_names(signs), last_id)
    if previous:
        inventory = compared(inventory.signs, previous, best_chance)
        if unplaced := sum(not each.place and each.change == "new" for each in inventory.signs):
            note(f"Signs with no place cannot be compared, and are listed as new: {unplaced}.")
    replaced = out and last_reviewed(out, note)
    if replaced and replaced != previous and any(sign.review for sign in replaced.signs):
        inventory = _with_earlier_review(inventory, replaced, note)
    inventory = numbered(inventory)
    signs = with_source_names(set_apart(list(map(known.with_class_ids, inventory.signs))))
    return replace(inventory, signs=list(map(with_crop_names, signs)))


def _with_earlier_review(inventory: Inventory, replaced: Inventory, note: Note) -> Inventory:
    """Apply the decisions about the survey that is being overwritten, and say whether they fit."""
    if kept := with_decisions(inventory, replaced):
        note("The decisions of the review in this folder are kept.")
    else:
        note("The review in this folder is of other signs, so its decisions are not used.")
    return kept or inventory


class _KnownClasses:
    """Finds the model's classes by meaning, since an earlier survey may have used another model."""

    def __init__(self, classes: Sequence[SignClass]) -> None:
        self._classes = {
            meaning: each
            for each in classes
            for meaning in possible_meanings(face_of(each, Reading(), None))
        }

    def class_of(self, face: Face) -> SignClass | None:
        """Return the model's class for a meaning that the sign or plate may have, if it has one."""
        return next(filter(None, map(self._classes.get, possible_meanings(face))), None)

    def with_class_ids(self, sign: Sign) -> Sign:
        """Give a sign and its plates this model's class ids, or None where it has no such class."""
        return replace(self._with_id(sign), plates=tuple(map(self._with_id, sign.plates)))

    def _with_id(self, face: _Face) -> _Face:
        known = None if face.alternatives else self.class_of(face)
        return replace(face, class_id=known.class_id if known else None)
