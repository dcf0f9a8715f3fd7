"""Decide which class each of a country's drawings shows, and which others it stands for."""

from collections import defaultdict
from dataclasses import dataclass, field

from signsight.catalogue import PLATE, Kind, Meaning, meaning_of, meanings
from signsight_train.countries.classes import CodedClasses
from signsight_train.countries.edits import mirrored
from signsight_train.countries.matching import Opinion
from signsight_train.countries.supplied import NONE, SuppliedDrawing
from signsight_train.datasets.drawings import Drawing
from signsight_train.errors import TrainingError

# Below this confidence, about half of the likeliest meanings are wrong.
_SAME_MEANING = 0.65
# A plate's words may say the opposite of its look-alike's, and a false speed limit would also take
# the other speeds from the true one.
_SAME_PLATE_OR_SPEED = 0.9
_LOOK_ALIKE = 70  # Drawings that differ no more than this are one design from two makers.
# Catalogues draw one of these for all, since the arrow or the side road may point any way.
_VARIANTS = {
    "ahead_only": ("turn_right_here", "turn_left_here", "keep_right", "keep_left"),
    "priority_at_next_junction": ("side_road_right", "side_road_left"),
}


@dataclass
class Sorted:
    """A drawing, its class, and the further classes that share its code."""

    supplied: SuppliedDrawing
    label: int
    mirror_label: int | None = None
    others: list[int] = field(default_factory=list)


class Sorter:
    def __init__(self, classes: CodedClasses, country: str) -> None:
        self._classes, self._country = classes, country
        self._owners: dict[int, SuppliedDrawing] = {}

    def sort(self, opinions: dict[SuppliedDrawing, Opinion]) -> list[Sorted]:
        """Where two drawings look like one class, the more alike gets it."""

        def precedence(drawing: SuppliedDrawing) -> tuple[bool, float]:
            return not drawing.hints.meaning, -round(opinions[drawing].confidence, 1)

        labels = {
            each: self._label(each, opinions[each]) for each in sorted(opinions, key=precedence)
        }
        found = [Sorted(each, labels[each]) for each in opinions]
        # A drawing stands for another sign only if that one has no drawing of its own.
        self._add_speeds(found)
        for each in found:
            self._add_mirror_image(each)
        for each in found:
            self._add_variants(each)
        return found

    def drawings(self, found: list[Sorted]) -> list[Drawing]:
        pictures = [(each.supplied.rgba, each.label) for each in found] + [
            (mirrored(each.supplied.rgba), each.mirror_label)
            for each in found
            if each.mirror_label is not None
        ]
        signs, country = self._classes.classes, self._country
        return [
            Drawing(rgba, label, signs[label].codes[country], self._meaning(label), country)
            for rgba, label in pictures
        ]

    def _label(self, drawing: SuppliedDrawing, opinion: Opinion) -> int:
        hints = drawing.hints
        label = (
            self._classes.label_of(hints.meaning)
            if hints.meaning
            else self._match(drawing, opinion)
        )
        if label is None:
            label = self._classes.add(
                hints.name or drawing.code, hints.category or opinion.category
            )
        self._owners.setdefault(label, drawing)
        self._classes.assign(label, self._country, drawing.code)
        return label

    def _match(self, drawing: SuppliedDrawing, opinion: Opinion) -> int | None:
        coded = [
            n
            for n, each in enumerate(opinion.classes)
            if each.code_in(self._country) == drawing.code
        ]
        if coded:  # The model knows this country already.
            return max(coded, key=lambda label: opinion.clear[label])
        label, meaning = opinion.best, self._meaning(opinion.best)
        is_taken = self._country in opinion.classes[label].codes
        is_speed = meaning and meaning.kind is Kind.SPEED_LIMIT
        is_plate = opinion.classes[label].category == PLATE
        needed = _SAME_PLATE_OR_SPEED if is_plate or is_speed else _SAME_MEANING
        if drawing.hints.is_new or is_taken or opinion.confidence < needed:
            return None
        if (owner := self._owners.get(label)) is None:
            return label
        has_other_figure = meaning and meaning.carries and meaning.carries.units
        return label if has_other_figure or drawing.difference(owner) <= _LOOK_ALIKE else None

    def _add_speeds(self, found: list[Sorted]) -> None:
        by_kind: dict[object, list[tuple[Sorted, Meaning]]] = defaultdict(list)
        for each in found:
            if (meaning := self._meaning(each.label)) and meaning.speed_kmh:
                by_kind[meaning.kind].append((each, meaning))
            elif each.supplied.hints.speeds:
                raise TrainingError(
                    f"{each.supplied.code} has values, but shows no speed that we can tell. "
                    "Give it a meaning, such as speed_limit_50. Other figures need no values."
                )
        for kind, drawn in by_kind.items():
            known = {m.speed_kmh: m for m in meanings().values() if m.kind is kind}
            for each, _ in drawn:
                for speed in each.supplied.hints.speeds:
                    if speed not in known or self._classes.find(known[speed]) is None:
                        raise TrainingError(
                            f"The model has no such sign as {each.supplied.code} for {speed} km/h. "
                            "Leave that value out, or add a drawing of it."
                        )
                    self._share(each, known[speed], each.supplied.code)
            if not any(each.supplied.hints.speeds for each, _ in drawn):
                # Where each speed has its own code, an undrawn one's cannot be told.
                first = drawn[0][0]
                for meaning in known.values():
                    self._share(first, meaning, first.supplied.code if len(drawn) == 1 else "")

    def _add_mirror_image(self, each: Sorted) -> None:
        hints, meaning = each.supplied.hints, self._meaning(each.label)
        if hints.mirror_image == NONE:
            return
        if meaning and meaning.mirror_image:
            label = self._classes.label_of(meanings()[meaning.mirror_image])
        elif hints.mirror_image:
            sign = self._classes.classes[each.label]
            label = self._classes.add(f"{sign.name}, mirrored", sign.category)
        else:
            return
        if self._claim(label, hints.mirror_image or each.supplied.code):
            each.mirror_label = label

    def _add_variants(self, each: Sorted) -> None:
        if (meaning := self._meaning(each.label)) and each.supplied.hints.has_variants:
            for key in _VARIANTS.get(meaning.key, ()):
                self._share(each, meanings()[key], each.supplied.code)

    def _share(self, each: Sorted, meaning: Meaning, code: str) -> None:
        """The model must know that meaning, since there is no drawing to learn it from."""
        if (label := self._classes.find(meaning)) is not None and self._claim(label, code):
            each.others.append(label)

    def _claim(self, label: int, code: str) -> bool:
        is_free = self._country not in self._classes.classes[label].codes
        self._classes.assign(label, self._country, code)
        return is_free

    def _meaning(self, label: int) -> Meaning | None:
        return meaning_of(self._classes.classes[label])
