"""A class of a model, as the model's folder stores it and the API returns it."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

GERMANY = "DE"


class SignClass(BaseModel):
    """One kind of sign that a model can name, with its code in each country."""

    class_id: int
    name: str
    name_de: str | None = None
    stvo_code: str | None = Field(default=None, description="Its number in the German road code.")
    category: str | None = None
    speed_kmh: int | None = Field(default=None, description="The speed that the sign shows.")
    keywords: list[str] | None = Field(default=None, description="Everyday words, for a search.")
    meaning: str | None = Field(
        default=None, description="A key that is the same in every model and country."
    )
    codes: dict[str, str] = Field(
        default_factory=dict,
        exclude_if=lambda codes: not codes,
        description="Its code in each country that has it, or '' where it has no number there.",
    )
    code: str | None = Field(default=None, description="Its code in the country asked for.")
    mapillary: str | None = Field(default=None, description="Its label in Mapillary's taxonomy.")
    description: str | None = Field(default=None, description="What a road user must do.")
    picture_url: str | None = Field(default=None, description="Relative to the server's root.")

    @model_validator(mode="after")
    def _with_german_code(self) -> Self:
        """Copy `stvo_code` into `codes`, for the many sources of classes that give only that."""
        if self.stvo_code:
            self.codes[GERMANY] = self.stvo_code
        return self

    def occurs_in(self, country: str) -> bool:
        """Return whether a country has this sign.

        A class with no codes at all, such as a user's own, may stand anywhere.
        """
        return country in self.codes or not self.codes

    def code_in(self, country: str | None) -> str | None:
        """Return the sign's official number in a country, or None if it has none there."""
        return self.codes.get(country or "") or None

    def in_country(self, country: str | None) -> Self:
        """Return a copy of the class whose `code` is the one that this country gives it."""
        return self.model_copy(update={"code": self.code_in(country)})
