"""Things that the shipped models could take for another sign, or could miss.

They are drawn here and not by the training's own code, so the models have not learned them.
"""

import io
import zipfile
from itertools import product
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

import signsight
from examples.draw import street
from signsight.primitives.box import Box
from tests.support import known_fault

FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf")
SKY = (150, 180, 215)
GREEN, AMBER, RED = (30, 230, 160), (255, 160, 20), (255, 40, 30)


@pytest.fixture(params=["gtsrb", "stvo"], scope="module")
def either(request):
    return signsight.load(request.param)


@pytest.fixture
def design(test_data):
    def official(code, width):
        image = Image.open(test_data / "catalogue" / f"{code}.png").convert("RGBA")
        image = image.crop(image.getbbox())
        return image.resize((width, round(width * image.height / image.width)), Image.LANCZOS)

    return official


def write(image, text, centre, size):
    """Narrowed to `size`, as a sign's lettering is."""
    mask = Image.new("L", (900, 200))
    ImageDraw.Draw(mask).text((10, 10), text, 255, ImageFont.truetype(FONT, 120))
    corner = centre[0] - size[0] // 2, centre[1] - size[1] // 2
    image.paste("black", corner, mask.crop(mask.getbbox()).resize(size, Image.LANCZOS))


def ring(text, arrowheads=False):
    image = Image.new("RGBA", (200, 200))
    pen = ImageDraw.Draw(image)
    pen.ellipse((0, 0, 199, 199), "white", (200, 20, 30), 26)
    if arrowheads:
        pen.polygon([(74, 31), (126, 31), (100, 60)], "black")
        pen.polygon([(74, 169), (126, 169), (100, 140)], "black")
    write(image, text, (100, 100), (min(50 * len(text), 124), 54 if arrowheads else 70))
    return image


def scene(*things, background=None):
    canvas = background or street((800, 600), []).convert("RGB")
    for image, *corner in things:
        canvas.paste(image, tuple(corner), image)
    return canvas.filter(ImageFilter.GaussianBlur(0.6))


def crop(image):
    side = round(max(image.size) * 1.2)
    corner = (side - image.width) // 2, (side - image.height) // 2
    return scene((image, *corner), background=Image.new("RGB", (side, side), SKY)).resize((72, 72))


def lamp(color, arrow):
    light = Image.new("RGB", (120, 120))
    pen = ImageDraw.Draw(light)
    if arrow:
        pen.polygon([(24, 60), (58, 28), (58, 50), (96, 50), (96, 70), (58, 70), (58, 92)], color)
    else:
        pen.ellipse((20, 20, 100, 100), color)
    core = light.convert("L").filter(ImageFilter.MinFilter(9)).point(lambda level: level * 2)
    glow = ImageChops.add(light, core.convert("RGB")).filter(ImageFilter.GaussianBlur(3))
    return ImageChops.add(glow, Image.new("RGB", light.size, (22, 24, 24)))


def code(result):
    return result.predictions[0].stvo_code if result.recognized else None


LIMITS = [
    ("12t", False, "262"),
    ("30t", False, "262"),
    ("4t", False, "262"),
    ("3.5t", False, "262"),
    ("7,5 t", False, "262"),
    ("3,30m", True, "265"),
    ("3m20", True, "265"),
]


@pytest.mark.parametrize(("text", "arrowheads", "limit"), LIMITS)
def test_a_weight_or_a_height_is_no_speed(model, stvo, text, arrowheads, limit):
    picture = crop(ring(text, arrowheads))
    assert code(model.predict(picture)) is None
    assert code(stvo.predict(picture, read=False)) == limit


@pytest.mark.parametrize("speed", [10, 40, 90, 110, 130])
def test_gtsrb_does_not_take_a_speed_that_it_lacks_for_another(model, stvo, speed):
    picture = crop(ring(str(speed)))
    assert (code(model.predict(picture)), code(stvo.predict(picture))) == (None, f"274-{speed}")


@pytest.mark.parametrize("speed", [20, 30, 50, 60, 70, 80, 100, 120])
def test_a_speed_in_the_same_lettering_is_recognized(either, speed):
    assert code(either.predict(crop(ring(str(speed))))) == f"274-{speed}"


def test_a_tightly_cut_90_is_no_80(model, stvo, test_data):
    file = test_data / "failing-pictures" / "speed-90-tight.png"
    assert (code(model.predict(file)), code(stvo.predict(file))) == (None, "274-90")


def test_no_photographed_weight_or_size_limit_is_a_speed(either, test_data):
    with zipfile.ZipFile(test_data / "gtsign-test-sample.zip") as archive:
        files = [name for name in archive.namelist() if "066" <= Path(name).parent.name <= "070"]
        results = [either.predict(archive.read(name), read=False) for name in files]
    assert len(results) == 11
    assert not [each for each in results if each.recognized and each.predictions[0].speed_kmh]


@pytest.mark.parametrize(
    ("name", "color", "arrow"), [*product(["gtsrb", "stvo"], [AMBER, RED, GREEN], [False, True])]
)
def test_an_overexposed_lamp_is_no_sign(name, color, arrow):
    assert code(signsight.load(name).predict(lamp(color, arrow))) is None


@pytest.mark.parametrize("drawing", ["283-10", "283-21", "283-30", "286-10", "286-20", "245"])
def test_a_parking_ban_or_a_bus_lane_is_no_arrow_and_no_barred_entry(model, stvo, design, drawing):
    picture = crop(design(drawing, 160))
    assert (code(model.predict(picture)), code(stvo.predict(picture))) == (None, drawing[:3])


@pytest.mark.parametrize("drawing", ["274-50", "276", "209"])
def test_a_sign_that_is_taped_over_is_not_recognized(request, either, design, drawing):
    if (either.name, drawing) == ("stvo", "209"):
        request.applymarker(known_fault("It takes an orange cross on blue for no stopping."))
    image = design(drawing, 160)
    for ends in ((25, 22, 138, 135), (135, 25, 22, 138)):
        ImageDraw.Draw(image).line(ends, (240, 90, 20), 15)
    assert code(either.predict(crop(image))) is None


@pytest.mark.parametrize("name", ["stvo", "gtsrb"])
def test_a_sign_that_is_drawn_on_a_direction_board_sets_no_rule(design, name):
    board = Image.new("RGBA", (300, 240), (240, 190, 30))
    pen = ImageDraw.Draw(board)
    pen.rectangle((4, 4, 295, 235), outline="black", width=4)
    pen.line([(70, 225), (70, 60)], "black", 16)
    pen.polygon([(48, 64), (92, 64), (70, 24)], "black")
    pen.line([(70, 165), (255, 165)], "black", 16)
    pen.polygon([(250, 143), (250, 187), (286, 165)], "black")
    write(board, "Neustadt", (195, 50), (160, 28))
    write(board, "Altdorf", (205, 112), (130, 28))
    board.alpha_composite(design("253", 54), (140, 138))
    assert "253" not in map(code, signsight.load(name).detect(scene((board, 440, 70))))


@pytest.mark.parametrize(
    ("name", "paint"),
    [
        *product(["gtsrb", "stvo"], ["red", "gray"]),
        ("gtsrb", "white"),
        pytest.param("stvo", "white", marks=known_fault("It takes the beam for a board's route.")),
    ],
)
def test_a_sign_on_a_beam_against_a_blue_sky_is_no_drawing_on_a_board(design, name, paint):
    sky = Image.new("RGB", (800, 600), (40, 105, 185))
    ImageDraw.Draw(sky).rectangle((0, 280, 800, 304), paint)
    found = signsight.load(name).detect(scene((design("206", 120), 340, 230), background=sky))
    assert [*map(code, found)] == ["206"]


def test_a_small_sign_right_below_another_against_the_sky_is_listed(stvo):
    stacked = street((1200, 800), [("priority", 800, 400, 36), ("70", 802, 436, 32)])
    assert {*map(code, stvo.detect(stacked))} == {"306", "274-70"}


def test_a_round_sign_and_a_wide_plate_against_a_white_sky_get_a_box_each(stvo, design):
    sky = Image.new("RGB", (800, 600), "white")
    things = (design("250", 110), 420, 80), (design("1020-30", 150), 400, 196)
    (found,) = stvo.detect(scene(*things, background=sky))
    assert (code(found), [*map(code, found.plates)]) == ("250", ["1020-30"])


@pytest.mark.parametrize("drawing", ["201-51", "201-53"])
def test_a_level_crossing_cross_is_found(stvo, design, drawing):
    cross = design(drawing, 80)
    (found,) = stvo.detect(scene((cross, 560, 130)))
    assert code(found) == "201"
    assert found.box.iou(Box(560, 130, *cross.size)) > 0.7


@pytest.mark.parametrize(
    "drawing",
    [f"{base}-{side}0" for base in (133, 136, 138, 142, 350) for side in (1, 2)]
    + [f"101-{side}{kind}" for kind in range(6) for side in (1, 2)],
)
def test_a_sign_gets_the_number_of_the_side_that_its_figure_faces(stvo, design, drawing):
    (found,) = stvo.detect(scene((design(drawing, 80), 560, 130)))
    assert found.traffic_sign == f"DE:{drawing}"


@pytest.mark.parametrize("drawing", ["350-10", "350-20"])
def test_a_blurred_figure_gets_its_own_side_or_none(stvo, design, drawing):
    clear = scene((design(drawing, 80), 560, 130))
    blurred = (clear.filter(ImageFilter.GaussianBlur(radius)) for radius in (2, 3.5, 5, 6, 7))
    values = {stvo.predict(each).traffic_sign for each in blurred}
    assert "DE:350" in values
    assert values <= {f"DE:{drawing}", "DE:350", None}


@pytest.mark.parametrize("side", [130, 400])
def test_a_close_up_of_a_plate_is_not_answered_with_the_cut_off_sign_above(stvo, design, side):
    pole = scene((design("274-30", 140), 330, 60), (design("1040-30", 140), 330, 204))
    close_up = pole.crop((315, 150, 485, 320)).resize((side, side))
    assert stvo.predict(close_up).hours == "16:00-18:00"


def test_a_close_up_of_a_whole_pole_keeps_the_plate_at_its_edge(stvo, design):
    plates = (design("1024-12", 140), 330, 204), (design("1040-30", 140), 330, 313)
    pole = scene((design("274-30", 140), 330, 60), *plates).crop((270, 50, 530, 394))
    assert len(stvo.predict(pole).plates) == 2


def test_a_bus_stop_is_boxed_without_its_panel(stvo, design):
    panel = Image.new("RGBA", (76, 150), "white")
    panel.alpha_composite(design("224", 60), (8, 8))
    write(panel, "Marktplatz", (38, 88), (64, 12))
    write(panel, "12  47", (38, 116), (50, 12))
    found = [each for each in stvo.detect(scene((panel, 560, 130))) if code(each) == "224"]
    assert [each.box.iou(Box(568, 138, 60, 60)) > 0.7 for each in found] == [True]


@pytest.mark.parametrize(
    ("drawing", "plate"),
    [
        ("1024-12", "1024-12"),
        ("1040-30", "1040"),
        ("1042-33", "1042"),
    ],
)
def test_a_plate_is_told_from_its_near_twin_by_its_look(stvo, design, drawing, plate):
    things = (design("274-30", 70), 560, 130), (design(drawing, 70), 560, 203)
    (found,) = stvo.detect(scene(*things), read=False)
    assert [*map(code, found.plates)] == [plate]


def test_a_lorry_plate_above_another_plate_is_no_exception_for_lorries(stvo, design):
    lorry = np.array(design("1024-12", 140))
    lorry = Image.fromarray(np.delete(lorry, slice(65, 92), axis=0)).resize((70, 39))  # No "frei".
    things = (design("274-30", 70), 560, 130), (lorry, 560, 203), (design("1040-30", 70), 560, 244)
    (found,) = stvo.detect(scene(*things), read=False)
    assert [*map(code, found.plates)] == ["1010-51", "1040"]


def test_every_class_has_a_picture(either):
    pictures = [either.class_picture(each.class_id) for each in either.classes]
    assert all(min(Image.open(io.BytesIO(png)).size) >= 4 for png in pictures)
