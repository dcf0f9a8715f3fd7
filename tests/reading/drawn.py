"""Signs with any text, drawn here and seen as a camera would."""

import io
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from examples.draw import BLACK, BLUE, RED, YELLOW


def write(image, text, box, colour=BLACK):
    """Fill the box's height. The text is narrowed if it is too long."""
    page = Image.new("L", (3000, 400))
    ImageDraw.Draw(page).text((30, 30), text, 255, ImageFont.load_default(200), stroke_width=3)
    ink = page.crop(page.getbbox())
    left, top, right, bottom = box
    width = min(right - left, ink.width * (bottom - top) // ink.height)
    image.paste(colour, ((left + right - width) // 2, top), ink.resize((width, bottom - top)))


def ring(text="", wedges=False):
    image = Image.new("RGBA", (400, 400))
    pen = ImageDraw.Draw(image)
    for radius, colour in ((199, "white"), (193, RED), (145, "white")):
        pen.circle((200, 200), radius, colour)
    if wedges:
        pen.polygon((160, 62, 240, 62, 200, 110), BLACK)
        pen.polygon((160, 338, 240, 338, 200, 290), BLACK)
    if text:
        write(image, text, (90, 145, 310, 260))
    return image


def stacked(whole, unit, decimals):
    image = ring()
    write(image, whole, (100, 120, 195, 280))
    write(image, unit, (210, 125, 285, 180))
    write(image, decimals, (210, 205, 290, 280))
    return image


def panel(*lines, ground="white", heights=(), ink=BLACK):
    heights = heights or [70] * len(lines)
    image = Image.new("RGBA", (520, sum(heights) + 40 * len(lines) + 90))
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((0, 0, 519, image.height - 1), 30, ground)
    pen.rounded_rectangle((8, 8, 511, image.height - 9), 24, outline=ink, width=12)
    top = 65
    for line, height in zip(lines, heights, strict=True):
        write(image, line, (50, top, 470, top + height), ink)
        top += height + 40
    return image


def town(*lines, heights):
    return panel(*lines, ground=YELLOW, heights=heights)


def no_stopping(upper=0, lower=0):
    """Each arrow points left (-1) or right (1), or is missing."""
    image = ring()
    pen = ImageDraw.Draw(image)
    pen.circle((200, 200), 145, BLUE)
    pen.line((90, 90, 310, 310), RED, 34)
    pen.line((90, 310, 310, 90), RED, 34)
    for way, y in ((upper, 100), (lower, 300)):
        if way:
            tip = 200 + 48 * way
            pen.line((200 - 52 * way, y, tip, y), "white", 12)
            pen.line((tip - 28 * way, y - 26, tip, y, tip - 28 * way, y + 26), "white", 12)
    return image


def seen(*stack, width=160, narrowed=1.0, tilt=0, blur=0.0):
    """A square crop around the first sign, with any others below it."""
    first = stack[0]
    side = round(1.25 * max(first.size))
    image = Image.new("RGB", (side, side), "#6f8466")
    top = (side - first.height) // 2
    for each in stack:
        face = each.resize((round(each.width * narrowed), each.height))
        image.paste(face, ((side - face.width) // 2, top), face)
        top += each.height + 4
    image = image.rotate(tilt, Image.Resampling.BICUBIC, fillcolor="#6f8466")
    image = image.resize((width, width), Image.Resampling.LANCZOS)
    return np.asarray(image.filter(ImageFilter.GaussianBlur(blur)))


def lettered(*lines, ground="white", ink=BLACK, above=None, beside=None):
    """A plate in a typeface with accents, with perhaps a symbol above or beside its words."""
    font = Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans-Bold.ttf"
    room = 280 if beside else 440
    longest = max((ImageFont.truetype(font, 100).getlength(line) for line in lines), default=1)
    size, top = min(int(100 * room / longest), 90), 40 + (190 if above else 0)
    image = Image.new("RGBA", (520, max(top + round(1.25 * size * len(lines)) + 40, 270)))
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((0, 0, 519, image.height - 1), 30, ground)
    pen.rounded_rectangle((8, 8, 511, image.height - 9), 24, outline=ink, width=10)
    middle = (top + image.height - 40) / 2
    for number, line in enumerate(lines):
        place = 480 - room / 2, middle + (number - (len(lines) - 1) / 2) * 1.25 * size
        pen.text(place, line, ink, ImageFont.truetype(font, size), anchor="mm")
    for symbol, box in ((above, (110, 40, 410, 220)), (beside, (35, 70, 185, 200))):
        if symbol:
            mask = ImageOps.contain(symbol, (box[2] - box[0], box[3] - box[1]))
            image.paste(ink, ((box[0] + box[2] - mask.width) // 2, box[1]), mask)
    return image


def bicycle():
    """A mask of a bicycle that faces left."""
    mask = Image.new("L", (300, 180))
    pen = ImageDraw.Draw(mask)
    for x in (58, 242):
        pen.circle((x, 122), 55, outline=255, width=9)
    pen.line((58, 122, 92, 18, 70, 10), 255, 9)
    pen.line((84, 44, 190, 44, 242, 122, 160, 122, 84, 44), 255, 9)
    pen.line((160, 122, 196, 22), 255, 9)
    pen.line((176, 20, 220, 20), 255, 12)
    return mask


def star():
    """A mask of a symbol that no country has on a plate."""
    mask = Image.new("L", (180, 180))
    for rotation in (0, 60):
        ImageDraw.Draw(mask).regular_polygon((90, 90, 88), 3, rotation, 255)
    return mask


def pole(sign, *plates, width=130, gap=0.03, plate_width=1.0):
    """A JPEG of a sign on a pole, with these plates below it. Sizes are in widths of the sign."""
    image = Image.new("RGB", (1600, 2000), "#9db8d9")
    ImageDraw.Draw(image).rectangle((785, 300, 815, 2000), "#777777")
    top = 200
    for face, span in ((sign, 400), *((plate, round(400 * plate_width)) for plate in plates)):
        face = face.resize((span, face.height * span // face.width), Image.Resampling.LANCZOS)
        image.paste(face, (800 - span // 2, top), face)
        top += face.height + round(400 * gap)
    file = io.BytesIO()
    image.resize((4 * width, 5 * width), Image.Resampling.LANCZOS).save(file, "JPEG", quality=90)
    return file.getvalue()
