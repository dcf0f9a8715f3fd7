"""Extract the sign nodes from an OpenStreetMap export: .osm XML, Overpass JSON or GeoJSON.

XML is streamed. Only nodes with a sign keep their tags. Other nodes and the roads are held as flat
arrays of numbers, from which the road segments that touch a sign are picked at the end. Those
segments give a sign that is tagged `forward` or `backward` its compass direction.
"""

import re
from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias
from xml.parsers import expat

import numpy as np

from signsight.catalogue import osm
from signsight.errors import InputError, TooLargeError
from signsight.surveying.inventory import gis
from signsight.surveying.inventory.gis import Json, Place, checked_place

Tags: TypeAlias = dict[str, str]

SIGN_KEY = "traffic_sign"  # OpenStreetMap's key for a sign. Keys such as traffic_sign:forward too.
# An OpenStreetMap export with more traffic sign nodes than this is refused, since each becomes a
# row of the survey and of its review page.
MAX_SIGN_NODES = 100_000

_NODE_ID = re.compile(r"(?:node/|n)?(\d+)")  # A node's id as exports spell it: node/7, n7 or 7.
# One "key"=>"value" of the column other_tags, in which GDAL and QGIS keep most tags.
_HSTORE_PAIR = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')
# A sentinel that no OpenStreetMap node has as its id. It separates two roads in the flat array that
# holds the node ids of all roads.
_END_OF_ROAD = -(2**63)


class Node(NamedTuple):
    """An OpenStreetMap node that is tagged as a traffic sign."""

    id: int | None  # None if the node was never uploaded, or the file has no ids.
    place: Place
    tags: Tags


class OsmData(NamedTuple):
    """What a comparison needs of an OpenStreetMap export."""

    nodes: list[Node]
    road_segments: list[tuple[Place, Place]]  # The start and end of each that touches a sign node.
    signed_ways: int  # The number of ways that have a sign's tag, which gives the sign no place.
    is_empty: bool  # Whether the export has no nodes or ways at all.


def from_xml(file: Path) -> OsmData:
    """Stream an .osm file, as JOSM, Overpass and OpenStreetMap's API write it."""
    reader = _XmlReader()
    with file.open("rb") as stream:
        reader.parser.ParseFile(stream)
    return reader.collector.result()


def from_overpass_json(answer: Json) -> OsmData:
    """Read the JSON that Overpass or OpenStreetMap's API answers with."""
    collector = _Collector()
    for element in answer["elements"]:
        if element["type"] == "error":
            raise incomplete_download(element.get("message", ""))
        collector.add_element(element)
    return collector.result()


def from_geojson(collection: Json) -> OsmData:
    """Read a GeoJSON export, as Overpass Turbo, JOSM, osmium, QGIS and GDAL write it."""
    gis.check_collection(collection)
    collector = _Collector()
    for number, feature in enumerate(collection["features"], 1):
        given = gis.filled(gis.properties_of(feature))
        tags = _tags_of_feature(given)
        if place := gis.place_of(feature):
            name = given.get("@id") or given.get("osm_id") or given.get("id") or feature.get("id")
            collector.add_sign_node(_node_id(name), place, tags)
        elif feature.get("geometry") or not _has_sign_key(tags):
            collector.add_way(tags, lines=gis.lines_of(feature))
        else:
            raise InputError(f"Feature {number} is a sign with no geometry. Export its point too.")
    return collector.result()


def incomplete_download(remark: object) -> InputError:
    """Return the error for a file in which the server reported a failure, such as a timeout."""
    return InputError(
        f'The server did not finish its answer, and remarked: "{" ".join(str(remark).split())}" '
        "Download it again, for a smaller area or with a longer timeout."
    )


class _Collector:
    """Gathers nodes and ways in any order, at 24 bytes for a node that is no sign."""

    def __init__(self) -> None:
        self._signs: dict[object, Node] = {}
        self._signed_ways = 0
        self._is_empty = True
        self._node_ids = array("q")
        self._node_places = array("d")  # Latitude and longitude in turn, for each of those ids.
        self._road_node_ids = array("q")  # The roads that refer to nodes by id.
        self._road_places = array("d")  # The roads that have coordinates, with NaN between them.

    def add_element(self, element: Json) -> None:
        """Add a node, way or relation that has the form of Overpass's JSON."""
        tags = element.get("tags", {})
        if element["type"] != "node" and "lat" not in element:
            if points := element.get("geometry"):
                # Overpass leaves out the coordinates of the points outside a bounding box.
                line = [_place(point) if point else (np.nan, np.nan) for point in points]
                self.add_way(tags, lines=[line])
            else:
                self.add_way(tags, node_ids=element.get("nodes", []))
            return
        if "lat" not in element:
            raise InputError("Its nodes have no places. Ask Overpass for `out body`.")
        id_, place = int(element["id"]), _place(element)
        self._node_ids.append(id_)
        self._node_places.extend(place)
        self.add_sign_node(id_, place, tags)

    def add_sign_node(self, id_: int | None, place: Place, tags: Tags) -> None:
        """Keep a node if its tags describe a sign. JOSM gives a new node a negative id."""
        self._is_empty = False
        if tags and (_has_sign_key(tags) or ("highway" in tags and osm.parse_tags(tags).signs)):
            node = Node(id_ if id_ and id_ > 0 else None, place, _as_texts(tags))
            self._signs[id_ or id(node)] = node  # An export may list one node twice.
            if len(self._signs) > MAX_SIGN_NODES:
                raise TooLargeError(
                    f"It has more than {MAX_SIGN_NODES:,} signs, which is the limit. "
                    "Export only the area of the drive."
                )

    def add_way(
        self, tags: Tags, node_ids: Iterable[int | str] = (), lines: Iterable[list[Place]] = ()
    ) -> None:
        """Add a way that is given either by the ids of its nodes or by lines of coordinates."""
        self._is_empty = False
        self._signed_ways += _has_sign_key(tags)
        if "highway" in tags:
            self._road_node_ids.extend([*map(int, node_ids), _END_OF_ROAD])
            for line in lines:
                for place in [*line, (np.nan, np.nan)]:
                    self._road_places.extend(place)

    def result(self) -> OsmData:
        """Return the sign nodes, and the road segments that start or end at one of them."""
        nodes = list(self._signs.values())
        # A place is one complex number here, so that NumPy compares both coordinates at once.
        roads = np.concatenate([np.frombuffer(self._road_places, complex), self._roads_by_id()])
        at_sign = np.isin(roads, [complex(*node.place) for node in nodes])
        starts = np.flatnonzero(at_sign[:-1] | at_sign[1:])
        segments = [
            ((start.real, start.imag), (end.real, end.imag))
            for start, end in zip(roads[starts].tolist(), roads[starts + 1].tolist(), strict=True)
            if np.isfinite(start + end)
        ]
        return OsmData(nodes, segments, self._signed_ways, self._is_empty)

    def _roads_by_id(self) -> np.ndarray:
        """Look up the roads' nodes as latitude + longitude * 1j, with NaN for an unknown id."""
        ids, wanted = (np.frombuffer(each, "q") for each in (self._node_ids, self._road_node_ids))
        if not len(ids):
            return np.empty(0, complex)
        order = ids.argsort()
        found = order[np.searchsorted(ids, wanted, sorter=order).clip(max=len(ids) - 1)]
        places = np.frombuffer(self._node_places, complex)
        return np.where(ids[found] == wanted, places[found], np.nan)


class _XmlReader:
    """Turns the XML parser's events into elements of Overpass's JSON form, one at a time."""

    def __init__(self) -> None:
        self.collector = _Collector()
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start_root
        self.parser.EndElementHandler = self._end
        self._element: Json = {}
        self._remark: list[str] = []

    def _start_root(self, name: str, attributes: Tags) -> None:
        if name != "osm":
            raise InputError(f"It holds <{name}>, where an .osm file has <osm>.")
        self.parser.StartElementHandler = self._start

    def _start(self, name: str, attributes: Tags) -> None:
        if name == "nd":
            self._element.setdefault("nodes", []).append(attributes.get("ref", _END_OF_ROAD))
            self._element.setdefault("points", []).append("lat" in attributes and attributes)
        elif name == "tag":
            self._element.setdefault("tags", {})[attributes["k"]] = attributes["v"]
        elif name in ("node", "way", "relation"):
            self._element = {**attributes, "type": name}
        elif name in ("remark", "error"):
            self.parser.CharacterDataHandler = self._remark.append
        elif name == "action":
            raise InputError("It lists changes, not the map. Ask Overpass without `diff`.")

    def _end(self, name: str) -> None:
        if name in ("node", "way", "relation"):
            element = self._element
            if any(points := element.get("points", ())):
                element["geometry"] = points
            if element.get("action") != "delete" and element.get("visible") != "false":
                self.collector.add_element(element)
        elif name in ("remark", "error"):
            raise incomplete_download("".join(self._remark))


def _tags_of_feature(properties: Json) -> Tags:
    """Return a feature's tags, which are its properties or are packed into one of them."""
    # GDAL writes the colon of a key such as traffic_sign:forward as an underscore.
    tags = {key.replace(f"{SIGN_KEY}_", f"{SIGN_KEY}:"): value for key, value in properties.items()}
    for column in ("tags", "other_tags", "all_tags"):
        packed = tags.pop(column, {})
        if isinstance(packed, str) and not packed.startswith("{"):
            pairs = _HSTORE_PAIR.findall(packed)
            packed = {key: re.sub(r"\\(.)", r"\1", value) for key, value in pairs}
        tags |= gis.nested(packed)
    return tags


def _has_sign_key(tags: Tags) -> bool:
    return any(key.startswith(SIGN_KEY) for key in tags)


def _place(point: Json) -> Place:
    return checked_place(float(point["lat"]), float(point["lon"]))


def _node_id(name: object) -> int | None:
    """Parse a GeoJSON export's name for a node, such as node/123. Other names give None."""
    found = _NODE_ID.fullmatch(gis.as_text(name))
    return int(found[1]) if found else None


def _as_texts(tags: Json) -> Tags:
    """Convert the tags' values to text, since a GIS may have stored some of them as numbers."""
    return {key: gis.as_text(value).strip() for key, value in gis.filled(tags).items()}
