"""An earlier survey that has been through GDAL or QGIS is read as it was, or refused by cause."""

import json
import shutil
from dataclasses import replace

import pytest

from signsight import InputError
from signsight.surveying.comparison.previous import read_previous
from tests.programs import output_of
from tests.survey.inventory.street import RELEASED, face, found, survey

DECIDED = {"reviewed_at": "2026-07-01T12:00:00.000Z"}
CSV_OUT = ("-lco", "GEOMETRY=AS_XY")
CSV_IN = ("-oo", "X_POSSIBLE_NAMES=X", "-oo", "Y_POSSIBLE_NAMES=Y")


@pytest.fixture(scope="module")
def written(stvo, tmp_path_factory):
    """A survey's folder, in which the ids are not the row numbers."""
    folder = tmp_path_factory.mktemp("written")
    hours = face("plate_at_certain_hours", hours="07:00-17:00")
    signs = [
        found("speed_limit_30", 50, plates=[hours, face(None)], id=7),
        found(face("height_limit", value=3.8, unit="m"), 90, id=3),
        found("stop", 200, id=12),
        found("yield", 300, direction=None, id=4),
    ]
    survey(signs, stvo, folder)
    return folder


@pytest.fixture
def corrected(written, tmp_path):
    """That survey's corrected file, with a correction and a rejection."""
    content = json.loads((written / "signs.geojson").read_bytes())
    mistake = {"name": "No entry", "meaning": "no_entry", "plates": []}
    content["features"][2]["properties"] |= DECIDED | {"review": "corrected", "surveyed": mistake}
    content["features"][3]["properties"] |= DECIDED | {
        "review": "rejected",
        "alternatives": ["yield", "stop"],
    }
    shutil.copytree(written, tmp_path, dirs_exist_ok=True)
    (tmp_path / "signs-corrected.geojson").write_text(json.dumps(content))
    return tmp_path / "signs-corrected.geojson"


def signs_in(file):
    return read_previous(file, None, print).signs


def through(file, suffix, saving=(), loading=()):
    """Convert a GeoJSON file to another format and back, with GDAL."""
    between, back = file.with_name(f"between.{suffix}"), file.with_name("back.geojson")
    output_of("ogr2ogr", *saving, between, file)
    output_of("ogr2ogr", *loading, back, between)
    return back


def edited(file, edit=lambda feature: None, **members):
    """Save a file again with its features edited, and with these members in place of its header."""
    features = json.loads(file.read_bytes())["features"]
    for feature in features:
        edit(feature)
    copy = file.with_name("edited.geojson")
    copy.write_text(json.dumps({"type": "FeatureCollection", **members, "features": features}))
    return copy


@pytest.mark.parametrize(
    "conversion",
    [
        ("gpkg",),
        ("gpkg", (), ["-preserve_fid"]),
        ("sqlite",),
        ("gml",),
        ("csv", CSV_OUT, CSV_IN),
        ("csv", CSV_OUT, (*CSV_IN, "-oo", "AUTODETECT_TYPE=YES")),
    ],
    ids=str,
)
def test_a_round_trip_through_another_format_gives_the_same_signs(corrected, conversion):
    signs = signs_in(through(corrected, *conversion))
    assert set(signs) == set(signs_in(corrected))  # A database sorts them by id.
    assert sorted(sign.id for sign in signs) == [3, 4, 7, 12]
    assert all(sign.jpeg for sign in signs)


def test_a_format_that_leaves_out_nulls_gives_the_same_signs(corrected):
    file = corrected.with_name("signs.geojson")
    assert set(signs_in(through(file, "fgb"))) == set(signs_in(file))


@pytest.mark.parametrize("conversion", [("gpkg",), ("csv", CSV_OUT, CSV_IN)], ids=str)
def test_a_corrected_file_of_format_1_keeps_its_decisions_on_a_round_trip(tmp_path, conversion):
    file = shutil.copytree(RELEASED, tmp_path / "old") / "signs-corrected.geojson"
    signs = signs_in(through(file, *conversion))
    assert [sign.review for sign in signs] == ["corrected", None, "rejected", None]
    undated = [replace(sign, reviewed_at=None) for sign in (*signs, *signs_in(file))]
    assert undated[:4] == undated[4:]


@pytest.mark.parametrize(
    ("conversion", "cause"),
    [
        (("shp",), "Shapefile"),
        (("csv",), "lost their coordinates"),
        (("gpkg", ["-t_srs", "EPSG:4314"]), "`crs` urn:ogc:def:crs:EPSG::4314.*WGS 84"),
        (("gpkg", ["-t_srs", "EPSG:25832"]), "`crs` urn:ogc:def:crs:EPSG::25832"),
        (("csv", (*CSV_OUT, "-t_srs", "EPSG:4314"), CSV_IN), "far from the camera"),
        (("csv", CSV_OUT, ("-oo", "X_POSSIBLE_NAMES=Y", "-oo", "Y_POSSIBLE_NAMES=X")), "swapped"),
    ],
    ids=str,
)
def test_a_round_trip_that_loses_something_is_refused_with_the_cause(corrected, conversion, cause):
    with pytest.raises(InputError, match=cause):
        signs_in(through(corrected, *conversion))


def test_the_table_is_refused_since_it_has_only_the_names_of_plates(corrected):
    points = ("-oo", "X_POSSIBLE_NAMES=longitude", "-oo", "Y_POSSIBLE_NAMES=latitude")
    output_of("ogr2ogr", *points, corrected, corrected.with_name("signs.csv"))
    with pytest.raises(InputError, match=r"wrong `plates`.*signs\.csv holds too little"):
        signs_in(corrected)


def as_text(feature):
    row = feature["properties"]
    row |= {key: json.dumps(row[key]) for key in row if isinstance(row[key], list | dict)}


def as_multipoint(feature):
    feature["geometry"] = {
        "type": "MultiPoint",
        "coordinates": [[*feature["geometry"]["coordinates"], 0]],
    }


def with_reals(feature):
    row = feature["properties"]
    row |= {key: float(row[key]) for key in ("id", "views")}
    row |= {"code": float(row["code"])} if row["code"].isdecimal() else {}
    row |= {"direction": row["direction"] - 359.8} if row["direction"] else {}


def with_row_number_as_id(feature):
    feature["id"] = str([7, 3, 12, 4].index(feature["properties"].pop("id")) + 1)


@pytest.mark.parametrize("edit", [as_text, as_multipoint, with_reals, with_row_number_as_id])
@pytest.mark.parametrize("crs", ["urn:ogc:def:crs:OGC:1.3:CRS84", "EPSG:4326", "EPSG:4258"])
def test_what_a_gis_spells_differently_is_read_the_same(corrected, edit, crs):
    file = edited(corrected, edit, name="layer", crs={"type": "name", "properties": {"name": crs}})
    assert signs_in(file) == signs_in(corrected)


def test_a_lost_id_that_no_crop_tells_is_refused_unless_the_feature_has_it(corrected):
    def as_added(feature):
        if feature["properties"]["id"] == 12:
            feature["properties"] |= {"id": 2**53, "views": 0, "best_views": [], "crop": None}

    file = edited(corrected, as_added)
    with pytest.raises(InputError, match=r"lost their `id`.*-preserve_fid"):
        signs_in(through(file, "gpkg"))
    signs = signs_in(through(file, "gpkg", ["-overwrite"], ["-preserve_fid"]))
    assert {sign.id for sign in signs} == {7, 3, 2**53, 4}


def keeping(columns):
    def keep(feature):
        row = feature["properties"]
        feature["properties"] = {key: row[key] for key in row if key in columns}

    return keep


@pytest.mark.parametrize(
    ("columns", "layer"),
    [
        ("id name traffic_sign direction review", "layer"),
        ("id needs_review views", "layer"),
        ("id traffic_sign", "layer"),
        ("name traffic_sign direction", "layer"),
        ("traffic_sign review", "layer"),
        ("traffic_sign direction", "signs"),
        ("traffic_sign direction", "signs-corrected (1)"),
    ],
)
def test_an_export_of_a_few_columns_is_not_taken_for_openstreetmap(corrected, columns, layer):
    with pytest.raises(InputError, match=r"export of a survey that lacks the columns"):
        signs_in(edited(corrected, keeping(columns.split()), name=layer))


def test_an_export_of_format_1s_columns_is_not_taken_for_format_1(corrected):
    first = json.loads((RELEASED / "signs.geojson").read_bytes())["features"][0]
    with pytest.raises(InputError, match=r"lacks the columns .*review"):
        signs_in(edited(corrected, keeping(first["properties"])))


def test_without_any_one_column_the_comparison_is_the_same_or_refused(corrected, stvo, tmp_path):
    now = [
        found("speed_limit_30", 50),
        found(face("height_limit", value=3.5, unit="m"), 90),
        found("no_entry", 200),
        found("yield", 300),
    ]

    def compared_with(file):
        signs = survey(now, stvo, tmp_path / "next", file)
        shutil.rmtree(tmp_path / "next")
        return [(sign.id, sign.change, sign.review, sign.traffic_sign) for sign in signs]

    features = json.loads(corrected.read_bytes())["features"]
    columns = {key for feature in features for key in feature["properties"]}
    expected, refused = compared_with(corrected), {}
    for column in columns:
        try:
            assert compared_with(edited(corrected, keeping(columns - {column}))) == expected, column
        except InputError as error:
            refused[column] = str(error)
    assert all(f"lacks the columns {column}." in cause for column, cause in refused.items())
    assert refused.keys() == {
        *("name", "meaning", "country", "traffic_sign", "direction", "plates", "views", "review"),
        *("value", "unit"),
    }


@pytest.mark.parametrize(
    ("values", "cause"),
    [({"name": None}, "wrong `name`"), ({"reviewed_at": "1.7.2026"}, "wrong `reviewed_at`")],
)
def test_a_row_that_was_typed_in_a_gis_is_refused_by_its_number(corrected, values, cause):
    def retype(feature):
        feature["properties"] |= values if feature["properties"]["id"] == 12 else {}

    with pytest.raises(InputError, match=f"Feature 3 has a {cause}"):
        signs_in(edited(corrected, retype))
