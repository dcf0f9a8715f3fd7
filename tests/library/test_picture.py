"""What a Picture gives: ordinary files, its layers and its limits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from examples.draw import sign
from signsight import Box, InputError, TooLargeError, UnsupportedFormatError
from signsight.picture import Picture, PixelLimits
from signsight.picture.decode import PictureFile
from tests.library.files import ARROW, difference
from tests.support import STOP, crop, encoded, photo

KINDS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_format_gives_the_same_pixels(kind):
    assert difference(encoded(ARROW, kind), ARROW) < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation_is_undone(kind, orientation):
    data = encoded(ARROW, kind, orientation)
    assert Picture(data).bounds == Box(0, 0, 120, 90)
    assert difference(data, ARROW) < 5


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("L", "JPEG"), ("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("1", "PNG"), ("L", "HEIF")],
)
def test_colour_modes_look_as_in_a_viewer(mode, kind):
    image = ARROW.convert(mode)
    assert difference(encoded(image, kind), image) < 5


@pytest.mark.parametrize(
    ("kind", "dtype", "white"),
    [("PNG", "<u2", 65535), ("TIFF", ">u2", 65535), ("PPM", "<u2", 65535), ("TIFF", "f4", 1)],
)
def test_deep_gray_is_not_clipped(kind, dtype, white):
    gray = ARROW.convert("L")
    deep = Image.fromarray((np.asarray(gray) / 255 * white).astype(dtype))
    assert difference(encoded(deep, kind), gray) < 1


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "GIF"), ("RGBA", "WEBP"), ("RGBA", "HEIF")],
)
def test_transparency_shows_white_and_not_what_it_hides(mode, kind):
    pixels = Picture(encoded(sign("yield").convert(mode), kind)).resized(1)
    assert pixels[-1, 0].tolist() == [255, 255, 255]


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "TIFF", "MPO"])
def test_the_first_frame_counts(kind):
    data = encoded(ARROW, kind, save_all=True, append_images=[Image.new("RGB", ARROW.size)])
    assert difference(data, ARROW) < 5


@pytest.mark.parametrize("kind", ["ICO", "TGA", "PCX", "EPS", "PDF", "JPEG2000"])
def test_other_formats_are_not_opened(kind):
    with pytest.raises(UnsupportedFormatError, match="JPEG, PNG"):
        Picture(encoded(ARROW, kind))


@pytest.mark.parametrize("kind", KINDS)
def test_half_a_file_is_damaged(kind):
    data = encoded(ARROW, kind)
    with pytest.raises(InputError, match="file is damaged"):
        Picture(data[: len(data) // 2]).resized(1)


def test_a_damaged_picture_says_so_each_time_it_is_asked():
    picture = Picture(encoded(ARROW)[:1000])
    for _ in range(2):
        with pytest.raises(InputError, match="PNG file is damaged"):
            picture.resized(1)


def test_the_pixel_limit_applies_before_decoding():
    header_only = encoded(ARROW)[:100]
    with pytest.raises(TooLargeError, match=r"120 x 90.*SIGNSIGHT_MAX_PIXELS"):
        Picture(header_only, PixelLimits(max_pixels=10_000))


def test_only_a_baseline_jpeg_gets_the_higher_limit():
    limits = PixelLimits(max_pixels=100, max_jpeg_pixels=20_000)
    assert Picture(encoded(ARROW, "JPEG"), limits).pixel_count == 10_800
    assert Picture(encoded(ARROW, "MPO", save_all=True, append_images=[ARROW]), limits).pixel_count
    with pytest.raises(TooLargeError):
        Picture(encoded(ARROW, "JPEG", progressive=True), limits)


@pytest.fixture(scope="module")
def large_jpeg():
    return encoded(photo(size=(2001, 1203), at=(1200, 200), side=400), "JPEG", 6)


def test_a_small_part_is_sharp_after_a_coarse_look(large_jpeg):
    picture = Picture(large_jpeg)
    picture.resized(1 / 20)
    assert picture.crop(Box(800, 400, 64, 64), detail=64).shape == (64, 64, 3)


def test_a_crop_past_the_edge_keeps_the_sign_centred():
    image = crop(side=60)
    pixels = Picture(encoded(image)).crop(Box(-10, -5, 80, 70), detail=64)
    assert pixels.shape == (70, 80, 3)
    assert np.array_equal(pixels[5:65, 10:70], np.asarray(image))


@pytest.mark.parametrize("x", [-10, 110])
def test_a_panoramas_crop_goes_on_across_the_seam(x):
    image = photo(size=(120, 60), at=(0, 5), side=40)
    namespace = b"http://ns.google.com/photos/1.0/panorama/"
    xmp = b'<x xmlns:g="%s" g:ProjectionType="equirectangular"/>' % namespace
    picture = Picture(encoded(image, "WEBP", lossless=True, xmp=xmp))
    across = np.roll(np.asarray(image), 10, axis=1)[:, :30]
    assert np.array_equal(picture.crop(Box(x, 0, 30, 60), detail=64), across)
    assert not Picture(encoded(image)).is_panorama


@pytest.mark.parametrize("is_panorama", [False, True])
@pytest.mark.parametrize("x", [-20, 100, 380])
def test_a_square_shows_what_a_crop_does(x, is_panorama):
    pixels = np.random.default_rng(0).integers(0, 256, (200, 400, 3), np.uint8)
    picture, box = Picture(pixels, is_panorama=is_panorama), Box(x, 50, 64, 64)
    assert (picture.square(box, 64) == picture.crop(box, 64)).all()


def test_shrinking_leaves_out_no_pixel():
    stripes = np.zeros((600, 900, 3), np.uint8)
    stripes[:, ::2] = 200
    assert np.abs(Picture(stripes).resized(0.11).astype(int) - 100).max() <= 2


_SIDES = st.integers(8, 1200)
_REQUESTS = st.floats(0.02, 1) | st.builds(Box, st.integers(0, 900), st.just(100), _SIDES, _SIDES)


@settings(max_examples=15)
@given(earlier=st.lists(_REQUESTS, min_size=1, max_size=3), last=_REQUESTS)
def test_pixels_do_not_depend_on_what_was_asked_before(large_jpeg, earlier, last):
    def ask(picture, request):
        return picture.crop(request, 64) if isinstance(request, Box) else picture.resized(request)

    used = Picture(large_jpeg)
    for request in earlier:
        ask(used, request)
    assert np.array_equal(ask(used, last), ask(Picture(large_jpeg), last))


@pytest.fixture
def reductions(monkeypatch):
    """At which reduction each decode ran."""
    seen, decode = [], PictureFile.decode
    monkeypatch.setattr(PictureFile, "decode", lambda file, n: seen.append(n) or decode(file, n))
    return seen


def test_a_photo_of_a_near_sign_is_decoded_once_and_small(model, reductions):
    image = photo(size=(1000, 750), at=(600, 150), side=220).resize((4000, 3000))
    assert model.predict(encoded(image, "JPEG")).predictions[0].class_id == STOP
    assert reductions == [8]


def test_a_scene_with_a_distant_sign_is_decoded_once(model, reductions):
    scene = encoded(photo(size=(1360, 800), at=(900, 300), side=36), "JPEG", quality=90)
    assert model.predict(scene).predictions[0].class_id == STOP
    assert reductions == [1]


def test_a_picture_that_expects_detail_is_decoded_once_to_nearly_the_same(large_jpeg, reductions):
    quick = Picture(large_jpeg).resized(0.1)
    picture = Picture(large_jpeg)
    picture.expect_detail()
    assert np.abs(picture.resized(0.1).astype(int) - quick).mean() < 1
    picture.crop(Box(800, 400, 64, 64), detail=64)
    assert reductions == [4, 1]
