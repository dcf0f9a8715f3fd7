"""Make the files of a survey in memory: the crops, the two GeoJSON files, the CSV and the page."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from signsight.model.model import Model
from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.inventory import geojson
from signsight.surveying.inventory.geojson import LIMITS, WRITTEN
from signsight.surveying.inventory.gis import Json
from signsight.surveying.inventory.naming import with_source_names
from signsight.surveying.inventory.ownership import CSV, REVIEW
from signsight.surveying.inventory.sign import Inventory, Sign
from signsight.surveying.output.review import review_page
from signsight.surveying.output.table import csv_of

# A survey's id is this many hexadecimal digits of the SHA-256 of its signs. Those 64 bits are
# enough to tell all surveys apart.
_DIGEST_LENGTH = 16


@dataclass(frozen=True)
class Contents:
    """All that a survey's files show.

    Attributes:
        inventory: The signs, with their ids and the names of their crops.
        routes: For each drive, the camera's latitude and longitude in each frame.
        model: The model whose classes the review page offers.
        unrecognized: The detections that were left out, which the review page offers for adding.
        upside_down: The photos that were turned by 180 degrees before they were searched.
        limits: The GeoJSON features of the stretches.
        lang: The language in which the review page starts, or None for the browser's.
    """

    inventory: Inventory
    routes: list[Doubles]
    model: Model
    unrecognized: Sequence[Sign] = ()
    upside_down: Collection[Path] = ()
    limits: Sequence[Json] = ()
    lang: str | None = None

    @property
    def digest(self) -> str:
        """A hash of the signs, which is the id of a survey that replaces no other."""
        text = geojson.dumps({}, [sign.__geo_interface__ for sign in self.inventory.signs])
        return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]

    def files(self, out: Path | None = None, survey_id: str | None = None) -> dict[str, bytes]:
        """Return each file's content by its relative path. signs.geojson comes last.

        Args:
            out: The folder from which the review page links to the videos and photos. Without it,
                the page has no such links.
            survey_id: The id of the survey that this one replaces, if any.
        """
        signs, unrecognized, digest = self.inventory.signs, list(self.unrecognized), self.digest
        if out is None:
            unrecognized = with_source_names([*signs, *unrecognized])[len(signs) :]
            signs, unrecognized = _without_files(signs), _without_files(unrecognized)
        header = geojson.header_of(self.inventory, survey_id or digest)
        page = review_page(
            header,
            digest,
            signs,
            self.routes,
            self.model,
            out or Path(),
            unrecognized,
            self.upside_down,
            lang=self.lang,
            limits=self.limits,
        )
        texts = {
            REVIEW: page,
            CSV: csv_of(signs),
            LIMITS: geojson.dumps(geojson.LIMITS_HEADER, self.limits),
            WRITTEN: geojson.dumps(header, [sign.__geo_interface__ for sign in signs]),
        }
        crops = {view.crop: view.jpeg for sign in signs for view in sign.best_views if view.crop}
        return crops | {name: text.encode() for name, text in texts.items()}


def _without_files(signs: Sequence[Sign]) -> list[Sign]:
    """Remove the paths of the videos and photos from the signs' views. Their short names stay."""
    return [
        replace(sign, best_views=tuple(replace(view, file=None) for view in sign.best_views))
        for sign in signs
    ]
