"""Choose a survey's default model from the countries that its GPS positions lie in.

Only a sample of the positions is looked up, since this runs before the scan.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from signsight.catalogue import GERMANY, country_at
from signsight.picture.geotag import read_geotag
from signsight.runtime.shipped import WORLD
from signsight.surveying.gps.clock import HOUR
from signsight.surveying.gps.track import GpsTrack
from signsight.surveying.ingest.clips import Clip
from signsight.surveying.ingest.inputs import by_folder, spread

_GERMAN_MODEL = "stvo"  # It names German signs, town signs above all, better than `world` does.
# To choose the survey's default model, the country is looked up at this many positions of each
# video's GPS track and of each folder of photos.
_MAX_SAMPLED_PLACES = 20
# To find a video's country and so its default model, its GPS track is sampled from this long before
# the video's start. The camera may show German summer time, two hours ahead of UTC.
_CLOCK_MARGIN_SECONDS = 2 * HOUR


def default_model(
    country: str | None, clips: list[Clip], photos: list[Path], tracks: list[GpsTrack]
) -> str:
    """Return the German model's name if nothing lies outside Germany, and else `world`.

    A given `country` decides alone. Otherwise a sample of the drive's GPS positions does.
    """
    countries = [country] if country else (country_at(*at) for at in _places(clips, photos, tracks))
    return _GERMAN_MODEL if all(each in (GERMANY, None) for each in countries) else WORLD


def _places(
    clips: list[Clip], photos: list[Path], tracks: list[GpsTrack]
) -> Iterator[Sequence[float]]:
    """Yield a sample of the latitudes and longitudes of the videos and photos.

    `tracks` are sampled too if some photo has no position of its own.
    """
    for clip in clips:
        for track in clip.tracks:
            places = track.around(clip.start - _CLOCK_MARGIN_SECONDS, clip.end).places
            yield from places[spread(range(len(places)), _MAX_SAMPLED_PLACES)]
    needs_tracks = False
    for folder in by_folder(photos):
        for file in filter(Path.is_file, spread(folder, _MAX_SAMPLED_PLACES)):
            with suppress(OSError):  # An unreadable photo is reported later, by the scan.
                if place := read_geotag(file.read_bytes()).place:
                    yield place
                needs_tracks |= not place
    for track in tracks if needs_tracks else ():
        yield from spread(track.places.tolist(), _MAX_SAMPLED_PLACES)
