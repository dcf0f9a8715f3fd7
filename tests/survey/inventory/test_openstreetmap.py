"""A survey compared with OpenStreetMap's signs."""

import json
from xml.sax.saxutils import quoteattr

import pytest

from signsight.surveying.comparison.previous import read_previous
from tests.survey.inventory.street import face, found, place, survey

ROAD = {"highway": "residential"}


def as_josm(nodes):
    """Nodes are (metres north, tags), with ids from 101. A road runs north through them all."""
    lines = ["<?xml version='1.0' encoding='UTF-8'?>", "<osm version='0.6' generator='JOSM'>"]
    for number, (north, tags) in enumerate(nodes, 101):
        lines.append("<node id='{}' lat='{}' lon='{}'>".format(number, *place(north).values()))
        lines += [*(f"<tag k='{key}' v={quoteattr(tags[key])}/>" for key in tags), "</node>"]
    lines.append(
        "<node id='7' action='delete' lat='51' lon='10'><tag k='highway' v='stop'/></node>"
    )
    lines += ["<way id='1'>", *(f"<nd ref='{101 + each}'/>" for each in range(len(nodes)))]
    return "\n".join([*lines, "<tag k='highway' v='residential'/></way></osm>"])


def as_geojson(nodes):
    points = [[*place(north).values()][::-1] for north, _ in nodes]
    shapes = [("LineString", points, ROAD | {"@id": "way/1"})] + [
        ("Point", point, tags | {"@id": f"node/{number}"})
        for number, (point, (_, tags)) in enumerate(zip(points, nodes, strict=True), 101)
    ]
    features = [
        {"type": "Feature", "geometry": {"type": kind, "coordinates": at}, "properties": tags}
        for kind, at, tags in shapes
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def as_overpass(nodes):
    elements = [
        {"type": "node", "id": number, "tags": tags}
        | dict(zip(("lat", "lon"), place(north).values(), strict=True))
        for number, (north, tags) in enumerate(nodes, 101)
    ]
    ids = [each["id"] for each in elements]
    bare = [{key: each[key] for key in ("type", "id", "lat", "lon")} for each in elements]
    way = {"type": "way", "id": 1, "nodes": ids, "tags": ROAD}
    return json.dumps({"elements": [*elements, way, *bare]})


@pytest.fixture(params=[("a.osm", as_josm), ("a.geojson", as_geojson), ("a.json", as_overpass)])
def export(request, tmp_path):
    name, write = request.param

    def save(*nodes):
        (tmp_path / name).write_text(write([*nodes, (900, {})]), "utf-8")
        return tmp_path / name

    return save


def test_mappers_spellings_are_the_same_sign(export, stvo, tmp_path):
    spellings = [
        {"traffic_sign": "DE:274-30"},
        {"traffic_sign": "DE:274[30]"},
        {"traffic_sign": "maxspeed", "maxspeed": "30"},
        {"traffic_sign": "DE:274"},
        {"traffic_sign:forward": "maxspeed", "maxspeed:forward": "30", "maxspeed:backward": "50"},
    ]
    nodes = [(40 * index, tags) for index, tags in enumerate(spellings)]
    now = [found("speed_limit_30", north + 3) for north, _ in nodes]
    signs = survey(now, stvo, tmp_path / "out", export(*nodes))
    assert [(sign.id, sign.osm_id) for sign in signs] == [(id_, id_) for id_ in range(101, 106)]
    assert {(sign.change, sign.traffic_sign) for sign in signs} == {("same", "DE:274-30")}


def test_each_sign_of_a_node_is_compared(export, stvo, tmp_path):
    file = export((50, {"traffic_sign": "DE:274-50;DE:265[3.8];DE:250,1022-10", "direction": "S"}))
    now = [found("speed_limit_30", 50), found(face("height_limit"), 50), found("stop", 200)]
    signs = survey(now, stvo, tmp_path / "out", file)
    assert [(sign.id, sign.osm_id, sign.change, sign.traffic_sign) for sign in signs] == [
        (101, 101, "changed", "DE:274-30"),
        (1, 101, "same", "DE:265[3.8]"),
        (2, None, "new", "DE:206"),
        (3, 101, "missing", "DE:250,1022-10"),
    ]
    again = survey(now, stvo, tmp_path / "next", tmp_path / "out")
    assert [sign.id for sign in again] == [101, 1, 2, 3]


def test_directions_come_from_degrees_compass_points_and_the_road(export):
    given = ["200", "NNW", "west", "forward", "backward", "both"]
    nodes = [(10 * n, {"highway": "stop", "direction": each}) for n, each in enumerate(given)]
    both = {"traffic_sign:forward": "DE:205", "traffic_sign:backward": "DE:306"}
    signs = read_previous(export(*nodes, (80, both)), None, print).signs
    assert [sign.direction for sign in signs] == [200, 338, 270, 180, 0, None, 180, 0]


def test_a_value_of_several_meanings_is_not_given_one_of_them(export):
    (sign,) = read_previous(export((0, {"traffic_sign": "DE:274"})), None, print).signs
    assert (sign.name, sign.traffic_sign) == ("DE:274", "DE:274")
    assert (sign.meaning, sign.code, sign.osm_tags) == (None, None, None)


def test_what_is_not_understood_is_counted_and_named(export):
    values, notes = ["DE:9999", "yes", "yes", "DE:206"], []
    nodes = [(9 * n, {"traffic_sign": each, "direction": "0"}) for n, each in enumerate(values)]
    assert len(read_previous(export(*nodes), None, notes.append).signs) == 1
    assert notes == ["Values of traffic_sign that were not understood: 3 (yes, DE:9999)."]
