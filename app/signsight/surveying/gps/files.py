"""Read GPS tracks from GPX, TCX, KML, KMZ, FIT and NMEA files.

The format is recognized from the content. Points that lack a time or a position are skipped, and a
truncated file is read as far as it goes.
"""

import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import pynmea2

from signsight.errors import InputError, TooLargeError
from signsight.surveying.gps.fit import fit_recordings, is_fit
from signsight.surveying.gps.track import Fix, GpsTrack, timestamp
from signsight.surveying.job import Note

SUFFIXES = (".gpx", ".nmea", ".nma", ".gps", ".fit", ".tcx", ".kml", ".kmz")

_MAX_FILE_BYTES = 100_000_000  # A larger GPS file is refused. This holds a week at 1 fix a second.
# A GPX, TCX or KML file is fed to the XML parser in pieces of this length, to keep memory low.
_XML_CHUNK_CHARACTERS = 2**16
# Each of these XML elements is read as a separate track, since a file may hold several vehicles'.
_XML_TRACK_TAGS = ("trk", "Track")
# Matches an NMEA RMC sentence anywhere in a line, since loggers add text on either side. Sentences
# that start with P, such as PGRMC, are proprietary and are excluded.
_RMC = re.compile(r"\$(?!P)\w\wRMC,[^$*\s]*(\*[0-9A-Fa-f]{2})?")


def read_tracks(file: Path, note: Note) -> list[GpsTrack]:
    """Read all tracks in a GPS file. If the file is truncated, `note` is told so.

    Raises:
        InputError: If the file is missing, too large or damaged, or has no dated positions.
    """
    if not file.is_file():
        raise InputError(f"There is no GPS file {file}.")
    data = _read_bytes(file)
    text = data.decode("utf-8-sig", errors="replace").strip("\0 \t\r\n")
    recordings: Iterable[Iterable[Fix]]
    if is_fit(data):
        recordings = fit_recordings(data, file, note)
        if_empty = "has no places. Record with GPS turned on."
    elif text.startswith("<"):
        recordings = _xml_recordings(text, file, note)
        if_empty = "has no points with a time. Export the recorded track, not a planned route."
    else:
        recordings = [_nmea_fixes(text)]
        if_empty = "is not GPX, TCX or KML in UTF-8, FIT, or NMEA with a valid RMC sentence."
    if tracks := [track for fixes in recordings if (track := GpsTrack.of(fixes, str(file)))]:
        return tracks
    raise InputError(f"{file} {if_empty}")


def _read_bytes(file: Path) -> bytes:
    """Return a GPS file's bytes, or those of the KML inside a KMZ, within the size limit."""
    if file.suffix.lower() == ".kmz":
        try:
            with zipfile.ZipFile(file) as archive:
                name = next(each for each in archive.namelist() if each.lower().endswith(".kml"))
                data = archive.open(name).read(_MAX_FILE_BYTES + 1)
        except Exception as error:  # Each compression method raises its own types of exception.
            raise InputError(f"{file} is damaged KMZ. Export it again.") from error
    else:
        with file.open("rb") as stream:
            data = stream.read(_MAX_FILE_BYTES + 1)
    if len(data) > _MAX_FILE_BYTES:
        raise TooLargeError(
            f"{file} is over {_MAX_FILE_BYTES // 10**6} MB. Cut the drive out of it."
        )
    return data


def _nmea_fixes(text: str) -> Iterator[Fix]:
    """Yield the valid fixes in an NMEA log's RMC sentences, the only position type with a date."""
    for found in _RMC.finditer(text):
        # Garbled sentences are common and are skipped. The survey reports any long gap later.
        with suppress(ValueError, TypeError):
            sentence = pynmea2.parse(found[0])
            # Status A means a valid fix, and mode N none. pynmea2's `is_valid` is not used, because
            # it rejects NMEA 4.10 sentences, whose last field is V on nearly every receiver.
            if sentence.status == "A" and sentence.mode_indicator != "N":
                yield Fix(timestamp(sentence.datetime), sentence.latitude, sentence.longitude)


def _xml_recordings(text: str, file: Path, note: Note) -> Iterator[list[Fix]]:
    """Yield the fixes of each track in a GPX, TCX or KML document.

    The XML is read directly, because the libraries for these formats reject a whole file if a
    device wrote one field in a nonstandard way.
    """
    fixes: list[Fix] = []
    for element in _xml_elements(text, file, note):
        if read := _XML_POINT_READERS.get(element.tag):
            fixes += read(element)
            element.clear()
        if element.tag in _XML_TRACK_TAGS:
            yield fixes
            fixes = []
    yield fixes


def _xml_elements(text: str, file: Path, note: Note) -> Iterator[Element]:
    """Parse XML incrementally, and yield each element as it closes, without its namespace.

    Malformed XML raises `InputError`. XML that merely ends early is reported through `note`.
    """
    parser: XMLPullParser[Element] = XMLPullParser()
    try:
        for start in range(0, len(text), _XML_CHUNK_CHARACTERS):
            parser.feed(text[start : start + _XML_CHUNK_CHARACTERS])
            for _, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
                element.tag = element.tag.rpartition("}")[2]
                yield element
    except ParseError as error:
        raise InputError(f"{file} is damaged ({error}). Export it again.") from error
    try:
        parser.close()
    except ParseError:
        note(f"{file} is cut off, and was read as far as it goes.")


def _gpx_point(point: Element) -> Iterator[Fix]:
    """Yield the fix in a GPX `trkpt` element, unless the element says that there was no fix."""
    if point.findtext("fix", "").strip().lower() != "none":
        yield from _fix(point.findtext("time"), point.get("lat"), point.get("lon"))


def _tcx_point(point: Element) -> Iterator[Fix]:
    """Yield the fix in a TCX `Trackpoint` element, if it has a time and a position."""
    place = (point.findtext(f"Position/{axis}Degrees") for axis in ("Latitude", "Longitude"))
    return _fix(point.findtext("Time"), *place)


def _kml_points(element: Element) -> Iterator[Fix]:
    """Yield the fixes in a KML `gx:Track`, or the one in a `Placemark` that is a dated point."""
    times = element.findall("when") or element.findall("TimeStamp/when")
    places = element.findall("coord") or element.findall("Point/coordinates")
    for time, place in zip(times, places, strict=False):
        longitude, latitude, *_ = *(place.text or "").replace(",", " ").split(), None, None
        yield from _fix(time.text, latitude, longitude)


def _fix(time: str | None, latitude: str | None, longitude: str | None) -> Iterator[Fix]:
    """Parse an ISO time and two coordinates, and yield the fix, or nothing if one is invalid."""
    with suppress(ValueError):
        moment = timestamp(datetime.fromisoformat((time or "").strip()))
        yield Fix(moment, float(latitude or ""), float(longitude or ""))


_XML_POINT_READERS = {
    "trkpt": _gpx_point,
    "Trackpoint": _tcx_point,
    "Track": _kml_points,
    "Placemark": _kml_points,
}
