import csv
import json

import pytest
from PIL import Image

from examples.drive import write_gpx, write_video
from tests.programs import output_of
from tests.support import run


@pytest.fixture(scope="module")
def folder(short, tmp_path_factory):
    folder = tmp_path_factory.mktemp("command")
    write_video(short, folder / "=Straße.mp4")
    write_gpx(short, folder / "=Straße.gpx")
    (folder / "broken.mp4").write_text("No video.")
    return folder


@pytest.fixture(scope="module")
def finished(folder):
    return run("signsight", "survey", "=Straße.mp4", "broken.mp4", "--out", "out", cwd=folder)


@pytest.fixture
def out(folder, finished):
    return folder / "out"


def test_a_file_that_cannot_be_read_is_named_and_the_rest_is_surveyed(finished):
    assert finished.returncode == 1
    assert "broken.mp4: The file is not a video" in finished.stderr
    assert "100%" in finished.stderr
    assert finished.stdout.startswith("1 sign, 0 marked for review.")


def test_only_the_five_outputs_and_small_crops_are_left(out):
    names = {str(file.relative_to(out)) for file in out.rglob("*") if file.is_file()}
    crops = {"crops/0001.jpg", "crops/0001-2.jpg", "crops/0001-3.jpg"}
    assert names == {"signs.geojson", "limits.geojson", "signs.csv", "review.html", *crops}
    with Image.open(out / "crops/0001.jpg") as crop:
        assert 40 < max(crop.size) < 150


def test_gdal_reads_the_geojson(out):
    listing = output_of("ogrinfo", "-al", out / "signs.geojson")
    assert "traffic_sign (String) = DE:206" in listing
    assert "POINT (10.250" in listing


def test_the_csv_has_the_same_signs_with_umlauts_and_no_formula(out):
    content = (out / "signs.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    (row,) = csv.DictReader(content.decode("utf-8-sig").splitlines())
    (feature,) = json.loads((out / "signs.geojson").read_bytes())["features"]
    assert row.keys() >= feature["properties"].keys() - {"best_views"}
    assert {key for key in row if row[key]} <= {"latitude", "longitude", *feature["properties"]}
    assert [float(row["longitude"]), float(row["latitude"])] == feature["geometry"]["coordinates"]
    assert (row["source"], row["needs_review"]) == ("'=Straße.mp4", "false")


def test_an_earlier_survey_is_not_overwritten(folder, out):
    again = run("signsight", "survey", "=Straße.mp4", "--out", out, cwd=folder)
    assert again.returncode == 1
    assert again.stderr.strip().endswith("Choose another --out, or add --overwrite.")
