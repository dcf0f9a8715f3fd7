"""The result of a survey: its signs, with the limits along the drive and the state for the next.

`import signsight` loads this module, so it imports only the standard library and light records.
"""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from signsight.surveying.inventory.sign import Sign
from signsight.surveying.inventory.stretch import Stretch


class Survey(list[Sign]):
    """The signs of a drive as a list, with the rest of what the survey found.

    Attributes:
        limits: The drive from start to end, as consecutive stretches with one speed limit each.
            It is empty if the recording has no date and time.
        state: An opaque string. Given to the survey of the next clip, it carries on the limit in
            force and the signs' ids.
        notes: The sentences that `report` was called with.
        unread: The input files that are not part of the survey.
    """

    def __init__(
        self,
        signs: Iterable[Sign],
        *,
        limits: list[Stretch],
        state: str,
        notes: list[str],
        unread: list[Path],
        header: Mapping[str, Any],
        files: Callable[[], dict[str, bytes]] | None,
    ) -> None:
        """`header` starts the GeoJSON, and `files` makes the files of the survey's folder."""
        super().__init__(signs)
        self.limits, self.state, self.notes, self.unread = limits, state, notes, unread
        self._header, self._files = header, files

    def to_geojson(self) -> dict[str, Any]:
        """Return the signs as a GeoJSON FeatureCollection, with `limits`, `state` and `notes`."""
        return {
            **self._header,
            "features": [sign.__geo_interface__ for sign in self],
            "limits": [stretch.to_dict() for stretch in self.limits],
            "state": self.state,
            "notes": list(self.notes),
        }

    def files(self) -> dict[str, bytes]:
        """Return the content of the survey's folder by relative path, without writing anything.

        The review page among them has no links to the videos and photos.

        Raises:
            ValueError: If this is a copy of a survey, which lacks the model that the page needs.
        """
        if self._files is None:
            raise ValueError("A copy of a survey cannot make its files. Ask the original for them.")
        return self._files()

    def __getstate__(self) -> dict[str, Any]:
        """Leave the model out of a pickle, so that a survey can return from another process."""
        return {**vars(self), "_files": None}
