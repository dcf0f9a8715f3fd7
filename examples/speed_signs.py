"""Draw the German signs and supplementary plates that bear on the speed limit."""

from PIL import Image, ImageDraw, ImageOps

from examples.draw import BLACK, RED, sign
from examples.town import blank_board, blank_face, blank_plate, write, zone_30

# The German code and the height in metres of each kind of sign that `face` draws besides those of
# examples/draw.py. A kind such as "end-70" ends that limit.
KINDS = {
    "end-all": ("282", 0.6),
    "zone-30": ("274.1", 0.6),
    "zone-end": ("274.2", 0.6),
    "town": ("310", 0.6),
    "town-exit": ("311", 0.6),
}
LORRIES = "lorries"  # The plate with a lorry's silhouette.
SMUDGED = "smudged"  # A plate whose words cannot be read.
WHEN_WET = "bei Nässe"  # The plate for a wet road.
_TOWN_YELLOW = "#f0ca00"  # The colour of a town sign, which is paler than a warning's.
_GRAY = "#686868"  # The gray in which an end sign shows what it ends.


def face(kind: str) -> Image.Image:
    """Draw a sign of one of `KINDS`, an end of a limit, or any sign of examples/draw.py."""
    if kind.startswith("town"):
        return _town_sign(is_exit=kind == "town-exit")
    if kind == "zone-30":
        return zone_30()
    if kind == "zone-end":
        image = zone_30()
        gray = ImageOps.colorize(image.convert("L"), "#55575a", "white").convert("RGBA")
        gray.putalpha(image.getchannel("A"))
        return _struck_through(gray, reach=365)
    if kind.startswith("end-"):
        image, pen = blank_face(800, 800)
        for radius, colour in ((399, "white"), (388, BLACK), (372, "white")):
            pen.circle((400, 400), radius, colour)
        if kind != "end-all":
            figure = sign(kind.removeprefix("end-")).crop((190, 235, 610, 565)).convert("L")
            width = 620 if len(kind) > len("end-00") else 520
            figure = ImageOps.invert(figure).resize((width, 410))
            image.paste(_GRAY, (400 - width // 2, 195), figure)
        return _struck_through(image, reach=262)
    return sign(kind)


def plate(text: str) -> Image.Image:
    """Draw a supplementary plate with a text of one or two lines, `LORRIES` or `SMUDGED`."""
    image, pen = blank_plate(800, 440)
    if text == LORRIES:
        pen.rectangle((310, 92, 660, 260), BLACK)
        pen.polygon((140, 315, 140, 225, 170, 140, 285, 130, 285, 275, 660, 275, 660, 315), BLACK)
        pen.polygon((160, 225, 184, 160, 248, 157, 248, 220), "white")
        for x in (212, 540):
            pen.circle((x, 315), 54, "white")
            pen.circle((x, 315), 46, BLACK)
    elif text == WHEN_WET:
        write(pen, "bei", (400, 125), 160)
        write(pen, "Nasse", (400, 305), 170)
        for x in (312, 348):  # Pillow's font has no umlauts.
            pen.circle((x, 248), 11, BLACK)
    elif text == SMUDGED:
        write(pen, "Kxq rvt", (400, 220), 170)
        pen.ellipse((250, 110, 520, 330), "#6d6357")
    else:
        lines = text.split("\n")
        for line, y in zip(lines, (135, 300) if len(lines) > 1 else (220,), strict=True):
            write(pen, line, (400, y), 160 if len(lines) > 1 or len(line) > 6 else 220)
    return image


def _struck_through(image: Image.Image, reach: int) -> Image.Image:
    """Draw the five thin diagonal bars of an end sign, `reach` pixels each way from the centre."""
    pen = ImageDraw.Draw(image)
    for shift in range(-48, 49, 24):
        start, end = 400 + shift - reach + abs(shift) / 2, 400 + shift + reach - abs(shift) / 2
        pen.line((start, end, end, start), BLACK, 14)
    return image


def _town_sign(is_exit: bool) -> Image.Image:
    """Draw a town's entrance, or its exit with the next town above the struck-out name."""
    image, pen = blank_board(1200, 800, _TOWN_YELLOW)
    pen.rounded_rectangle((0, 0, 1199, 799), 50, _TOWN_YELLOW)
    pen.rounded_rectangle((22, 22, 1177, 777), 38, None, BLACK, 20)
    if not is_exit:
        write(pen, "Altheim", (600, 320), 280)
        write(pen, "Kreis Gotha", (600, 570), 130)
        return image
    write(pen, "Neudorf", (500, 160), 170)
    write(pen, "6 km", (500, 310), 120)
    pen.polygon((1020, 70, 940, 190, 995, 190, 995, 340, 1045, 340, 1045, 190, 1100, 190), BLACK)
    pen.line((30, 400, 1170, 400), BLACK, 18)
    write(pen, "Altheim", (600, 590), 250)
    pen.line((70, 735, 1130, 445), RED, 62)
    return image
