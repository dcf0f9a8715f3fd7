import numpy as np
import pytest
from PIL import Image

from examples.draw import sign
from signsight.box import Box
from signsight.errors import InputError, TooLargeError, UnsupportedFormatError
from signsight.picture.picture import Picture, PixelLimits
from signsight.picture.tiny import tiny_pixels
from tests.support import crop, encoded, photo

ARROW = photo("turn-right", (120, 90), (40, 8), 70)


def difference(data, expected):
    pixels = Picture(data).resized(1)
    return np.abs(pixels.astype(int) - np.asarray(expected.convert("RGB"))).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM"])
def test_each_format_gives_the_same_pixels(kind):
    assert difference(encoded(ARROW, kind), ARROW) < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation_is_undone(kind, orientation):
    data = encoded(ARROW, kind, orientation)
    assert Picture(data).bounds == Box(0, 0, 120, 90)
    assert difference(data, ARROW) < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_exif_is_ignored(kind):
    assert difference(encoded(ARROW, kind, exif=b"Exif\0\0MM\0*\xff\xff\xff\xffjunk"), ARROW) < 5


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("L", "JPEG"), ("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("1", "PNG")],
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
    ("mode", "kind"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "GIF"), ("RGBA", "WEBP")]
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


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM"])
def test_half_a_file_is_damaged(kind):
    data = encoded(ARROW, kind)
    with pytest.raises(InputError, match=f"{kind} file is damaged"):
        Picture(data[: len(data) // 2]).resized(1)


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


def test_a_small_part_is_sharp_after_a_coarse_look():
    picture = Picture(encoded(photo(size=(2400, 1600), at=(800, 400), side=64), "JPEG", 6))
    picture.resized(1 / 20)
    assert picture.crop(Box(800, 400, 64, 64), detail=64).shape == (64, 64, 3)


def test_a_crop_past_the_edge_keeps_the_sign_centred():
    image = crop(side=60)
    pixels = Picture(encoded(image)).crop(Box(-10, -5, 80, 70), detail=64)
    assert pixels.shape == (70, 80, 3)
    assert np.array_equal(pixels[5:65, 10:70], np.asarray(image))


@pytest.mark.parametrize(
    "data",
    [
        encoded(ARROW),
        encoded(ARROW, orientation=6),
        encoded(ARROW, transparency=ARROW.getpixel((0, 0))),
        encoded(ARROW.convert("LA")),
        encoded(ARROW, "JPEG", orientation=8),
    ],
    ids=["bare", "turned", "transparent", "gray", "jpeg"],
)
def test_the_quick_way_for_tiny_pictures_gives_the_same_pixels(data):
    assert np.array_equal(tiny_pixels(data, PixelLimits()), Picture(data).resized(1))
    assert tiny_pixels(data, PixelLimits(100, 100)) is None
    assert tiny_pixels(data[:-200], PixelLimits()) is None
