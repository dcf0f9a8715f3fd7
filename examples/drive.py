"""Draw a synthetic drive to try a survey on: python -m examples.drive FOLDER [--short|--panorama].

The script writes drive.mp4 with drive.gpx, the same drive as geotagged photos, and the signs' true
positions. A drive is a list of legs with a speed and a turn, and of posts beside the road. The
tests and the benchmark draw their drives with this module too.
"""

import argparse
import csv
import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import cv2
import numpy as np
from PIL import Image, ImageDraw
from PIL.ExifTags import GPS, IFD, Base

from examples import speed_signs
from examples.camera import Camera
from signsight import Box
from signsight.surveying.geometry.earth import Doubles, Plane, towards

START = datetime(2026, 6, 14, 9, 30, tzinfo=UTC)  # The time at which a drive begins by default.
TOWN = Plane(51.05, 10.25)  # Where a drive begins by default: a place in central Germany.
# The German code and the height in metres of each kind of sign that the examples can draw.
# Any other kind is a speed limit, such as "50", or its end, such as "end-50".
KINDS = {
    "stop": ("206", 0.9),
    "yield": ("205", 0.78),
    "priority": ("306", 0.84),
    "no-entry": ("267", 0.6),
    "turn-right": ("209", 0.6),
    **speed_signs.KINDS,
}
_SPEED_SIGN_METRES = 0.6  # The height of a speed limit sign of the usual size.
_PLATE_HEIGHT_SHARE = 0.55  # A supplementary plate's height, relative to that of its sign.
_PLATE_GAP_SHARE = 0.04  # The gap above a supplementary plate, relative to its sign's height.
_TIME_STEP_SECONDS = 0.02  # The step with which speeds and turns are integrated into a road.
_CAMERA_HEIGHT_METRES = 1.4  # The camera's height above the road, as behind a car's windscreen.
_MAX_DRAWN_METRES = 150  # Objects that are further along the road from the camera are not drawn.
_GPS_DRIFT_SECONDS = 20  # The simulated GPS error drifts to a new random value in this time.
_GPS_JITTER_SHARE = 0.2  # The noise from one simulated GPS fix to the next, relative to the drift.
_GPX_NAMESPACE = "http://www.topografix.com/GPX/1/1"
_POLE_COLOUR = "#8b9097"  # The gray of steel, for poles and for the backs of signs.
# The XMP metadata that marks a JPEG as an equirectangular 360-degree photo.
PANORAMA_XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:GPano="http://ns.google.com/photos/1.0/panorama/"'
    b' GPano:ProjectionType="equirectangular"/></rdf:RDF></x:xmpmeta>'
)


class Leg(NamedTuple):
    """A stretch of a drive, over which the speed and the heading change steadily."""

    seconds: float
    speed: float  # Metres per second at the end of the leg.
    turn: float = 0  # Degrees to the right, over the whole leg.


class Post(NamedTuple):
    """A sign on a pole, a sticker on a vehicle, or a block of scenery.

    Attributes:
        kind: A key of `KINDS`, a speed limit such as "50", or a block's colour such as "#808080".
        along: Metres along the road from the start of the drive.
        beside: Metres to the right of the camera's path.
        above: Metres from the road up to the sign's centre.
        size: The sign's size relative to the usual one.
        drives: The post's speed relative to the camera's. A sticker on the lorry ahead has 1.
        turn: Degrees clockwise from facing the camera. A sign for oncoming traffic has 180.
        plates: The supplementary plates below the sign, as `speed_signs.plate` takes them.
        shown: Between which metres of the camera's travel the post is there.
    """

    kind: str
    along: float
    beside: float = 3.5
    above: float = 2.5
    size: float = 1
    drives: float = 0
    turn: float = 0
    plates: tuple[str, ...] = ()
    shown: tuple[float, float] = (-math.inf, math.inf)

    @property
    def code(self) -> str:
        """The sign's German StVO code."""
        if self.kind in KINDS:
            return KINDS[self.kind][0]
        return self.kind.replace("end", "278") if "end" in self.kind else f"274-{self.kind}"

    @property
    def height(self) -> float:
        """The sign's height in metres."""
        return self.size * (KINDS[self.kind][1] if self.kind in KINDS else _SPEED_SIGN_METRES)


@dataclass(frozen=True)
class Drive:
    """A synthetic drive, which gives the picture and the GPS fix at any moment."""

    legs: Sequence[Leg]
    posts: Sequence[Post]
    camera: Camera = Camera()  # noqa: RUF009
    heading: float = 40  # Degrees clockwise from north at the start.
    start: datetime = START
    gps_error: float = 1.5  # The standard deviation of the GPS's slow drift, in metres.
    seed: int = 0  # Seeds the GPS noise.
    origin: Plane = TOWN

    @property
    def seconds(self) -> float:
        """The drive's duration."""
        return sum(leg.seconds for leg in self.legs)

    def truth(self) -> Iterator[tuple[str, float, float, float]]:
        """Yield each static sign's code, latitude, longitude and facing direction in degrees."""
        for post in self.posts:
            if not post.drives:
                point, heading = self._roadside(post.along, post.beside)
                latitude, longitude = self.origin.places(point).tolist()
                yield (
                    post.code,
                    latitude,
                    longitude,
                    (math.degrees(heading) + 180 + post.turn) % 360,
                )

    def gps(self, second: float) -> Doubles:
        """Return the noisy (latitude, longitude) that a GPS receiver reports at that second."""
        noise = [np.interp(second, np.arange(len(axis)), axis) for axis in self._gps_noise]
        return self.origin.places(self._roadside(self.travel(second), 0)[0] + noise)

    def travel(self, second: float) -> float:
        """Return the metres driven up to that second."""
        return float(np.interp(second, self._road[0], self._road[1]))

    def looks_towards(self, second: float) -> float:
        """Return the bearing of the camera's optical axis at that second, in radians from north."""
        return self._roadside(self.travel(second), 0)[1] + math.radians(self.camera.yaw)

    def box(self, post: Post, second: float) -> Box | None:
        """Return the bounding box of a square as tall as the post's sign, or None if out of range.

        The box's width is negative if the camera sees the sign's back.
        """
        if not post.shown[0] <= self.travel(second) <= post.shown[1]:
            return None
        along = post.along + post.drives * self.travel(second)
        point, heading = self._roadside(along, post.beside)
        turn = heading + math.radians(post.turn) - self.looks_towards(second)
        right, ahead = self._from_camera(point, second)
        return self.camera.box(right, post.above - _CAMERA_HEIGHT_METRES, ahead, post.height, turn)

    def picture(self, second: float) -> Image.Image:
        """Draw what the camera sees at that second, with nearer objects over further ones."""
        width, height = self.camera[:2]
        image = Image.new("RGB", (width, height), "#a9c8ea")
        ImageDraw.Draw(image).rectangle((0, height / 2, width, height), "#6b6e72")
        travel, things = self.travel(second), (*self._scenery, *self.posts)
        near = (
            each for each in things if each.drives or abs(each.along - travel) < _MAX_DRAWN_METRES
        )
        seen = [(post, box) for post in near if (box := self.box(post, second))]
        for post, box in sorted(seen, key=lambda each: each[1].height / each[0].height):
            if post.kind.startswith("#") and self.camera.is_panorama:
                self._draw_walls(image, post, second)
                continue
            for seam in (-width, 0, width) if self.camera.is_panorama else (0,):
                _draw_post(image, post, box.moved(seam, 0))
        return image

    def _draw_walls(self, image: Image.Image, block: Post, second: float) -> None:
        """Draw a block of scenery into a panorama, as two crossed walls that show from any side.

        Each wall's edges are sampled at several points, since straight lines curve in a panorama.
        """
        middle, heading = self._roadside(block.along, block.beside)
        reach = np.linspace(-0.5, 0.5, 5)[:, None] * block.height
        for wall in towards([heading, heading + math.pi / 2]):
            feet = [self._from_camera(point, second) for point in middle + reach * wall]
            edges = (block.above + block.height / 2, feet), (0, feet[::-1])
            corners = [(x, up - _CAMERA_HEIGHT_METRES, z) for up, edge in edges for x, z in edge]
            outline = np.array([self.camera.pixel(*corner) for corner in corners])
            outline[:, 0] = np.unwrap(outline[:, 0], period=image.width)
            for seam in (-image.width, 0, image.width):
                ImageDraw.Draw(image).polygon(
                    (outline + np.array([seam, 0])).ravel().tolist(), block.kind
                )

    def _from_camera(self, point: Doubles, second: float) -> tuple[float, float]:
        """Convert an (east, north) point to metres right of the camera and ahead of it."""
        axis, camera = self.looks_towards(second), self._roadside(self.travel(second), 0)[0]
        right, ahead = towards([axis + math.pi / 2, axis]) @ (point - camera)
        return right, ahead

    @cached_property
    def _road(self) -> Doubles:
        """The road, as five rows: time, distance driven, heading, east and north.

        The road continues straight on after the drive, so that there is scenery ahead.
        """
        legs = np.array([Leg(0, self.legs[0].speed), *self.legs, Leg(30, 15)])
        ends = legs[:, 0].cumsum()
        times = np.arange(0, ends[-1], _TIME_STEP_SECONDS)
        distances = np.interp(times, ends, legs[:, 1]) * _TIME_STEP_SECONDS
        headings = np.radians(self.heading + np.interp(times, ends, legs[:, 2].cumsum()))
        points = np.cumsum(towards(headings) * distances[:, None], axis=0)
        return np.array([times, distances.cumsum(), headings, *points.T])

    def _roadside(self, along: float, beside: float) -> tuple[Doubles, float]:
        """Return the (east, north) of a position beside the road, and the road's heading there."""
        heading, *point = (np.interp(along, self._road[1], row) for row in self._road[2:])
        return point + beside * towards(heading + math.pi / 2), float(heading)

    @cached_property
    def _gps_noise(self) -> Doubles:
        """The GPS error at each whole second, as rows of east and north in metres."""
        random, seconds = np.random.default_rng(self.seed), np.arange(math.ceil(self.seconds) + 1)
        knots = np.arange(0, len(seconds) + _GPS_DRIFT_SECONDS, _GPS_DRIFT_SECONDS)
        drift = [np.interp(seconds, knots, random.normal(size=len(knots))) for _ in "xy"]
        jitter = random.normal(scale=_GPS_JITTER_SHARE, size=(2, len(seconds)))
        return (drift + jitter) * self.gps_error / 2**0.5

    @cached_property
    def _scenery(self) -> list[Post]:
        """Coloured blocks at random beside the road, which give optical flow something to track."""
        random = np.random.default_rng(0)
        return [
            Post(
                "#{:02x}{:02x}{:02x}".format(*random.integers(80, 130, 3) + random.integers(90)),
                along,
                side * random.uniform(13, 35),
                above=random.uniform(0, 9),
                size=random.uniform(5, 12),
            )
            for along in range(0, round(self._road[1, -1]), 5)
            for side in (-1, 1)
        ]


def _draw_post(image: Image.Image, post: Post, box: Box) -> None:
    """Draw a block of scenery, or a sign on its pole, into its bounding box."""
    pen, (x, y) = ImageDraw.Draw(image), box.centre
    foot = y + post.above * box.height / post.height
    if post.kind.startswith("#"):
        pen.rectangle((x - box.height / 2, box.y, x + box.height / 2, foot), post.kind)
        return
    pen.rectangle((x - box.height / 20, y, x + box.height / 20, foot), _POLE_COLOUR)
    top = box.y
    for face, share in _faces(post.kind, post.plates):
        height = box.height * share
        size = round(abs(box.width) * share * face.width / face.height), round(height)
        shown = face.resize((max(size[0], 1), max(size[1], 1)), Image.Resampling.LANCZOS)
        corner = round(x - shown.width / 2), round(top)
        image.paste(shown if box.width > 0 else _POLE_COLOUR, corner, shown)
        top += height + _PLATE_GAP_SHARE * box.height


@cache
def _faces(kind: str, plates: tuple[str, ...]) -> list[tuple[Image.Image, float]]:
    """Return the drawings of a sign and its plates, each with its height relative to the sign's.

    They are reduced, so that they are quick to resize for each frame.
    """
    below = [(speed_signs.plate(text).reduce(4), _PLATE_HEIGHT_SHARE) for text in plates]
    return [(speed_signs.face(kind).reduce(4), 1), *below]


def write_video(drive: Drive, path: Path, rate: float = 12, span: range | None = None) -> Path:
    """Write a drive as an MPEG-4 video with its start time in the header, and return the path.

    `rate` is in frames per second. `span` selects a range of whole seconds of the drive.
    """
    write_videos(drive, {path: span}, rate)
    return path


def write_videos(drive: Drive, spans: Mapping[Path, range | None], rate: float) -> None:
    """Write several parts of a drive as `write_video` does. Each picture is drawn only once."""
    ends = {path: (at.start, at.stop) if at else (0, drive.seconds) for path, at in spans.items()}
    codec, first = cv2.VideoWriter.fourcc(*"mp4v"), min(start for start, _ in ends.values())
    writers = {path: cv2.VideoWriter(str(path), codec, rate, drive.camera[:2]) for path in spans}
    for second in np.arange(first, max(stop for _, stop in ends.values()), 1 / rate):
        if due := [path for path, (start, stop) in ends.items() if start <= second + 1e-6 < stop]:
            pixels = cv2.cvtColor(np.asarray(drive.picture(second)), cv2.COLOR_RGB2BGR)
            for path in due:
                writers[path].write(pixels)
    for path, writer in writers.items():
        writer.release()
        set_start(path, drive.start + timedelta(seconds=ends[path][0]))


def set_start(video: Path, start: datetime) -> None:
    """Write the creation time into an MP4's header, which OpenCV leaves empty."""
    content = bytearray(video.read_bytes())
    since_1904 = (start - datetime(1904, 1, 1, tzinfo=UTC)).total_seconds()
    struct.pack_into(">I", content, content.rindex(b"mvhd") + 8, round(since_1904))
    video.write_bytes(content)


def write_gpx(drive: Drive, path: Path, span: range | None = None) -> Path:
    """Write a drive's GPS track, or that of a span of it, with a fix a second. Return the path."""
    gpx = Element("gpx", version="1.1", creator="SignSight", xmlns=_GPX_NAMESPACE)
    segment = SubElement(SubElement(gpx, "trk"), "trkseg")
    for second in range(span.start, span.stop + 1) if span else range(math.ceil(drive.seconds) + 1):
        latitude, longitude = drive.gps(second).tolist()
        point = SubElement(segment, "trkpt", lat=str(latitude), lon=str(longitude))
        time = drive.start + timedelta(seconds=second)
        SubElement(point, "time").text = time.isoformat().replace("+00:00", "Z")
    indent(gpx)
    ElementTree(gpx).write(path, "utf-8", xml_declaration=True)
    return path


def write_photos(drive: Drive, folder: Path, interval: float = 0.5) -> Path:
    """Write a drive as geotagged JPEGs, `interval` seconds apart, and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, second in enumerate(np.arange(0, drive.seconds, interval).tolist()):
        file = folder / f"IMG_{number:04}.jpg"
        xmp = PANORAMA_XMP if drive.camera.is_panorama else b""
        drive.picture(second).save(file, quality=90, exif=geotag(drive, second), xmp=xmp)
    return folder


def geotag(drive: Drive, second: float) -> Image.Exif:
    """Return the EXIF time and GPS position of a photo that is taken at that second."""
    time, (latitude, longitude) = drive.start + timedelta(seconds=second), drive.gps(second)
    exif = Image.Exif()
    exif[IFD.Exif] = {
        Base.DateTimeOriginal: f"{time:%Y:%m:%d %H:%M:%S}",
        Base.SubsecTimeOriginal: f"{time:%f}",
        Base.OffsetTimeOriginal: "+00:00",
    }
    exif[IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "N",
        GPS.GPSLatitude: _sexagesimal(latitude),
        GPS.GPSLongitudeRef: "E",
        GPS.GPSLongitude: _sexagesimal(longitude),
    }
    return exif


def _sexagesimal(degrees: float) -> tuple[int, int, float]:
    """Split decimal degrees into the degrees, minutes and seconds that EXIF stores."""
    minutes, seconds = divmod(float(degrees) * 3600, 60)
    return int(minutes // 60), int(minutes % 60), round(seconds, 4)


# The default example: a halt and a bend, with a pair of signs and two signs on one pole.
THROUGH_TOWN = Drive(
    legs=[Leg(4, 10), Leg(3, 0), Leg(2, 0), Leg(2, 7), Leg(3, 9, turn=45), Leg(4, 11)],
    posts=[
        Post("50", 30),
        Post("50", 30, beside=-5),
        Post("stop", 66),
        Post("yield", 108, above=3.2),
        Post("turn-right", 108, above=2.4),
        Post("30", 125),
    ],
)

# The guides' example, which is quick to draw and to survey: three signs, and a bend for the clock.
SHORT = Drive(
    legs=[Leg(3, 10), Leg(2, 8, turn=30), Leg(3, 8)],
    posts=[Post("50", 22), Post("30", 52), Post("yield", 68)],
)

# The 360-degree example, with signs for both directions of traffic and for a side street.
BOTH_WAYS = Drive(
    legs=[Leg(5, 9), Leg(3, 8, turn=30), Leg(6, 10)],
    posts=[
        Post("50", 25),
        Post("70", 35, beside=-6, turn=180),
        Post("no-entry", 52, beside=6, turn=90),
        Post("priority", 62),
        Post("30", 72, beside=-6, turn=180),
        Post("yield", 88, beside=-6, above=3.2, turn=180),
        Post("turn-right", 88, beside=-6, above=2.4, turn=180),
        Post("stop", 100),
        Post("priority", 106, beside=-6, turn=180),
        Post("30", 118),
    ],
    camera=Camera(3840, 1920, fov=360, yaw=20),
)


def write_drive(drive: Drive, folder: Path, rate: float) -> None:
    """Write a drive into a folder as photos, a video with its GPX track, and truth.csv."""
    write_photos(drive, folder / "photos")
    write_video(drive, folder / "drive.mp4", rate)
    write_gpx(drive, folder / "drive.gpx")
    with (folder / "truth.csv").open("w", newline="") as table:
        header = ("stvo_code", "latitude", "longitude", "facing")
        csv.writer(table).writerows([header, *drive.truth()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--short", action="store_true", help="8 seconds with three signs")
    kind.add_argument("--panorama", action="store_true", help="with a 360-degree camera")
    arguments = parser.parse_args()
    if arguments.short:
        write_drive(SHORT, arguments.folder, rate=6)
    elif arguments.panorama:
        write_drive(BOTH_WAYS, arguments.folder, rate=6)
    else:
        write_drive(THROUGH_TOWN, arguments.folder, rate=12)
