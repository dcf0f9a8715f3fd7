"""`fit --country`: prepare the data that teaches a trained model one more country.

The parent model classifies each supplied drawing, which either gets a known meaning or becomes a
new class. Synthetic street views of the drawings are the training data. Classes that the parent
already recognizes in this country's design stay frozen.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

from signsight.catalogue import SignClass, meaning_of
from signsight.text.escaping import spreadsheet_cell
from signsight.text.wording import some_of
from signsight_train.console import progress, say
from signsight_train.countries.classes import CodedClasses
from signsight_train.countries.matching import Matcher
from signsight_train.countries.photos import with_coded_labels
from signsight_train.countries.sorting import Assignment, ClassAssigner
from signsight_train.countries.supplied import (
    NEW_MEANING,
    SIGNS_COLUMNS,
    SIGNS_TABLE,
    read_supplied,
)
from signsight_train.datasets.dataset import Dataset, Sample
from signsight_train.datasets.training_data import TrainingData
from signsight_train.errors import TrainingError
from signsight_train.networks.parent import ParentModel
from signsight_train.recipes.recipe import Recipe
from signsight_train.synthesis.rng import Rng

# Number of synthetic street-like crops that `fit --country` renders of each supplied sign drawing,
# as training and validation data.
_VIEWS_PER_DRAWING = 24
# Number of the synthetic crops of each sign drawing that `fit --country` holds out for validation.
_VALIDATION_VIEWS = 4
# Number of synthetic training crops that `fit --country` keeps of a sign drawing which the model
# being extended already recognizes, and so need not learn.
_TRAINING_VIEWS_IF_FROZEN = 4
# In `fit --country`, an existing class's weights stay frozen if the model already classifies this
# fraction of the synthetic crops of the new country's drawing correctly. The bound is well below 1
# because some crops are illegible.
_MIN_ACCURACY_TO_FREEZE = 0.7
# Most sign codes that `fit --country` prints when it lists the drawings that have no known meaning.
# The rest are only counted.
_MAX_CODES_IN_MESSAGE = 12


@dataclass
class AddedCountry:
    """A country to add to a model: each drawing's class, and the data to learn the country from."""

    code: str  # The country's ISO 3166 code.
    dataset: Dataset  # The new model's classes, with the user's photos if there are any.
    data: TrainingData  # The drawings, and in `photos` their synthetic street views.
    synthetic_validation: list[Sample]  # Used only if the user gives no photos to validate on.
    assignments: list[Assignment]
    is_validation_synthetic: bool = False

    @classmethod
    def read(
        cls, code: str, folder: Path, photos: Dataset | None, parent: ParentModel, recipe: Recipe
    ) -> "AddedCountry":
        """Read a country's drawings, assign each a class, and render its synthetic views.

        Args:
            code: The country's ISO 3166 code.
            folder: The drawings, named by sign code, and an optional signs.csv.
            photos: Real photos of the country's signs, if the user has any.
            parent: The trained model to extend.
            recipe: The settings for preprocessing and synthesis.
        """
        classes, matcher = CodedClasses(parent.folder.manifest.classes), Matcher(parent, recipe)
        supplied = progress(read_supplied(folder), "Comparing the drawings with the known signs")
        assigner = ClassAssigner(classes, code)
        assignments = assigner.assign({each: matcher.classify(each.rgba) for each in supplied})
        dataset = with_coded_labels(photos, assignments, classes, code)
        _print_assignments(assignments, classes.classes, code)

        old = [label for label in classes.labels_in(code) if label < parent.class_count]
        data, validation = (
            TrainingData(classes.classes, drawings=assigner.drawings(assignments)),
            [],
        )
        labels_to_train = {
            each.label for each in dataset.train + dataset.validation if len(each.variants) < 2
        }
        labels_to_train |= {label for scene in dataset.scenes.train for _, label in scene.signs}
        rng = Rng(recipe.training.seed)
        for drawing in data.drawings:
            label, views = drawing.label, matcher.street_views(drawing, _VIEWS_PER_DRAWING, rng)
            if label in old and matcher.accuracy_on(views, label, old) >= _MIN_ACCURACY_TO_FREEZE:
                views = views[: _VALIDATION_VIEWS + _TRAINING_VIEWS_IF_FROZEN]
            else:
                labels_to_train.add(label)
            name = f"made-up picture of {drawing.code}"
            samples = [Sample(view, label, drawing.code, name=name) for view in views]
            validation += samples[:_VALIDATION_VIEWS]
            data.photos += samples[_VALIDATION_VIEWS:]
        # All other classes of the parent stay frozen, because it learned them from real photos,
        # which teach more than a drawing can.
        data.frozen_labels = frozenset(range(parent.class_count)) - labels_to_train
        return cls(code, dataset, data, validation, assignments)

    def add_to(self, data: TrainingData, held_out: TrainingData, has_validation: bool) -> None:
        """Add the drawings and their synthetic views to the training `data`, in place.

        Unless the run `has_validation` data, `held_out` gets the synthetic validation views.
        """
        data.photos = data.photos + self.data.photos
        data.drawings, data.frozen_labels = self.data.drawings, self.data.frozen_labels
        if not has_validation:
            held_out.photos, self.is_validation_synthetic = self.synthetic_validation, True

    def write_table(self, folder: Path) -> None:
        """Write each drawing's class as signs.csv, which the user can correct and supply again."""
        with (folder / SIGNS_TABLE).open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, SIGNS_COLUMNS)
            writer.writeheader()
            for row in map(self._row_of, self.assignments):
                writer.writerow({name: spreadsheet_cell(cell) for name, cell in row.items()})

    def _row_of(self, assignment: Assignment) -> dict[str, str]:
        """Build a drawing's row of signs.csv, such that reading it back repeats the assignment."""
        classes, hints = self.dataset.classes, assignment.supplied.hints
        sign, mirror = classes[assignment.label], assignment.mirror_label
        speeds = [classes[label].speed_kmh for label in (assignment.label, *assignment.others)]
        is_guessed = any(classes[label].codes[self.code] == "" for label in assignment.others)
        return {
            "code": assignment.supplied.code,
            "name": "" if sign.meaning else sign.name,
            "meaning": sign.meaning or NEW_MEANING,
            "category": "" if sign.meaning else sign.category or "",
            "values": "" if is_guessed else " ".join(map(str, sorted(filter(None, speeds)))),
            "mirror_image": hints.mirror_image
            if mirror is None
            else classes[mirror].codes[self.code],
            "variants": "no" if not hints.has_variants else "yes" if assignment.others else "",
        }


def country_code(text: str) -> str:
    """Return `text` as an upper-case country code, or raise unless it is two ASCII letters."""
    if not (len(text) == 2 and text.isascii() and text.isalpha()):
        raise TrainingError(f"--country takes a two-letter ISO 3166 code, such as CZ, not {text}.")
    return text.upper()


def _print_assignments(
    assignments: list[Assignment], classes: list[SignClass], country: str
) -> None:
    """Print how many drawings got a known meaning, which are new, and which share a code."""
    new = [each.supplied.code for each in assignments if not meaning_of(classes[each.label])]
    total = len(assignments)
    say(f"{total - len(new)} of the {total} designs of {country} have a known meaning.")
    if new:
        say(f"These get a code but no meaning: {some_of(new, _MAX_CODES_IN_MESSAGE)}.")
    codes = ((each.supplied.code, classes[each.label].codes[country]) for each in assignments)
    if shared := [f"{own} as {given}" for own, given in codes if own != given]:
        say(f"These mean the same as another drawing, and take its code: {', '.join(shared)}.")
    say(
        f"The model's {SIGNS_TABLE} will list them all. Check it, "
        "and correct it beside the drawings."
    )
