"""`fit --country`: teach a trained model one more country, from its drawings."""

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
from signsight_train.countries.sorting import Sorted, Sorter
from signsight_train.countries.supplied import COLUMNS, NEW, TABLE, read_supplied
from signsight_train.datasets.dataset import Dataset, Sample
from signsight_train.datasets.training_data import TrainingData
from signsight_train.errors import TrainingError
from signsight_train.networks.parent import ParentModel
from signsight_train.recipes.recipe import Recipe
from signsight_train.synthesis.rng import Rng

_VIEWS = 24  # Of each drawing.
_HELD_OUT, _KEPT_IF_SETTLED = 4, 4
_SETTLED = 0.7  # Of street views, some of which nobody could read.
_NAMED = 12


@dataclass
class AddedCountry:
    code: str
    dataset: Dataset  # The new model's classes, with the user's photos if there are any.
    data: TrainingData  # Its photos are made up.
    made_up_validation: list[Sample]
    found: list[Sorted]
    is_validation_made_up: bool = False

    @classmethod
    def read(
        cls, code: str, folder: Path, photos: Dataset | None, parent: ParentModel, recipe: Recipe
    ) -> "AddedCountry":
        classes, matcher = CodedClasses(parent.folder.manifest.classes), Matcher(parent, recipe)
        supplied = progress(read_supplied(folder), "Comparing the drawings with the known signs")
        sorter = Sorter(classes, code)
        found = sorter.sort({each: matcher.opinion_of(each.rgba) for each in supplied})
        dataset = with_coded_labels(photos, found, classes, code)
        _announce(found, classes.classes, code)

        old = [label for label in classes.labels_in(code) if label < parent.class_count]
        data, validation = TrainingData(classes.classes, drawings=sorter.drawings(found)), []
        learning = {
            each.label for each in dataset.train + dataset.validation if len(each.variants) < 2
        }
        learning |= {label for scene in dataset.scenes.train for _, label in scene.signs}
        rng = Rng(recipe.training.seed)
        for drawing in data.drawings:
            label, views = drawing.label, matcher.street_views(drawing, _VIEWS, rng)
            if label in old and matcher.share_right(views, label, old) >= _SETTLED:
                views = views[: _HELD_OUT + _KEPT_IF_SETTLED]
            else:
                learning.add(label)
            name = f"made-up picture of {drawing.code}"
            samples = [Sample(view, label, drawing.code, name=name) for view in views]
            validation += samples[:_HELD_OUT]
            data.photos += samples[_HELD_OUT:]
        # What the parent learned from photos is worth more than a drawing can teach.
        data.settled = frozenset(range(parent.class_count)) - learning
        return cls(code, dataset, data, validation, found)

    def add_to(self, data: TrainingData, held_out: TrainingData, has_validation: bool) -> None:
        data.photos = data.photos + self.data.photos
        data.drawings, data.settled = self.data.drawings, self.data.settled
        if not has_validation:
            held_out.photos, self.is_validation_made_up = self.made_up_validation, True

    def write_table(self, folder: Path) -> None:
        """What became of each drawing, as a signs.csv that the user can correct and give back."""
        with (folder / TABLE).open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS)
            writer.writeheader()
            for row in map(self._row_of, self.found):
                writer.writerow({name: spreadsheet_cell(cell) for name, cell in row.items()})

    def _row_of(self, found: Sorted) -> dict[str, str]:
        classes, hints = self.dataset.classes, found.supplied.hints
        sign, mirror = classes[found.label], found.mirror_label
        speeds = [classes[label].speed_kmh for label in (found.label, *found.others)]
        is_guessed = any(classes[label].codes[self.code] == "" for label in found.others)
        return {
            "code": found.supplied.code,
            "name": "" if sign.meaning else sign.name,
            "meaning": sign.meaning or NEW,
            "category": "" if sign.meaning else sign.category or "",
            "values": "" if is_guessed else " ".join(map(str, sorted(filter(None, speeds)))),
            "mirror_image": hints.mirror_image
            if mirror is None
            else classes[mirror].codes[self.code],
            "variants": "no" if not hints.has_variants else "yes" if found.others else "",
        }


def country_code(text: str) -> str:
    if not (len(text) == 2 and text.isascii() and text.isalpha()):
        raise TrainingError(f"--country takes a two-letter ISO 3166 code, such as CZ, not {text}.")
    return text.upper()


def _announce(found: list[Sorted], classes: list[SignClass], country: str) -> None:
    new = [each.supplied.code for each in found if not meaning_of(classes[each.label])]
    say(f"{len(found) - len(new)} of the {len(found)} designs of {country} have a known meaning.")
    if new:
        say(f"These get a code but no meaning: {some_of(new, _NAMED)}.")
    codes = ((each.supplied.code, classes[each.label].codes[country]) for each in found)
    if shared := [f"{own} as {given}" for own, given in codes if own != given]:
        say(f"These mean the same as another drawing, and take its code: {', '.join(shared)}.")
    say(f"The model's {TABLE} will list them all. Check it, and correct it beside the drawings.")
