"""Draw the example pictures: python examples/draw.py. The tests draw theirs with this too."""

import math
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

RED, BLUE, YELLOW, BLACK = "#c1121c", "#15529c", "#f7b500", "#16161a"
_SIDE = 800  # Signs are drawn this large and shrunk, which smooths their edges.


def sign(kind: str) -> Image.Image:
    """stop, yield, priority, no-entry, turn-right, or a speed limit such as 50."""
    image = Image.new("RGBA", (_SIDE, _SIDE))
    pen = ImageDraw.Draw(image)
    if kind == "stop":
        pen.regular_polygon((400, 400, 432), 8, fill="white")
        pen.regular_polygon((400, 400, 402), 8, fill=RED)
        _write(image, "STOP", (660, 270), "white")
    elif kind == "yield":
        for radius, colour in ((460, "white"), (425, RED), (275, "white")):
            pen.regular_polygon((400, 290, radius), 3, 180, colour)
    elif kind == "priority":
        for radius, colour in ((400, BLACK), (385, "white"), (245, BLACK), (236, YELLOW)):
            pen.regular_polygon((400, 400, radius), 4, 45, colour)
    else:
        pen.circle((400, 400), 399, "white")
        pen.circle((400, 400), 386, BLUE if kind == "turn-right" else RED)
        if kind == "no-entry":
            pen.rectangle((70, 335, 730, 465), "white")
        elif kind == "turn-right":
            pen.line((275, 690, 275, 440), "white", 90)
            pen.arc((231, 255, 600, 625), 180, 270, "white", 90)
            pen.line((412, 300, 520, 300), "white", 90)
            pen.polygon((690, 300, 490, 165, 490, 435), "white")
        else:
            pen.circle((400, 400), 290, "white")
            _write(image, kind, (390, 300), BLACK)
    return image.crop(image.getbbox())


def street(size: tuple[int, int], signs: list[tuple[str, int, int, int]]) -> Image.Image:
    """A country road, with each (kind, x, y, width) on a pole."""
    width, height = size
    horizon = height * 0.62
    sky = Image.linear_gradient("L").resize(size)
    image = Image.composite(Image.new("RGB", size, "white"), Image.new("RGB", size, "#5b9be0"), sky)
    pen = ImageDraw.Draw(image)
    for tree in range(30):
        radius = height * (0.06 + 0.03 * math.sin(tree * 2.3))
        shade = 95 + round(18 * math.sin(tree * 1.7))
        pen.circle((width * tree / 29, horizon - radius / 3), radius, (shade - 40, shade + 10, 70))
    pen.rectangle((0, horizon, width, height), "#7da05a")
    far, near = width * 0.42, width * 0.38
    pen.polygon((far, horizon, near - width * 0.4, height, near + width * 0.4, height), "#62666d")
    pen.polygon((far, horizon, near - width * 0.01, height, near + width * 0.01, height), "#e8e8e0")
    image = image.filter(ImageFilter.GaussianBlur(height / 250))
    pen = ImageDraw.Draw(image)
    for _, x, y, side in signs:
        foot = max(horizon + side * 1.4, y + side)
        pen.rectangle((x + side * 0.465, y + side / 2, x + side * 0.535, foot), "#8b9097")
    for kind, x, y, side in signs:
        face = sign(kind)
        face = face.resize((side, side * face.height // face.width), Image.Resampling.LANCZOS)
        image.paste(face, (x, y), face)
    return image


def _write(image: Image.Image, text: str, size: tuple[int, int], colour: str) -> None:
    page = Image.new("L", (1200, 500))
    ImageDraw.Draw(page).text((30, 30), text, 255, ImageFont.load_default(300), stroke_width=7)
    corner = ((_SIDE - size[0]) // 2, (_SIDE - size[1]) // 2)
    image.paste(colour, corner, page.crop(page.getbbox()).resize(size))


EXAMPLES = {
    "stop.jpg": ((800, 600), [("stop", 480, 110, 220)]),
    "speed-40.jpg": ((800, 600), [("40", 470, 120, 210)]),
    "street.jpg": (
        (1200, 800),
        [("50", 900, 190, 170), ("yield", 170, 290, 110), ("turn-right", 180, 392, 90)],
    ),
}

if __name__ == "__main__":
    for name, scene in EXAMPLES.items():
        street(*scene).save(Path(__file__).with_name(name), quality=90)
