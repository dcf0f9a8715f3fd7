"""Tell which sign systems a country uses, and so which meanings its signs can have.

A sign system is a family of designs that many countries share, such as the Vienna Convention's red
triangles. countries/systems/ has a table of each one's designs, and a list of their users.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from signsight.catalogue.table import countries, signs_of
from signsight.catalogue.territories import country_of_signs

_USERS = Path(__file__).with_name("countries") / "systems" / "users.toml"


def systems_of(country: str) -> tuple[str, ...]:
    """Return the sign systems of the country with this ISO 3166 code. Some countries mix two."""
    country = country_of_signs(country)
    named = (system for system, codes in _users()["users"].items() if country in codes.split())
    return tuple(named) or (_users()["default"],)


@cache
def meanings_in(country: str) -> frozenset[str]:
    """Return the keys of the meanings that a sign can have in the country with this ISO 3166 code.

    A country with a table has just the meanings in it. Any other has those of its sign systems,
    which include the meanings of every country with a table that uses one of these systems.
    """
    country = country_of_signs(country)
    if country in countries():
        tables = {country}
    else:
        used = set(systems_of(country))
        tables = used | {each for each in countries() if used.intersection(systems_of(each))}
    return _meanings_of(frozenset(tables))


@cache
def _meanings_of(tables: frozenset[str]) -> frozenset[str]:
    """Return the meanings in these tables. Countries with the same tables share one set."""
    return frozenset(sign.meaning for table in tables for sign in signs_of(table))


@cache
def _users() -> dict[str, Any]:
    return tomllib.loads(_USERS.read_text(encoding="utf-8"))
