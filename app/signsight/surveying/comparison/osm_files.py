"""OpenStreetMap's nodes and ways, from the files that Overpass and JOSM save."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias
from xml.etree import ElementTree

from signsight.errors import InputError
from signsight.surveying.inventory.geojson import Json, checked_place, place_of

Place: TypeAlias = tuple[float, float]
Tags: TypeAlias = dict[str, str]

_NODE_ID = re.compile(r"(?:node/|n)?(\d+)")


class Node(NamedTuple):
    id: int | None  # None if it was never uploaded, or the file does not tell.
    place: Place
    tags: Tags


class Way(NamedTuple):
    places: list[Place]
    tags: Tags


@dataclass
class OsmData:
    nodes: list[Node] = field(default_factory=list)
    ways: list[Way] = field(default_factory=list)


def from_geojson(collection: Json) -> OsmData:
    data = OsmData()
    for feature in collection["features"]:
        given, geometry = feature.get("properties") or {}, feature.get("geometry") or {}
        tags = _texts(given["tags"] if isinstance(given.get("tags"), dict) else given)
        if place := place_of(feature):
            name = given.get("@id") or given.get("id") or given.get("osm_id") or feature.get("id")
            data.nodes.append(Node(_node_id(name), (place["latitude"], place["longitude"]), tags))
        else:
            line = geometry["coordinates"] if geometry.get("type") == "LineString" else []
            places = [checked_place(float(point[1]), float(point[0])) for point in line]
            data.ways.append(Way(places, tags))
    return data


def from_elements(elements: list[Json]) -> OsmData:
    """From Overpass's own JSON."""
    nodes = [each for each in elements if each["type"] == "node"]
    if not all("lat" in node for node in nodes):
        raise InputError("Its nodes have no places. Ask Overpass for `out body`.")
    places = {node["id"]: _place(node) for node in nodes}
    data = OsmData()
    for each in elements:
        tags = _texts(each.get("tags", {}))
        if each["type"] == "node":
            data.nodes.append(Node(_node_id(each["id"]), places[each["id"]], tags))
        else:
            listed = [places[node] for node in each.get("nodes", []) if node in places]
            drawn = [_place(point) for point in each.get("geometry", []) if point]
            data.ways.append(Way(drawn or listed, tags))
    return data


def from_xml(file: Path) -> OsmData:
    elements = []
    parser = ElementTree.iterparse(file, ("start", "end"))
    if (root := next(parser)[1]).tag != "osm":
        raise InputError(f"It holds <{root.tag}>, where an .osm file has <osm>.")
    for event, each in parser:
        if event == "end" and each.tag in ("node", "way", "relation"):
            if each.get("action") != "delete" and each.get("visible") != "false":
                elements.append(_element(each))
            root.clear()
    return from_elements(elements)


def _element(xml: ElementTree.Element) -> Json:
    return {
        **xml.attrib,
        "type": xml.tag,
        "tags": {tag.get("k"): tag.get("v") for tag in xml.findall("tag")},
        "nodes": [node.get("ref") for node in xml.findall("nd")],
        "geometry": [node.attrib for node in xml.findall("nd[@lat]")],
    }


def _place(point: Json) -> Place:
    return checked_place(float(point["lat"]), float(point["lon"]))


def _node_id(name: object) -> int | None:
    found = _NODE_ID.fullmatch(str(name))
    return int(found[1]) or None if found else None


def _texts(tags: Json) -> Tags:
    return {key: str(value).strip() for key, value in tags.items() if value is not None}
