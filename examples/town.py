"""Draw example streets with signs beyond GTSRB's 43 classes: python -m examples.town.

Each sign has a function that draws its face as an RGBA image. `town` draws a street in one-point
perspective and pastes those faces onto poles. The script writes town.jpg and limits.jpg.
"""

from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from examples.draw import BLACK, BLUE, RED, YELLOW, sign

GREEN = "#0b7a4b"
_PICTURE_SIZE = (1500, 1000)  # The width and height of the picture, in pixels.
_VANISHING_POINT = (750, 600)  # The pixel (x, y) at which the street meets the horizon.
_SUPERSAMPLING = 2  # The street is drawn this many times as large and shrunk, for antialiasing.
_KERB_METRES = 3.4  # From the middle of the road to each kerb.
_WALL_METRES = 6.0  # From the middle of the road to the house fronts.
_CAMERA_HEIGHT_METRES = 1.5  # The height of the viewpoint above the road, about that of an eye.
_FOCAL_LENGTH_PIXELS = 900  # The focal length of the drawing, which gives a view of 80 degrees.
_HOUSE_COLOURS = ("#e9d3b0", "#cfd8d3", "#e3b9a0", "#efe6d2", "#b9c7d6", "#dcc7a1", "#d9d2c5")

Face = tuple[Image.Image, ImageDraw.ImageDraw]
# A pole is its metres right of the camera, its metres ahead, and its signs from the top down.
# Each sign is the function that draws it and its width in metres.
Pole = tuple[float, float, tuple[tuple[Callable[[], Image.Image], float], ...]]


def no_stopping() -> Image.Image:
    """Draw the no-stopping sign."""
    image, pen = blank_face(800, 800)
    for radius, colour in ((399, "white"), (386, RED), (285, BLUE)):
        pen.circle((400, 400), radius, colour)
    pen.line((180, 180, 620, 620), RED, 80)
    pen.line((180, 620, 620, 180), RED, 80)
    return image


def parking() -> Image.Image:
    """Draw the parking sign."""
    image, pen = blank_board(800, 800, BLUE)
    for radius, colour in ((175, "white"), (85, BLUE)):
        pen.circle((445, 305), radius, colour)
        pen.rectangle((270, 305 - radius, 445, 305 + radius), colour)
    pen.rectangle((220, 130, 320, 680), "white")
    return image


def zone_30() -> Image.Image:
    """Draw the sign for the start of a 30 km/h zone."""
    image, pen = blank_plate(800, 800)
    image.alpha_composite(sign("30").resize((520, 520)), (140, 55))
    write(pen, "ZONE", (400, 670), 165)
    return image


def pedestrian_crossing() -> Image.Image:
    """Draw the pedestrian crossing sign."""
    image, pen = blank_board(800, 800, BLUE)
    pen.polygon((400, 85, 735, 690, 65, 690), "white")
    for stripe in range(-2, 3):
        top, foot = 400 + 92 * stripe, 400 + 116 * stripe
        pen.polygon((top - 26, 565, top + 26, 565, foot + 34, 665, foot - 34, 665), BLACK)
    arms = [(300, 450), (352, 405), (385, 330), (440, 335), (478, 390), (490, 450)]
    legs = [(318, 600), (352, 515), (412, 440), (440, 530), (495, 595)]
    pen.line(legs, "white", 62, "curve")
    pen.line(legs, BLACK, 42, "curve")
    pen.line(arms, BLACK, 24, "curve")
    pen.line((405, 320, 415, 460), BLACK, 76)
    pen.circle((392, 268), 34, BLACK)
    return image


def bus_stop() -> Image.Image:
    """Draw the German bus stop sign."""
    image, pen = blank_face(800, 800)
    for radius, colour in ((399, YELLOW), (386, GREEN), (305, YELLOW)):
        pen.circle((400, 400), radius, colour)
    for bar in ((255, 195, 330, 605), (470, 195, 545, 605), (255, 365, 545, 435)):
        pen.rectangle(bar, GREEN)
    return image


def one_way() -> Image.Image:
    """Draw the German one-way street sign, pointing right."""
    image, pen = blank_board(1200, 450, BLUE)
    pen.rectangle((70, 140, 930, 310), "white")
    pen.polygon((1140, 225, 890, 55, 890, 395), "white")
    write(pen, "Einbahnstra   e", (530, 225), 128)
    # Pillow's font has no ß, so the letter is drawn into the gap in the word.
    pen.line((798, 272, 798, 200), BLACK, 15)
    pen.arc((791, 172, 851, 228), 180, 90, BLACK, 15)
    pen.arc((791, 213, 859, 275), 260, 100, BLACK, 15)
    return image


def residents_only() -> Image.Image:
    """Draw the supplementary plate "Anlieger frei", which exempts residents."""
    image, pen = blank_plate(800, 440)
    write(pen, "Anlieger", (400, 135), 160)
    write(pen, "frei", (400, 295), 160)
    return image


def no_vehicles() -> Image.Image:
    """Draw the no-vehicles sign, an empty red ring."""
    image, pen = blank_face(800, 800)
    for radius, colour in ((399, "white"), (386, RED), (290, "white")):
        pen.circle((400, 400), radius, colour)
    return image


def height_limit() -> Image.Image:
    """Draw a height limit of 3.8 metres."""
    image = no_vehicles()
    pen = ImageDraw.Draw(image)
    pen.polygon((310, 140, 490, 140, 400, 245), BLACK)
    pen.polygon((310, 660, 490, 660, 400, 555), BLACK)
    write(pen, "3,8", (325, 390), 250)
    write(pen, "m", (580, 418), 170)
    return image


def speed_30() -> Image.Image:
    """Draw a speed limit of 30 km/h."""
    return sign("30")


def school_hours() -> Image.Image:
    """Draw a supplementary plate for Monday to Friday, 7 to 17 h."""
    image, pen = blank_plate(800, 440)
    write(pen, "Mo - Fr", (400, 135), 160)
    write(pen, "7 - 17 h", (400, 300), 160)
    return image


# The signs are larger than life, so that they can be made out on a phone.
POLES: tuple[Pole, ...] = (
    (3.7, 5.6, ((zone_30, 1.05), (no_stopping, 0.8))),
    (-3.7, 5.8, ((no_vehicles, 0.85), (residents_only, 0.85))),
    (3.7, 9.4, ((pedestrian_crossing, 1.0),)),
    (-3.7, 9.8, ((one_way, 1.6), (parking, 0.85))),
    (3.7, 16.0, ((bus_stop, 1.0),)),
)
LIMITS: tuple[Pole, ...] = (
    (3.7, 5.6, ((speed_30, 1.15), (school_hours, 1.15))),
    (-3.7, 5.8, ((height_limit, 1.1),)),
)


def town(poles: tuple[Pole, ...] = POLES) -> Image.Image:
    """Draw a street with these poles and their signs."""
    image = _street()
    pen = ImageDraw.Draw(image)
    for right, ahead, signs in poles:
        pixels_per_metre = _FOCAL_LENGTH_PIXELS / ahead
        x, y = _project(right, 3.9, ahead)
        _, foot = _project(right, 0, ahead)
        pen.rectangle(
            (x - 0.035 * pixels_per_metre, y + 5, x + 0.035 * pixels_per_metre, foot), "#7d828a"
        )
        for draw, metres in signs:
            face = draw()
            face.thumbnail((metres * pixels_per_metre, _PICTURE_SIZE[1]), Image.Resampling.LANCZOS)
            image.paste(face, (round(x - face.width / 2), round(y)), face)
            y += face.height + 0.05 * pixels_per_metre
    return image


def _street() -> Image.Image:
    """Draw the empty street: sky, road, zebra crossing and two rows of houses."""
    size = (_PICTURE_SIZE[0] * _SUPERSAMPLING, _PICTURE_SIZE[1] * _SUPERSAMPLING)
    sky = Image.linear_gradient("L").resize(size)
    image = Image.composite(Image.new("RGB", size, "white"), Image.new("RGB", size, "#6aa5e3"), sky)
    pen = ImageDraw.Draw(image)
    _ground(pen, -_WALL_METRES, _WALL_METRES, 2, 900, "#b4b0a8")
    _ground(pen, -_KERB_METRES, _KERB_METRES, 2, 900, "#62666d")
    for stripe in range(-3, 4):
        _ground(pen, stripe * 0.9 - 0.24, stripe * 0.9 + 0.24, 7, 9.4, "#ecece6")
    for house in range(14):
        _house(pen, -_WALL_METRES, house, _HOUSE_COLOURS[house % len(_HOUSE_COLOURS)])
        _house(pen, _WALL_METRES, house, _HOUSE_COLOURS[(house + 3) % len(_HOUSE_COLOURS)])
    return image.reduce(_SUPERSAMPLING).filter(ImageFilter.GaussianBlur(1.5))


def _house(pen: ImageDraw.ImageDraw, side: float, number: int, plaster: str) -> None:
    """Draw the nth house of a row whose fronts are `side` metres right of the camera."""
    near, storeys = 5 + 7.5 * number, 3 - (number + (side > 0)) % 2
    eaves = 2.9 * storeys + 0.6
    _wall(pen, side, near, near + 7.5, 0, eaves, plaster)
    _wall(pen, side, near, near + 7.5, 0, 0.5, "#9a948a")
    _wall(pen, side, near, near + 7.5, eaves, eaves + 0.7, "#9c5843")
    for storey in range(storeys):
        for window in range(3):
            start, sill = near + 0.9 + 2.3 * window, 1.1 + 2.9 * storey
            _wall(pen, side, start - 0.1, start + 1.2, sill - 0.1, sill + 1.5, "#f4f1ea")
            _wall(pen, side, start, start + 1.1, sill, sill + 1.4, "#8b9aa6")


def _wall(
    pen: ImageDraw.ImageDraw,
    side: float,
    near: float,
    far: float,
    low: float,
    high: float,
    colour: str,
) -> None:
    """Fill an upright rectangle that runs along the street. All positions are in metres."""
    corners = (side, low, near), (side, high, near), (side, high, far), (side, low, far)
    pen.polygon([_project(*corner, _SUPERSAMPLING) for corner in corners], colour)


def _ground(
    pen: ImageDraw.ImageDraw, left: float, right: float, near: float, far: float, colour: str
) -> None:
    """Fill a rectangle on the ground. All positions are in metres from the camera."""
    corners = (left, 0, near), (right, 0, near), (right, 0, far), (left, 0, far)
    pen.polygon([_project(*corner, _SUPERSAMPLING) for corner in corners], colour)


def _project(right: float, up: float, ahead: float, zoom: int = 1) -> tuple[float, float]:
    """Project a point of the street, in metres, to its (x, y) in the picture enlarged by `zoom`."""
    x, y = _VANISHING_POINT
    pixels_per_metre = _FOCAL_LENGTH_PIXELS / ahead
    return zoom * (x + right * pixels_per_metre), zoom * (
        y - (up - _CAMERA_HEIGHT_METRES) * pixels_per_metre
    )


def blank_face(width: int, height: int) -> Face:
    """Return a transparent image for a sign's face, and a pen that draws on it."""
    image = Image.new("RGBA", (width, height))
    return image, ImageDraw.Draw(image)


def blank_board(width: int, height: int, colour: str) -> Face:
    """Return a rounded rectangular sign of that colour with a white edge, and its pen."""
    image, pen = blank_face(width, height)
    pen.rounded_rectangle((0, 0, width - 1, height - 1), 50, colour, "white", 16)
    return image, pen


def blank_plate(width: int, height: int) -> Face:
    """Return a white rectangular sign with a black border, and its pen."""
    image, pen = blank_board(width, height, "white")
    pen.rounded_rectangle((14, 14, width - 15, height - 15), 38, None, BLACK, 16)
    return image, pen


def write(pen: ImageDraw.ImageDraw, text: str, centre: tuple[int, int], size: int) -> None:
    """Write bold black text, centred on a point."""
    pen.text(centre, text, BLACK, ImageFont.load_default(size), "mm", stroke_width=size // 60)


if __name__ == "__main__":
    for name, poles in (("town.jpg", POLES), ("limits.jpg", LIMITS)):
        town(poles).save(Path(__file__).with_name(name), quality=88)
