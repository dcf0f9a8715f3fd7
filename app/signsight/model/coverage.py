"""Tell which countries a model takes, and which of its classes are candidates in each.

A model that has codes for a country knows that country's signs. `world` also has classes that no
country's table lists, only a sign system's. Such a model takes every other country too, with the
meanings of that country's sign systems.
"""

from signsight.catalogue import SignClass, class_with, meaning_of, meanings_in
from signsight.catalogue.territories import all_countries, country_of_signs
from signsight.errors import InputError
from signsight.model.folder import ModelFolder
from signsight.model.results.vocabulary import ModelId, Vocabulary


class Coverage:
    """A model's vocabularies, each of which is built when its country is first asked for.

    Attributes:
        countries: The ISO 3166 codes of the countries whose codes the model has.
        any_country: Whether it takes every other country too.
    """

    def __init__(self, folder: ModelFolder) -> None:
        manifest = folder.manifest
        self._model, self._stored = ModelId(manifest.name, manifest.version), manifest.classes
        self._classes = [_with_meaning(each) for each in self._stored]
        self._output_count = folder.output_count
        self._pictured = set(filter(folder.has_picture, (each.class_id for each in self._stored)))
        self._vocabularies: dict[str | None, Vocabulary] = {}
        self.countries = sorted({code for each in self._stored for code in each.codes})
        self.any_country = any(map(_is_only_in_a_sign_system, self._stored))

    def takes(self, country: str) -> bool:
        """Tell whether the model answers for the country with this ISO 3166 code."""
        code = country.upper()
        is_known = code in self.countries or country_of_signs(code) in self.countries
        return is_known or (self.any_country and code in all_countries())

    def vocabulary(self, country: str | None) -> Vocabulary:
        """Return the classes as seen from a country. A model of one country defaults to that one.

        Raises:
            InputError: If there is no such country, or the model lacks it.
        """
        if country in self._vocabularies:
            return self._vocabularies[country]
        chosen = self._chosen(country)
        if chosen not in self._vocabularies:
            occurs = [self._occurs(each, chosen) for each in self._stored]
            self._vocabularies[chosen] = Vocabulary(
                self._model, self._classes, chosen, occurs, self._pictured, self._output_count
            )
        return self._vocabularies.setdefault(country, self._vocabularies[chosen])

    def _chosen(self, country: str | None) -> str | None:
        """Return the country whose signs apply when a caller asks for this one, or for none."""
        if country is None:
            return self.countries[0] if len(self.countries) == 1 and not self.any_country else None
        if self.takes(country):
            code = country.upper()
            return code if code in self.countries else country_of_signs(code)
        if self.any_country:
            raise InputError(
                f"There is no country {country[:20]!r}. "
                "Give an ISO 3166 code of two letters, such as FR, GB or US."
            )
        known = f"It has {', '.join(self.countries)}" if self.countries else "Leave it out"
        raise InputError(
            f"The model {self._model.name} lacks the country {country[:20]!r}. {known}."
        )

    def _occurs(self, sign: SignClass, country: str | None) -> bool:
        """Tell whether a class is a candidate in a country. A user's own class always is."""
        if country is None:
            return True
        if not (self.any_country and sign.meaning):
            return sign.occurs_in(country)
        if country in self.countries:
            return country in sign.codes
        return sign.meaning in meanings_in(country)


def _with_meaning(sign: SignClass) -> SignClass:
    """Add the catalogue's key and Mapillary's label to a class. Older folders store neither."""
    if meaning := meaning_of(sign):
        return sign.model_copy(update={"meaning": meaning.key, "mapillary": meaning.mapillary})
    return sign


def _is_only_in_a_sign_system(sign: SignClass) -> bool:
    """Tell whether a class has a meaning of the catalogue that no country's table lists."""
    listed = class_with(sign.meaning) if sign.meaning and not sign.codes else None
    return listed is not None and not listed.codes
