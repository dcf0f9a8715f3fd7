"""Signs along a straight street that runs north, as a survey would have found them."""

import io
import json
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from examples.draw import sign as drawing
from examples.drive import TOWN
from signsight.catalogue import classes_of
from signsight.catalogue.reading import Reading
from signsight.surveying.comparison.previous import read_previous
from signsight.surveying.comparison.reconcile import reconcile
from signsight.surveying.inventory.faces import face_of, new_sign
from signsight.surveying.inventory.sign import View
from signsight.surveying.output.folder import check_free, staging_dir, write_survey

RELEASED = Path(__file__).with_name("format-1")
CLASSES = {each.meaning: each for each in classes_of("DE")}
DRIVEN = 500  # Metres.


def place(north, east=3.5):
    latitude, longitude = TOWN.places((east, north)).round(7).tolist()
    return {"latitude": latitude, "longitude": longitude}


def face(meaning, **reading):
    return face_of(meaning and CLASSES[meaning], Reading(**reading), "DE")


def view(north, file="drive.mp4", jpeg=b""):
    time = f"2026-06-14T09:30:{north / 10 % 60:06.3f}Z"
    moment = {"time": time, "video_seconds": round(north / 10, 3)}
    return View(file=Path(file), **moment, **place(north, 0), heading=0, jpeg=jpeg)


def found(shown, north, east=3.5, plates=(), doubts=(), file="drive.mp4", **facts):
    """`shown` is a meaning's key or a face."""
    usual = {"direction": 180, "uncertainty_m": 2.7, "confidence": 0.97, "views": 12}
    views = [view(north - metres, file, _crop(metres)) for metres in (8, 14, 20)]
    return new_sign(
        face(shown) if isinstance(shown, str) else shown,
        plates=[face(plate) if isinstance(plate, str) else plate for plate in plates],
        doubts=doubts,
        country="DE",
        **usual | {"best_views": views} | place(north, east) | facts,
    )


class DrivenNorth:
    """Stands in for a drive's coverage, which test_two_passes.py has in full."""

    def best_chance(self, latitude, longitude, direction, height_m):
        north = TOWN.points((latitude, longitude))[1]
        return (
            view(north - 10)
            if north < DRIVEN and abs((180 if direction is None else direction) - 180) < 60
            else None
        )


def survey(signs, model, out, previous=None, note=print):
    """All that a survey does once it has found these signs."""
    check_free(out, overwrite=True)
    earlier = previous and read_previous(previous, out, note)
    route = np.array([list(place(north, 0).values()) for north in (0, DRIVEN)])
    routes = [route] if any(sign.place for sign in signs) else []
    with staging_dir(out) as staging:
        inventory = reconcile(signs, DrivenNorth(), model.classes, earlier, out, note)
        return write_survey(inventory, routes, model, staging, out).signs


def rows(file):
    """Each feature's properties with its coordinates, by id."""
    return {
        each["properties"]["id"]: each["properties"] | (each["geometry"] or {})
        for each in json.loads(file.read_bytes())["features"]
    }


@cache
def _crop(metres):
    side, file = 900 // metres, io.BytesIO()
    image, shown = Image.new("RGB", (side, side), "#a9c8ea"), drawing("30").resize((side, side))
    image.paste(shown, (0, 0), shown)
    image.save(file, "JPEG")
    return file.getvalue()
