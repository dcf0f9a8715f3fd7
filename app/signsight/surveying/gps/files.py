"""GPS tracks from GPX, TCX, KML, FIT and NMEA files."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import fitdecode
import pynmea2

from signsight.errors import InputError, TooLargeError
from signsight.surveying.gps.track import Fix, GpsTrack, timestamp
from signsight.surveying.job import Note

SUFFIXES = (".gpx", ".nmea", ".nma", ".gps", ".fit", ".tcx", ".kml", ".kmz")

_MOST_BYTES = 100_000_000  # A week at one fix a second.
_XML_CHUNK = 2**16
_XML_TRACKS = ("trk", "Track")  # A file may hold those of several vehicles.
# Loggers add text on either side. A sentence that starts with P is a maker's own, such as PGRMC.
_RMC = re.compile(r"\$(?!P)\w\wRMC,[^$*\s]*(\*[0-9A-Fa-f]{2})?")
_DEGREES_PER_SEMICIRCLE = 180 / 2**31


def read_tracks(file: Path, note: Note) -> list[GpsTrack]:
    """A file that is cut off is read as far as it goes, with a note."""
    if not file.is_file():
        raise InputError(f"There is no GPS file {file}.")
    data = _content(file)
    text = data.decode("utf-8-sig", errors="replace").strip("\0 \t\r\n")
    recordings: Iterable[Iterable[Fix]]
    if data[8:12] == b".FIT":
        recordings = [_fit_fixes(data, file, note)]
        lack = "has no places. Record with GPS turned on."
    elif text.startswith("<"):
        recordings = _xml_recordings(text, file, note)
        lack = "has no points with a time. Export the recorded track, not a planned route."
    else:
        recordings = [_nmea_fixes(text)]
        lack = "is not GPX, TCX or KML in UTF-8, FIT, or NMEA with a valid RMC sentence."
    if tracks := [track for fixes in recordings if (track := GpsTrack.of(fixes, str(file)))]:
        return tracks
    raise InputError(f"{file} {lack}")


def _content(file: Path) -> bytes:
    if file.suffix.lower() == ".kmz":
        try:
            with zipfile.ZipFile(file) as archive:
                name = next(each for each in archive.namelist() if each.lower().endswith(".kml"))
                data = archive.open(name).read(_MOST_BYTES + 1)
        except Exception as error:  # Each compression has errors of its own.
            raise InputError(f"{file} is damaged KMZ. Export it again.") from error
    else:
        with file.open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise TooLargeError(f"{file} is over {_MOST_BYTES // 10**6} MB. Cut the drive out of it.")
    return data


def _fit_fixes(data: bytes, file: Path, note: Note) -> Iterator[Fix]:
    lenient = {
        "check_crc": fitdecode.CrcCheck.DISABLED,
        "error_handling": fitdecode.ErrorHandling.IGNORE,
    }
    try:
        for message in fitdecode.FitReader(io.BytesIO(data), **lenient):
            if isinstance(message, fitdecode.FitDataMessage) and message.name == "record":
                time, *place = (
                    message.get_value(name, fallback=None)
                    for name in ("timestamp", "position_lat", "position_long")
                )
                if isinstance(time, datetime) and None not in place:
                    yield Fix(timestamp(time), *(each * _DEGREES_PER_SEMICIRCLE for each in place))
    except Exception:  # A damaged field fails in many ways, in fitdecode and above.
        note(f"{file} is cut off or damaged, and was read as far as it goes.")


def _nmea_fixes(text: str) -> Iterator[Fix]:
    """From the RMC sentences, as only they have a date."""
    for found in _RMC.finditer(text):
        # Every log has garbled lines. A gap that matters is reported later.
        with suppress(ValueError, TypeError):
            sentence = pynmea2.parse(found[0])
            # `is_valid` would refuse NMEA 4.10, whose last field is V on nearly every receiver.
            if sentence.status == "A" and sentence.mode_indicator != "N":
                yield Fix(timestamp(sentence.datetime), sentence.latitude, sentence.longitude)


def _xml_recordings(text: str, file: Path, note: Note) -> Iterator[list[Fix]]:
    """The formats' own libraries refuse a whole file for one field that a device wrote oddly."""
    fixes: list[Fix] = []
    for element in _xml_elements(text, file, note):
        if read := _XML_POINTS.get(element.tag):
            fixes += read(element)
            element.clear()
        if element.tag in _XML_TRACKS:
            yield fixes
            fixes = []
    yield fixes


def _xml_elements(text: str, file: Path, note: Note) -> Iterator[Element]:
    """Each one as it ends, without its namespace."""
    parser: XMLPullParser[Element] = XMLPullParser()
    try:
        for start in range(0, len(text), _XML_CHUNK):
            parser.feed(text[start : start + _XML_CHUNK])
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
    if point.findtext("fix", "").strip().lower() != "none":
        yield from _fix(point.findtext("time"), point.get("lat"), point.get("lon"))


def _tcx_point(point: Element) -> Iterator[Fix]:
    place = (point.findtext(f"Position/{axis}Degrees") for axis in ("Latitude", "Longitude"))
    return _fix(point.findtext("Time"), *place)


def _kml_points(element: Element) -> Iterator[Fix]:
    """Of a track, or of a placemark that is one dated point."""
    times = element.findall("when") or element.findall("TimeStamp/when")
    places = element.findall("coord") or element.findall("Point/coordinates")
    for time, place in zip(times, places, strict=False):
        longitude, latitude, *_ = *(place.text or "").replace(",", " ").split(), None, None
        yield from _fix(time.text, latitude, longitude)


def _fix(time: str | None, latitude: str | None, longitude: str | None) -> Iterator[Fix]:
    """Yields a fix, or nothing. Devices write points without a time or a place."""
    with suppress(ValueError):
        moment = timestamp(datetime.fromisoformat((time or "").strip()))
        yield Fix(moment, float(latitude or ""), float(longitude or ""))


_XML_POINTS = {
    "trkpt": _gpx_point,
    "Trackpoint": _tcx_point,
    "Track": _kml_points,
    "Placemark": _kml_points,
}
