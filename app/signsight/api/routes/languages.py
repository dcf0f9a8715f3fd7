"""The routes that list the languages and serve the page's texts, and the choice of a language.

A request asks for a language with the option `lang`. The value "auto" leaves the choice to its
Accept-Language header.
"""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from signsight.api.problems import documented
from signsight.api.routes.parameters import AUTO, Options
from signsight.translation import ENGLISH, LANGUAGES, checked_language, messages, negotiated

router = APIRouter(tags=["languages"], responses=documented(422))


class Language(BaseModel):
    """A language in which the service answers."""

    lang: str = Field(description="The value for the option `lang`.")
    name: str = Field(description="What the language calls itself.")


class Languages(BaseModel):
    """All languages in which the service answers."""

    languages: list[Language]


def language_of(request: Request, asked: str | None) -> tuple[str | None, dict[str, str]]:
    """Return the language for a request's option `lang`, and the headers that its reply needs.

    Raises:
        InputError: If there is no such language.
    """
    if asked is None:
        return None, {}
    if asked != AUTO:
        lang = checked_language(asked)
        return lang, {"Content-Language": lang}
    lang = negotiated(",".join(request.headers.getlist("accept-language")))
    return lang, {"Content-Language": lang, "Vary": "Accept-Language"}


def all_languages() -> Languages:
    """Return the languages with their own names."""
    from babel import Locale  # Babel takes several MB, which a server without `lang` never needs.

    names = {lang: Locale(lang).languages[lang].capitalize() for lang in LANGUAGES}
    return Languages(languages=[Language(lang=lang, name=name) for lang, name in names.items()])


@router.get("/translations")
def languages(request: Request) -> Languages:
    """List the languages in which the service answers."""
    Options.of(request)  # This refuses any query parameter, since the route takes none.
    return all_languages()


@router.get("/translations/{lang}")
def page_texts(request: Request, response: Response, lang: str) -> dict[str, Any]:
    """Give the page's texts in a language, or in `auto`, by their English texts.

    A text with plural forms is an object that has one for each CLDR category. English needs none.
    """
    Options.of(request)
    chosen, headers = language_of(request, lang)
    response.headers.update(headers)
    return messages(chosen or ENGLISH, "page")
