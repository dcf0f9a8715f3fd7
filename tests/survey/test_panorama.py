"""Surveys and detection in 360-degree pictures, with the real model."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import signsight
from examples.camera import Camera
from examples.drive import PANORAMA_XMP, Drive, Leg, Post, write_photos
from tests.survey.simulation import assert_each_once

CAMERA = Camera(2400, 1200, fov=360, yaw=70)
STREET = Drive([Leg(4, 8)], [Post("50", 20), Post("no-entry", 12, beside=-4, turn=180)], CAMERA)


def jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=92, xmp=PANORAMA_XMP)
    return file.getvalue()


def test_photos_give_the_signs_of_both_directions(tmp_path):
    assert_each_once(
        signsight.survey(write_photos(STREET, tmp_path, interval=0.3), model="stvo"), STREET
    )


@pytest.mark.parametrize("pixels_from_seam", [-8, 0, 8])
def test_a_sign_on_the_seam_is_found_once_and_its_box_repeats_it(stvo, pixels_from_seam):
    drive = replace(STREET, posts=STREET.posts[:1])
    shift = pixels_from_seam - round(drive.box(drive.posts[0], 1.9).centre[0])
    photo = jpeg(np.roll(drive.picture(1.9), shift, axis=1))
    (sign,) = [each for each in stvo.detect(photo) if each.recognized]
    assert sign.predictions[0].stvo_code == "274-50"
    assert sign.box.x < CAMERA.width < sign.box.right
    assert stvo.predict(photo, box=sign.box).predictions == sign.predictions


def test_a_panorama_with_no_sign_has_an_answer(stvo):
    assert not stvo.predict(jpeg(np.full((400, 800, 3), 128, np.uint8))).recognized
