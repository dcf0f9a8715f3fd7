"""Read the presets: names for a shipped model that is restricted to some classes and countries.

models/presets.toml has a table for each. A preset has no files, and runs its model's networks.
"""

import tomllib
from typing import NamedTuple

from signsight.catalogue import GERMANY, SignClass
from signsight.errors import ModelError
from signsight.runtime.shipped import shipped_model

PRESETS_FILE = shipped_model("presets.toml")


class Preset(NamedTuple):
    """One table of presets.toml."""

    name: str
    model: str  # The shipped model whose weights it uses.
    classes: int  # It keeps this many of that model's classes, from the first on.
    countries: list[str]  # It keeps the codes of these countries, and refuses all others.

    def classes_from(self, classes: list[SignClass]) -> list[SignClass]:
        """Return the preset's part of its model's classes, with only its countries' codes.

        Raises:
            ModelError: If the model has too few classes, or one of them is in none of the
                countries.
        """
        kept = [self._with_own_codes(each) for each in classes[: self.classes]]
        if (fitting := sum(bool(each.codes) for each in kept)) < self.classes:
            raise ModelError(
                f"The preset {self.name} takes the first {self.classes} classes of {self.model}, "
                f"but only {fitting} of those occur in its countries. Correct {PRESETS_FILE}."
            )
        return kept

    def _with_own_codes(self, sign: SignClass) -> SignClass:
        codes = {country: code for country, code in sign.codes.items() if country in self.countries}
        return sign.model_copy(update={"codes": codes, "stvo_code": codes.get(GERMANY) or None})


def presets() -> dict[str, Preset]:
    """Return the shipped presets by name."""
    tables = tomllib.loads(PRESETS_FILE.read_text(encoding="utf-8"))
    return {name: Preset(name, **table) for name, table in tables.items()}
