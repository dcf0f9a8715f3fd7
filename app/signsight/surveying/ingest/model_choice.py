"""Which shipped model suits the place of a drive."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from signsight.catalogue import GERMANY, country_at
from signsight.picture.geotag import read_geotag
from signsight.surveying.gps.clock import HOUR
from signsight.surveying.gps.track import GpsTrack
from signsight.surveying.ingest.clips import Clip
from signsight.surveying.ingest.inputs import by_folder, spread

_FOR_GERMANY, _FOR_ELSEWHERE = "stvo", "europe"
_SAMPLES = 20  # From each video's track and each folder of photos.
_CLOCK_DOUBT = 2 * HOUR  # The clocks are not checked yet, and may show German time.


def default_model(
    country: str | None, clips: list[Clip], photos: list[Path], tracks: list[GpsTrack]
) -> str:
    countries = [country] if country else (country_at(*at) for at in _places(clips, photos, tracks))
    return _FOR_GERMANY if all(each in (GERMANY, None) for each in countries) else _FOR_ELSEWHERE


def _places(
    clips: list[Clip], photos: list[Path], tracks: list[GpsTrack]
) -> Iterator[Sequence[float]]:
    for clip in clips:
        for track in clip.tracks:
            places = track.around(clip.start - _CLOCK_DOUBT, clip.end).places
            yield from (places[number] for number in spread(range(len(places)), _SAMPLES))
    needs_tracks = False
    for folder in by_folder(photos):
        for file in filter(Path.is_file, spread(folder, _SAMPLES)):
            with suppress(OSError):  # The scan reports it.
                if place := read_geotag(file.read_bytes()).place:
                    yield place
                needs_tracks |= not place
    for track in tracks if needs_tracks else ():
        yield from spread(track.places.tolist(), _SAMPLES)
