"""A survey compared with OpenStreetMap's signs."""

import json
import tracemalloc
from xml.sax.saxutils import quoteattr

import pytest

from signsight import InputError, TooLargeError
from signsight.surveying.comparison.previous import read_previous
from tests.programs import output_of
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


@pytest.mark.parametrize("plate", ["1099-99", '"bei Vollmond"'])
def test_a_plate_that_is_not_understood_is_kept_and_leaves_its_sign_incomplete(
    export, stvo, tmp_path, plate
):
    value = f"DE:274-30,{plate}"
    file = export((50, {"traffic_sign": value, "direction": "S"}))
    (mapped,) = read_previous(file, None, print).signs
    (seen,) = survey([found("speed_limit_30", 50)], stvo, tmp_path / "out", file)
    assert mapped.traffic_sign == value
    for sign in (mapped, seen):
        assert (len(sign.plates), sign.complete, sign.osm_tags) == (1, False, None)


def test_a_sign_at_a_sharp_bend_gets_no_direction_from_its_road(tmp_path):
    def direction_with_road_on_to(north, east):
        points = [place(0, 0), place(50, 0), place(north, east)]
        sign = {"type": "node", "id": 1, "tags": {"traffic_sign:forward": "DE:206"}}
        lat_lon = [{"lat": each["latitude"], "lon": each["longitude"]} for each in points]
        road = {"type": "way", "id": 1, "tags": ROAD, "geometry": [None, *lat_lon]}
        (tmp_path / "a.json").write_text(json.dumps({"elements": [road, sign | lat_lon[1]]}))
        return read_previous(tmp_path / "a.json", None, print).signs[0].direction

    assert direction_with_road_on_to(100, 18) == 190
    assert direction_with_road_on_to(50, 50) is None


def test_tags_that_gdal_packs_into_one_column_are_read(tmp_path):
    tags = {"traffic_sign": 'DE:250,"Anlieger frei"', "direction": "200"}
    (tmp_path / "a.osm").write_text(as_josm([(0, {"highway": "stop"}), (50, tags)]))
    query = ("-where", "osm_id != '7'")  # GDAL keeps the node that JOSM has marked as deleted.
    options = ("-oo", "USE_CUSTOM_INDEXING=NO", *query)
    output_of("ogr2ogr", *options, tmp_path / "a.geojson", tmp_path / "a.osm", "points")
    converted, original = (read_previous(tmp_path / n, None, print) for n in ("a.geojson", "a.osm"))
    assert converted == original
    assert [sign.osm_id for sign in converted.signs] == [101, 102]


@pytest.mark.parametrize(
    ("row", "osm_id"),
    [
        ({}, None),
        ({"id": "n5"}, 5),
        ({"osm_id": 5.0, "id": 1}, 5),
        ({"type": "node", "id": 5}, 5),
        ({"full_id": "n5", "osm_id": "5", "fid": 1, "name": "", "traffic_sign_forward": ""}, 5),
    ],
)
def test_geojson_of_other_exporters_is_taken_for_openstreetmap(tmp_path, row, osm_id):
    point = {"type": "Point", "coordinates": [10, 51]}
    feature = {"geometry": point, "properties": row | {"traffic_sign": "DE:206"}}
    (tmp_path / "a.geojson").write_text(json.dumps({"features": [feature]}))
    (sign,) = read_previous(tmp_path / "a.geojson", None, print).signs
    assert (sign.code, sign.osm_id) == ("206", osm_id)


TIMEOUT = 'runtime error: Query timed out in "print" at line 3 after 26 seconds.'
STOP = [(0, {"highway": "stop"})]


@pytest.mark.parametrize(
    "content",
    [
        f"<osm><note>Data from OSM</note><remark> {TIMEOUT} </remark></osm>",
        as_josm(STOP).replace("</osm>", f"<remark>{TIMEOUT}</remark></osm>"),
        as_josm(STOP).replace("</osm>", f"<error>{TIMEOUT}</error></osm>"),
        json.dumps({"elements": [], "remark": TIMEOUT}),
        json.dumps(json.loads(as_overpass(STOP)) | {"remark": TIMEOUT}),
        json.dumps({"elements": [{"type": "error", "message": TIMEOUT}]}),
    ],
)
def test_an_answer_that_the_server_broke_off_is_refused_with_its_remark(tmp_path, content):
    (tmp_path / "interpreter").write_text(content)
    with pytest.raises(InputError, match=TIMEOUT):
        read_previous(tmp_path / "interpreter", None, print)


def test_a_tag_named_remark_is_no_failure(export):
    file = export((0, {"highway": "stop", "remark": "Bent"}))
    assert len(read_previous(file, None, print).signs) == 1


def test_an_empty_export_is_pointed_out(tmp_path):
    (tmp_path / "a.osm").write_text("<osm/>")
    notes = []
    assert not read_previous(tmp_path / "a.osm", None, notes.append).signs
    assert notes == ["The export of OpenStreetMap is empty, so every sign is listed as new."]


def test_an_osm_file_takes_less_memory_than_its_size(tmp_path):
    file, stamp = tmp_path / "a.osm", "version='3' timestamp='2026-01-01T00:00:00Z' user='someone'"
    others = (f"<node id='{1000 + n}' {stamp} lat='50.{n}' lon='9.{n}'/>" for n in range(20_000))
    file.write_text(as_josm(STOP).replace("<way", "\n".join([*others, "<way"])))
    read_previous(file, None, print)  # This loads the catalogue, which is not to be measured.
    tracemalloc.start()
    signs = read_previous(file, None, print).signs
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(signs) == 1
    assert peak < file.stat().st_size / 2


@pytest.mark.parametrize(("start", "megabytes"), [("<osm>", 1000), ('{"elements": [', 100)])
def test_a_file_past_the_limit_is_refused_unread(tmp_path, start, megabytes):
    with (tmp_path / "export").open("w") as file:
        file.write(start)
        file.truncate(megabytes * 10**6 + 1)
    with pytest.raises(TooLargeError, match=f"the limit for .* is {megabytes:,} MB"):
        read_previous(tmp_path / "export", None, print)


def test_more_signs_than_the_limit_are_refused(tmp_path):
    node = "<node id='{}' lat='51' lon='10'><tag k='traffic_sign' v='DE:206'/></node>"
    (tmp_path / "a.osm").write_text("<osm>" + "".join(map(node.format, range(1, 100_002))))
    with pytest.raises(TooLargeError, match="more than 100,000 signs"):
        read_previous(tmp_path / "a.osm", None, print)
