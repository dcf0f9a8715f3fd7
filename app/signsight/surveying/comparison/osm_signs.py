"""The signs that mappers have put into OpenStreetMap, as an inventory."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from signsight.catalogue import country_at, osm
from signsight.errors import InputError
from signsight.surveying.comparison.osm_files import Node, OsmData, Place, Tags
from signsight.surveying.geometry.earth import Plane, bearing_of
from signsight.surveying.inventory.faces import face_of, new_sign
from signsight.surveying.inventory.sign import Face, Inventory, Sign, part_of
from signsight.surveying.job import Note
from signsight.text.wording import some_of

_KEY = "traffic_sign"
_COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"
_BEARINGS = {point.lower(): 22.5 * index for index, point in enumerate(_COMPASS.split())}
_BEARINGS |= {"north": 0, "east": 90, "south": 180, "west": 270}
_ALONG_THE_WAY = {"forward": 180, "backward": 0}  # A sign faces the traffic that it is for.
_STRAIGHT = 0.85  # The mean length of the unit vectors of stretches within about 60 degrees.
_EXAMPLES = 5


def mapped_signs(data: OsmData, note: Note) -> Inventory:
    courses = _courses(data)
    signs: list[Sign] = []
    unknown: Counter[str] = Counter()
    # Overpass lists a node twice if it is also part of a way, and only once with its tags.
    for node in {node.id or id(node): node for node in data.nodes if node.tags}.values():
        on_node = []
        for tags in _sides(node.tags):
            parsed = osm.parse_tags(tags)
            unknown.update(parsed.unknown)
            facing = tags.get(f"{_KEY}:direction") or tags.get("direction", "")
            direction = _direction(facing.lower(), courses.get(node.place))
            on_node += [_sign(each, tags.get(_KEY), node, direction) for each in parsed.signs]
        signs += [replace(sign, id=node.id or 0) for sign in on_node[:1]] + on_node[1:]
    on_ways = sum(any(key.startswith(_KEY) for key in way.tags) for way in data.ways)
    if (data.nodes or data.ways) and not (signs or unknown or on_ways):
        raise InputError(f"Nothing in it has the tag {_KEY}.")
    for sentence in _notes(signs, unknown, on_ways):
        note(sentence)
    return Inventory(signs)


def _sides(tags: Tags) -> Iterator[Tags]:
    """The node's tags once for each way that its signs face."""
    others = {key: value for key, value in tags.items() if not key.startswith(f"{_KEY}:")}
    sides = {
        side: value
        for side in _ALONG_THE_WAY
        if (value := tags.get(f"{_KEY}:{side}") or tags.get(f"{_KEY}:both"))
    }
    if _KEY in tags or not sides:
        yield others | {f"{_KEY}:direction": tags.get(f"{_KEY}:direction", "")}
    for side, value in sides.items():
        own = {key.removesuffix(f":{side}"): each for key, each in others.items() if side in key}
        yield others | own | {_KEY: value, f"{_KEY}:direction": side}


def _sign(assembly: osm.Assembly, value: str | None, node: Node, direction: int | None) -> Sign:
    country = assembly.country or country_at(*node.place)
    face, *plates = (face_of(*part, country) for part in (assembly.sign, *assembly.plates))
    place = {"latitude": node.place[0], "longitude": node.place[1], "direction": direction}
    sign = new_sign(face, plates=plates, doubts=[], country=country, osm_id=node.id, **place)
    if not assembly.alternatives:
        return replace(sign, reason=None)
    # We must not name one of several signs that the mapper's value may mean.
    meanings = (face.meaning, *(each.meaning for each in assembly.alternatives))
    open_face = Face(name=value, text=face.text, alternatives=tuple(filter(None, meanings)))
    return replace(
        sign,
        **part_of(open_face, Face),
        traffic_sign=value,
        osm_tags=None,
        complete=False,
        reason=None,
    )


def _direction(value: str, course: float | None) -> int | None:
    """`course` is the way in which the road is drawn there."""
    if value in _ALONG_THE_WAY:
        return None if course is None else round(course + _ALONG_THE_WAY[value]) % 360
    try:
        return round(float(_BEARINGS.get(value, value.removesuffix("°")))) % 360
    except (ValueError, OverflowError):
        return None


def _courses(data: OsmData) -> dict[Place, float]:
    """For each tagged node on a road, unless roads of several directions meet there."""
    tagged = {node.place for node in data.nodes if node.tags}
    stretches = defaultdict(list)
    for way in (way for way in data.ways if "highway" in way.tags):
        for start, end in pairwise(way.places):
            for place in tagged & {start, end}:
                bearing = float(bearing_of(Plane(*start).points(end)))
                stretches[place].append(complex(math.cos(bearing), math.sin(bearing)))
    means = {place: sum(vectors) / len(vectors) for place, vectors in stretches.items()}
    return {
        place: math.degrees(math.atan2(mean.imag, mean.real))
        for place, mean in means.items()
        if abs(mean) > _STRAIGHT
    }


def _notes(signs: list[Sign], unknown: Counter[str], on_ways: int) -> Iterator[str]:
    if unknown:
        examples = some_of([value for value, _ in unknown.most_common()], _EXAMPLES)
        yield f"Values of {_KEY} that were not understood: {unknown.total()} ({examples})."
    if on_ways:
        yield f"Ways with {_KEY}, left out since they do not say where it stands: {on_ways}."
    if undirected := sum(sign.direction is None for sign in signs):
        yield (
            f"Mapped signs with no direction that we can use: {undirected} of {len(signs)}. "
            "`forward` and `backward` need their roads in the file."
        )
