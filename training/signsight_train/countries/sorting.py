"""Assign each of a new country's drawings to a class.

The user's signs.csv decides first. Otherwise a drawing gets the class that the parent model
confidently predicts, or becomes a new class. Its code is then extended to the signs that official
catalogues leave undrawn: other speeds, mirror images and other arrow directions.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from signsight.catalogue import PLATE, Kind, Meaning, meaning_of, meanings
from signsight_train.countries.classes import CodedClasses
from signsight_train.countries.edits import mirrored
from signsight_train.countries.matching import DrawingPrediction
from signsight_train.countries.supplied import NO_MIRROR_IMAGE, SuppliedDrawing
from signsight_train.datasets.drawings import Drawing
from signsight_train.errors import TrainingError

# Lowest classifier probability at which a new country's sign drawing is assigned to the predicted
# existing class, instead of becoming a new class. Below it, about half of the predictions are
# wrong.
_MIN_MATCH_CONFIDENCE = 0.65
# Lowest classifier probability at which a new country's drawing is assigned to a predicted
# supplementary plate or speed limit. It is high because a similar plate may say the opposite, and a
# drawing mistaken for a speed limit would also pass its sign code on to all other speeds.
_MIN_PLATE_OR_SPEED_CONFIDENCE = 0.9
# Two of a new country's sign drawings may share a class if no pixel of their thumbnails differs by
# more than this (of 255). They are then taken for one design by different illustrators.
_MAX_SAME_DESIGN_DIFFERENCE = 70
# Official catalogues draw only the key's sign, which also stands for the listed meanings, because
# its arrow or side road may point in any direction.
_UNDRAWN_VARIANTS = {
    "ahead_only": ("turn_right_here", "turn_left_here", "keep_right", "keep_left"),
    "priority_at_next_junction": ("side_road_right", "side_road_left"),
}


@dataclass
class Assignment:
    """A user's sign drawing, its class, and the undrawn classes that share its sign code."""

    supplied: SuppliedDrawing
    label: int
    mirror_label: int | None = None  # The class that is learned from the mirrored drawing.
    others: list[int] = field(default_factory=list)  # Undrawn classes, such as the other speeds.


class ClassAssigner:
    """Assigns one country's drawings to classes, adding codes and new classes to `classes`."""

    def __init__(self, classes: CodedClasses, country: str) -> None:
        self._classes, self._country = classes, country
        self._first_drawings: dict[int, SuppliedDrawing] = {}

    def assign(self, predictions: dict[SuppliedDrawing, DrawingPrediction]) -> list[Assignment]:
        """Assign a class to each drawing, given the parent model's prediction for it.

        If two drawings compete for a class, one with a meaning in signs.csv wins, and otherwise the
        more confident one.
        """

        def precedence(drawing: SuppliedDrawing) -> tuple[bool, float]:
            return not drawing.hints.meaning, -round(predictions[drawing].confidence, 1)

        labels = {
            each: self._choose_label(each, predictions[each])
            for each in sorted(predictions, key=precedence)
        }
        assignments = [Assignment(each, labels[each]) for each in predictions]
        # Undrawn signs are added last, so that a sign with its own drawing keeps its own code.
        self._add_speeds(assignments)
        for each in assignments:
            self._add_mirror_image(each)
        for each in assignments:
            self._add_variants(each)
        return assignments

    def drawings(self, assignments: list[Assignment]) -> list[Drawing]:
        """Return the labelled drawings to train on, including the mirrored ones."""
        pictures = [(each.supplied.rgba, each.label) for each in assignments] + [
            (mirrored(each.supplied.rgba), each.mirror_label)
            for each in assignments
            if each.mirror_label is not None
        ]
        signs, country = self._classes.classes, self._country
        return [
            Drawing(rgba, label, signs[label].codes[country], self._meaning(label), country)
            for rgba, label in pictures
        ]

    def _choose_label(self, drawing: SuppliedDrawing, prediction: DrawingPrediction) -> int:
        """Choose a drawing's class, give that class the drawing's code, and return its label.

        The class comes from signs.csv, or else from the model's prediction, or else is newly added.
        """
        hints = drawing.hints
        label = (
            self._classes.label_of(hints.meaning)
            if hints.meaning
            else self._matching_label(drawing, prediction)
        )
        if label is None:
            label = self._classes.add(
                hints.name or drawing.code, hints.category or prediction.category
            )
        self._first_drawings.setdefault(label, drawing)
        self._classes.assign(label, self._country, drawing.code)
        return label

    def _matching_label(
        self, drawing: SuppliedDrawing, prediction: DrawingPrediction
    ) -> int | None:
        """Return the label of the existing class that a drawing shows, or None if it is new.

        A class that another drawing has taken is shared only if both are the same design, or if the
        sign carries a number that may differ.
        """
        coded = [
            n
            for n, each in enumerate(prediction.classes)
            if each.code_in(self._country) == drawing.code
        ]
        if coded:  # The parent model already has this code for this country.
            return max(coded, key=lambda label: prediction.probabilities[label])
        label, meaning = prediction.best, self._meaning(prediction.best)
        is_taken = self._country in prediction.classes[label].codes
        is_speed = meaning and meaning.kind is Kind.SPEED_LIMIT
        is_plate = prediction.classes[label].category == PLATE
        needed = _MIN_PLATE_OR_SPEED_CONFIDENCE if is_plate or is_speed else _MIN_MATCH_CONFIDENCE
        if drawing.hints.is_new or is_taken or prediction.confidence < needed:
            return None
        if (first_drawing := self._first_drawings.get(label)) is None:
            return label
        has_other_figure = meaning and meaning.carries and meaning.carries.units
        return (
            label
            if has_other_figure or drawing.difference(first_drawing) <= _MAX_SAME_DESIGN_DIFFERENCE
            else None
        )

    def _add_speeds(self, assignments: list[Assignment]) -> None:
        """Let each drawn speed sign also stand for the undrawn speeds of its kind.

        These are the speeds that signs.csv lists, or else all speeds that the model knows.
        """
        by_kind: dict[object, list[tuple[Assignment, Meaning]]] = defaultdict(list)
        for each in assignments:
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
                    self._share_code(each, known[speed], each.supplied.code)
            if not any(each.supplied.hints.speeds for each, _ in drawn):
                # If several speeds are drawn, each has its own code. The code of an undrawn speed
                # is then unknown, and stays empty.
                first = drawn[0][0]
                for meaning in known.values():
                    self._share_code(first, meaning, first.supplied.code if len(drawn) == 1 else "")

    def _add_mirror_image(self, assignment: Assignment) -> None:
        """Let a drawing also teach its mirror image, if that is a sign without its own drawing."""
        hints, meaning = assignment.supplied.hints, self._meaning(assignment.label)
        if hints.mirror_image == NO_MIRROR_IMAGE:
            return
        if meaning and meaning.mirror_image:
            label = self._classes.label_of(meanings()[meaning.mirror_image])
        elif hints.mirror_image:
            sign = self._classes.classes[assignment.label]
            label = self._classes.add(f"{sign.name}, mirrored", sign.category)
        else:
            return
        if self._assign_code_if_free(label, hints.mirror_image or assignment.supplied.code):
            assignment.mirror_label = label

    def _add_variants(self, assignment: Assignment) -> None:
        """Give a drawing's code to the same sign with other arrow or side-road directions."""
        if (meaning := self._meaning(assignment.label)) and assignment.supplied.hints.has_variants:
            for key in _UNDRAWN_VARIANTS.get(meaning.key, ()):
                self._share_code(assignment, meanings()[key], assignment.supplied.code)

    def _share_code(self, assignment: Assignment, meaning: Meaning, code: str) -> None:
        """Give `code` to the class of an undrawn `meaning`, and record it in the assignment.

        Nothing happens if the model lacks that class, since there is no drawing to learn it from.
        """
        if (label := self._classes.find(meaning)) is not None and self._assign_code_if_free(
            label, code
        ):
            assignment.others.append(label)

    def _assign_code_if_free(self, label: int, code: str) -> bool:
        """Give a class `code` in this country unless it has one there, and tell if it had none."""
        is_free = self._country not in self._classes.classes[label].codes
        self._classes.assign(label, self._country, code)
        return is_free

    def _meaning(self, label: int) -> Meaning | None:
        """Return the catalogue meaning of the class with this label, or None."""
        return meaning_of(self._classes.classes[label])
