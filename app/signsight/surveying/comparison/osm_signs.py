"""Turn the sign nodes of an OpenStreetMap export into an inventory to compare a survey with.

The catalogue parses each node's `traffic_sign` value into signs and supplementary plates. This
module adds the place and the direction, and reports what could not be used.
"""

import cmath
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from signsight.catalogue import country_at, osm
from signsight.errors import InputError
from signsight.surveying.comparison.osm_files import SIGN_KEY, Node, OsmData, Tags
from signsight.surveying.geometry.earth import Plane, bearing_of
from signsight.surveying.inventory.faces import face_of, new_sign
from signsight.surveying.inventory.gis import Place
from signsight.surveying.inventory.sign import Face, Inventory, Sign, part_of
from signsight.surveying.job import Note
from signsight.text.wording import some_of

_DIRECTION_KEY = f"{SIGN_KEY}:direction"
_COMPASS_POINTS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"
# The degrees clockwise from north for each compass word in OpenStreetMap's `direction` tag.
_COMPASS_DEGREES = {
    **{point.lower(): 22.5 * index for index, point in enumerate(_COMPASS_POINTS.split())},
    **{"north": 0, "east": 90, "south": 180, "west": 270},
}
# For a sign that OpenStreetMap tags as `forward` or `backward`, the degrees to add to its road's
# bearing to get the direction of its face. A sign faces the traffic that it is for.
_DEGREES_FROM_ROAD = {"forward": 180, "backward": 0}
# An OpenStreetMap sign takes its direction from its road only if the mean unit vector of the road
# segments at its node is longer than this. Two segments pass if they turn by under about 60
# degrees.
_MIN_ROAD_STRAIGHTNESS = 0.85
# The user's note on OpenStreetMap `traffic_sign` values that were not understood quotes this many.
_MAX_EXAMPLES = 5


def mapped_signs(data: OsmData, note: Note) -> Inventory:
    """Return the signs of an export's nodes. A node's first sign takes the node's id as its own.

    Raises:
        InputError: If the export has nodes or ways, but none of them is tagged as a sign.
    """
    road_bearings = _road_bearings(data)
    signs: list[Sign] = []
    unknown: Counter[str] = Counter()
    for node in data.nodes:
        on_node = []
        for tags in _tags_by_side(node.tags):
            parsed = osm.parse_tags(tags)
            unknown.update(parsed.unknown)
            facing = tags.get(_DIRECTION_KEY) or tags.get("direction", "")
            direction = _direction(facing.lower(), road_bearings.get(node.place))
            on_node += [_sign(each, tags.get(SIGN_KEY), node, direction) for each in parsed.signs]
        signs += [replace(sign, id=node.id or 0) for sign in on_node[:1]] + on_node[1:]
    if not (signs or unknown or data.signed_ways or data.is_empty):
        raise InputError(f"Nothing in it has the tag {SIGN_KEY}.")
    for sentence in _notes(signs, unknown, data):
        note(sentence)
    return Inventory(signs)


def _tags_by_side(tags: Tags) -> Iterator[Tags]:
    """Yield a node's tags once for each direction in which its signs face.

    Keys such as `traffic_sign:forward` and `maxspeed:forward` lose their suffix on their own side.
    """
    others = {key: value for key, value in tags.items() if not key.startswith(f"{SIGN_KEY}:")}
    sides = {
        side: value
        for side in _DEGREES_FROM_ROAD
        if (value := tags.get(f"{SIGN_KEY}:{side}") or tags.get(f"{SIGN_KEY}:both"))
    }
    if SIGN_KEY in tags or not sides:
        yield others | {_DIRECTION_KEY: tags.get(_DIRECTION_KEY, "")}
    for side, value in sides.items():
        own = {key.removesuffix(f":{side}"): each for key, each in others.items() if side in key}
        yield others | own | {SIGN_KEY: value, _DIRECTION_KEY: side}


def _sign(assembly: osm.Assembly, value: str | None, node: Node, direction: int | None) -> Sign:
    """Build the record of one parsed sign. `value` is `traffic_sign` as the mapper wrote it."""
    country = assembly.country or country_at(*node.place)
    face, *plates = (face_of(*part, country) for part in (assembly.sign, *assembly.plates))
    place = {"latitude": node.place[0], "longitude": node.place[1], "direction": direction}
    sign = new_sign(face, plates=plates, doubts=[], country=country, osm_id=node.id, **place)
    if assembly.alternatives:
        # The value may mean any of several signs, so the record names none of them.
        meanings = (face.meaning, *(each.meaning for each in assembly.alternatives))
        ambiguous = Face(name=value, text=face.text, alternatives=tuple(filter(None, meanings)))
        sign = replace(sign, **part_of(ambiguous, Face))
    if assembly.alternatives or any(plate.name is None for plate in plates):
        # The rule is unknown, and only the mapper's own value says all that is on the pole.
        sign = replace(sign, traffic_sign=value, osm_tags=None, complete=False)
    return replace(sign, reason=None)


def _direction(value: str, road_bearing: float | None) -> int | None:
    """Convert a mapper's `direction` to the degrees from north in which the sign's face points.

    `road_bearing` is the bearing along which the node's road is drawn, if that is known. The
    result is None for a value that gives no single direction.
    """
    if value in _DEGREES_FROM_ROAD:
        if road_bearing is None:
            return None
        return round(road_bearing + _DEGREES_FROM_ROAD[value]) % 360
    try:
        return round(float(_COMPASS_DEGREES.get(value, value.removesuffix("°")))) % 360
    except (ValueError, OverflowError):
        return None


def _road_bearings(data: OsmData) -> dict[Place, float]:
    """Return the road's bearing, in degrees, at each node where its segments roughly agree."""
    unit_vectors = defaultdict(list)
    for start, end in data.road_segments:
        bearing = float(bearing_of(Plane(*start).points(end)))
        for place in {start, end}:
            unit_vectors[place].append(cmath.rect(1, bearing))
    means = {place: sum(vectors) / len(vectors) for place, vectors in unit_vectors.items()}
    return {
        place: math.degrees(cmath.phase(mean))
        for place, mean in means.items()
        if abs(mean) > _MIN_ROAD_STRAIGHTNESS
    }


def _notes(signs: list[Sign], unknown: Counter[str], data: OsmData) -> Iterator[str]:
    """Yield a sentence for the user about each part of the export that could not be used."""
    if data.is_empty:
        yield "The export of OpenStreetMap is empty, so every sign is listed as new."
    if unknown:
        examples = some_of([value for value, _ in unknown.most_common()], _MAX_EXAMPLES)
        yield f"Values of {SIGN_KEY} that were not understood: {unknown.total()} ({examples})."
    if ways := data.signed_ways:
        yield f"Ways with {SIGN_KEY}, left out since they do not say where it stands: {ways}."
    if undirected := sum(sign.direction is None for sign in signs):
        yield (
            f"Mapped signs with no direction that we can use: {undirected} of {len(signs)}. "
            "`forward` and `backward` need their roads in the file."
        )
