"""Draw hard negatives: objects that a detector or classifier easily mistakes for a traffic sign.

Each public function draws one random object with OpenCV, and returns it as an RGBA image. Training
calls these objects decoys, and labels them as no sign.
"""

import string

import cv2
import numpy as np

from signsight.primitives.arrays import Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Color, Rng

# RGB colours of the red, amber and green lamps, from top to bottom, of the traffic lights that are
# drawn as hard negatives.
_LAMP_COLORS = ((255, 50, 40), (255, 175, 30), (40, 235, 170))
# RGB colours of the shop signs that are drawn as hard negatives, chosen to differ from those of
# real direction boards.
_SHOP_COLORS = (25, 25, 25), (190, 30, 40), (120, 40, 140), (230, 90, 160), (130, 200, 60)
# Ranges of the Gaussian blur's sigma, in pixels, for an overexposed signal lamp that is drawn as a
# hard negative: first for the lamp's core, then for its halo.
_LAMP_BLUR_SIGMA_RANGES = (0.8, 5), (5, 14)
# Side, in pixels, of the square canvas on which most synthetic hard negatives (sign-like objects
# such as wheels, clocks and lamps) are drawn.
_CANVAS_SIDE = 96


def traffic_light(rng: Rng) -> Pixels:
    """Draw a traffic light with one to three lamps, of which one is lit."""
    count, pitch = rng.choice((1, 1, 2, 3, 3, 3)), 40
    rim = rng.choice((0, 0, rng.randint(4, 14)))
    housing = rng.jittered(rng.choice((rng.gray(5, 60), rng.gray(5, 130), (30, 60, 45))), 8)
    rgba = np.full((count * pitch + 2 * rim, pitch + 2 * rim, 4), (*housing, 255), np.uint8)
    if rim:  # Some traffic lights have a backboard with a white edge.
        corner = rgba.shape[1] - 1, rgba.shape[0] - 1
        cv2.rectangle(rgba, (0, 0), corner, (*rng.gray(170), 255), rng.randint(3, 8))
    lit, radius = rng.randrange(count), rng.randint(12, 18)
    for number in range(count):
        centre = rim + pitch // 2, rim + pitch * number + pitch // 2
        cv2.circle(rgba, centre, radius + 2, (*rng.gray(0, 25), 255), 2, cv2.LINE_AA)
        cv2.circle(rgba, centre, radius, (*rng.jittered(housing, 20), 255), cv2.FILLED, cv2.LINE_AA)
        if number == lit:
            color = rng.jittered(
                _LAMP_COLORS[number] if count == 3 else rng.choice(_LAMP_COLORS), 30
            )
            _light_lamp(rgba, centre, radius, color, rng)
    return as_pixels(cv2.GaussianBlur(rgba, (5, 5), rng.uniform(0.3, 1.6)))


def sign_back(design: Pixels, rng: Rng) -> Pixels:
    """Draw a sign's bare metal back, with pole and clamps, in the shape of the RGBA `design`."""
    height, width = design.shape[:2]
    metal = rng.jittered(rng.gray(45, 200), 10)
    back = np.full((height, width, 3), metal, np.uint8)
    if rng.chance(0.4):  # Some signs have a folded edge.
        outlines, _ = cv2.findContours(design[..., 3].copy(), cv2.RETR_EXTERNAL, 1)
        cv2.drawContours(back, outlines, -1, rng.jittered(metal, 45), rng.randint(3, 9))
    # No clamp is drawn across the middle, where it would look like a no-entry sign in grayscale.
    for row in rng.choice(((), (0.3, 0.7), (0.2, 0.8))):
        clamp = Box.around(width / 2, height * row, width * rng.uniform(0.3, 0.8), height * 0.05)
        cv2.rectangle(back, clamp.corners()[:2], clamp.corners()[2:], rng.gray(30, 190), cv2.FILLED)
    if rng.chance(0.85):
        x = round(width * rng.gauss(0.5, 0.04))
        cv2.line(back, (x, 0), (x, height), rng.gray(40, 210), rng.randint(7, 15))
    return np.dstack([back, design[..., 3]])


def speed_sticker(rng: Rng) -> Pixels:
    """Draw the maximum-speed sticker from the back of a lorry: a number in a black ring."""
    rgba = np.zeros((_CANVAS_SIDE, _CANVAS_SIDE, 4), np.uint8)
    centre, ring = (_CANVAS_SIDE // 2,) * 2, rng.randint(2, 8)
    cv2.circle(rgba, centre, _CANVAS_SIDE // 2 - 1, (*rng.gray(215), 255), cv2.FILLED, cv2.LINE_AA)
    radius = _CANVAS_SIDE // 2 - ring // 2 - rng.randint(1, 4)
    cv2.circle(rgba, centre, radius, (*rng.gray(0, 50), 255), ring, cv2.LINE_AA)
    number = rng.choice(("25", "30", "40", "50", "60", "60", "70", "80", "80", "90", "100", "100"))
    width = _CANVAS_SIDE * (rng.uniform(0.5, 0.68) + 0.08 * (len(number) - 2))
    box = Box.around(*centre, width, _CANVAS_SIDE * rng.uniform(0.36, 0.58))
    lettering.stamp(rgba, lettering.sign_text(number, rng), box, rng.gray(0, 40))
    return rgba


def yellow_diamond(rng: Rng) -> Pixels:
    """Draw an American or Australian warning sign, which resembles Europe's priority-road sign."""
    rgba = np.zeros((128, 128, 4), np.uint8)
    corners = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])
    cv2.fillConvexPoly(rgba, corners * 63 + 64, (*rng.jittered((240, 190, 25), 25), 255))
    cv2.polylines(rgba, [corners * 58 + 64], True, (0, 0, 0, 255), 2, cv2.LINE_AA)
    box = Box.around(64, 64, rng.uniform(40, 66), rng.uniform(30, 60))
    lettering.stamp(rgba, rng.choice((lettering.symbol, lettering.word))(rng), box, (0, 0, 0))
    return rgba


def red_notice(rng: Rng) -> Pixels:
    """Draw a red board with a short white word, such as "SOS", which resembles a stop sign."""
    height = rng.randint(60, 128)
    rgba = np.full((height, 128, 4), (*rng.jittered((205, 30, 35), 25), 255), np.uint8)
    cv2.rectangle(rgba, (0, 0), (127, height - 1), (255, 255, 255, 255), rng.randint(1, 8))
    letters = "".join(rng.choices("SSSOOPT" + string.ascii_uppercase, k=rng.choice((3, 3, 5, 6))))
    box = Box.around(
        64, height * rng.uniform(0.35, 0.65), rng.uniform(80, 110), rng.uniform(25, 45)
    )
    lettering.stamp(rgba, lettering.sign_text(letters, rng), box, (255, 255, 255))
    return rgba


def glowing_lamp(rng: Rng) -> Pixels:
    """Draw an overexposed signal lamp: a white disc or arrow in a coloured halo.

    In grayscale, the halo resembles the ring of a prohibitory sign.
    """
    rows, columns = np.indices((_CANVAS_SIDE, _CANVAS_SIDE), np.float32) / (_CANVAS_SIDE / 2) - 1
    radius = np.hypot(rows, columns)
    light = (radius < rng.uniform(0.4, 0.85)).astype(np.uint8) * np.uint8(255)
    if rng.chance(0.7):
        shape = np.zeros((_CANVAS_SIDE, _CANVAS_SIDE, 3), np.uint8)
        box = Box.around(
            _CANVAS_SIDE / 2, _CANVAS_SIDE / 2, *(_CANVAS_SIDE * rng.uniform(0.45, 0.75),) * 2
        )
        glyph = lettering.sign_text(rng.choice("←↑→⬅⬆➡↰↱"), rng, font="DejaVuSans-Bold")
        arrow = glyph if rng.chance(0.4) else _pointed_arrow(rng)
        lettering.stamp(shape, arrow, box, (255, 255, 255))
        light = light - np.minimum(light, shape[..., 0]) if rng.chance(0.4) else shape[..., 0]
    if rng.chance(0.25):  # Dark grid lines imitate the gaps between LEDs.
        light[:: rng.randint(4, 8)] = light[:, :: rng.randint(4, 8)] = 0
    core, halo = (
        cv2.GaussianBlur(light, (0, 0), rng.uniform(*blur)) for blur in _LAMP_BLUR_SIGMA_RANGES
    )
    glow = (core + halo * rng.uniform(0, 0.7))[..., None] / 255
    color = np.maximum(rng.jittered(rng.choice(_LAMP_COLORS), 30), 25)
    rgb = glow * color * rng.log_uniform(1, 12) + rng.jittered(rng.gray(0, 60), 8)
    if rng.chance(0.4):  # The lamp's visor reflects a thin ring of light.
        rgb[abs(radius - 0.92) < rng.uniform(0.02, 0.08)] += color * rng.uniform(0.1, 0.6)
    alpha = (radius < 1) | rng.chance(0.5)
    return np.dstack([rgb.clip(0, 255), alpha * 255]).astype(np.uint8)


def _pointed_arrow(rng: Rng) -> Pixels:
    """Draw the mask of an arrow with a solid head, pointing left, up or right."""
    neck, shaft = rng.uniform(0.3, 0.6), rng.uniform(0.1, 0.25)
    half = np.array([(0, 0), (neck, 0.5), (neck, shaft), (1, shaft)])
    outline = np.concatenate([half, half[::-1] * (1, -1)]) + np.array([0, 0.5])
    mask = cv2.fillPoly(
        np.zeros((_CANVAS_SIDE, _CANVAS_SIDE), np.uint8),
        [(outline * _CANVAS_SIDE).astype("i4")],
        (255,),
    )
    return np.ascontiguousarray(np.rot90(mask, rng.choice((0, 0, 2, 2, 3))))


def number_plate(rng: Rng) -> Pixels:
    """Draw a licence plate with some bodywork round it, which tells it from a street-name sign."""
    rgba = np.full((44, 128, 4), (*rng.choice((rng.gray(), rng.color())), 255), np.uint8)
    rgba[: rng.randint(0, 9), :, :3] = rng.gray(0, 90)
    paper = rng.jittered((240, 200, 30), 15) if rng.chance(0.15) else rng.gray(190)
    cv2.rectangle(rgba, (10, 10), (118, 34), (*paper, 255), cv2.FILLED)
    cv2.rectangle(rgba, (10, 10), (19, 34), (*rng.jittered((20, 60, 170), 20), 255), cv2.FILLED)
    cv2.rectangle(rgba, (10, 10), (118, 34), (*rng.gray(0, 50), 255), rng.randint(1, 3))
    lettering.stamp(rgba, lettering.registration(rng), Box(23, 14, 91, 17), rng.gray(0, 40))
    return rgba


def wheel(rng: Rng) -> Pixels:
    """Draw a car wheel with a dark tyre, a metal rim and 5 to 12 spokes."""
    rgba = np.zeros((_CANVAS_SIDE, _CANVAS_SIDE, 4), np.uint8)
    centre, rim = np.array([_CANVAS_SIDE // 2] * 2), rng.randint(26, 40)
    metal, shadow = (*rng.jittered(rng.gray(110), 8), 255), (*rng.gray(5, 60), 255)
    cv2.circle(rgba, centre.tolist(), _CANVAS_SIDE // 2 - 1, shadow, cv2.FILLED, cv2.LINE_AA)
    cv2.circle(rgba, centre.tolist(), rim, metal, rng.choice((cv2.FILLED, 3, 5)), cv2.LINE_AA)
    thickness, hole = rng.randint(3, 9), rng.randint(2, 6)
    for angle in np.linspace(0, 2 * np.pi, rng.randint(5, 12), endpoint=False) + rng.random():
        spoke = np.array([np.cos(angle), np.sin(angle)]) * rim
        cv2.line(rgba, centre.tolist(), (centre + spoke).astype(int).tolist(), metal, thickness)
        cv2.circle(rgba, (centre + 0.7 * spoke).astype(int).tolist(), hole, shadow, cv2.FILLED)
    cv2.circle(rgba, centre.tolist(), rng.randint(4, 12), rng.choice((metal, shadow)), cv2.FILLED)
    return rgba


def clock(rng: Rng) -> Pixels:
    """Draw a round clock with a rim, twelve hour marks and two hands."""
    rgba = np.zeros((_CANVAS_SIDE, _CANVAS_SIDE, 4), np.uint8)
    centre = np.array([_CANVAS_SIDE // 2] * 2)
    rim, ink = rng.choice((rng.gray(), rng.jittered((150, 110, 60), 50))), (*rng.gray(0, 70), 255)
    cv2.circle(rgba, centre.tolist(), 47, (*rim, 255), cv2.FILLED, cv2.LINE_AA)
    face = (*rng.jittered(rng.gray(170), 15), 255)
    cv2.circle(rgba, centre.tolist(), rng.randint(37, 44), face, cv2.FILLED, cv2.LINE_AA)
    marks = [(hour * np.pi / 6, 27, 35) for hour in range(12)]
    thickness = rng.randint(1, 4)
    for angle, *reach in [*marks, (rng.uniform(0, 7), -4, 22), (rng.uniform(0, 7), -4, 32)]:
        ends = centre + np.outer(reach, (np.cos(angle), np.sin(angle)))
        cv2.polylines(rgba, [ends.astype("i4")], False, ink, thickness, cv2.LINE_AA)
    return rgba


def window(rng: Rng) -> Pixels:
    """Draw a framed rectangle without text, such as a window, a screen or a painting."""
    width, height = rng.randint(45, _CANVAS_SIDE), rng.randint(45, _CANVAS_SIDE)
    glass = rng.smooth_noise(rng.randint(2, 9), width, height) * rng.uniform(3, 25)
    glass = glass + glass[..., :1] + rng.jittered(rng.gray(10, 220), 35)
    rgba = np.dstack([glass.clip(0, 255), np.full((height, width), 255)]).astype(np.uint8)
    frame, bar = (*rng.jittered(rng.gray(), 15), 255), rng.randint(1, 4)
    cv2.rectangle(rgba, (0, 0), (width - 1, height - 1), frame, rng.randint(3, 14))
    for x in np.linspace(0, width, rng.choice((2, 2, 3, 4)), dtype=int).tolist():
        cv2.line(rgba, (x, 0), (x, height), frame, bar)
    for y in np.linspace(0, height, rng.choice((2, 2, 3, 4)), dtype=int).tolist():
        cv2.line(rgba, (0, y), (width, y), frame, bar)
    return rgba


def advertisement(rng: Rng) -> Pixels:
    """Draw a shop sign with words or a logo, in colours that no direction board has."""
    height, paper = rng.randint(30, _CANVAS_SIDE), rng.jittered(rng.choice(_SHOP_COLORS), 25)
    ink = rng.choice((rng.gray(200), rng.color()))
    if rng.chance(0.3):
        paper, ink = rng.gray(190), rng.jittered(rng.choice(_SHOP_COLORS[1:]), 25)
    rgba, lines = np.full((height, _CANVAS_SIDE, 4), (*paper, 255), np.uint8), rng.randint(1, 3)
    for line in range(lines):
        text = (lettering.symbol if rng.chance(0.25) else lettering.word)(rng)
        tall = height / lines * rng.uniform(0.35, 0.8)
        wide = min(tall * text.shape[1] / text.shape[0], 0.9 * _CANVAS_SIDE)
        lettering.stamp(rgba, text, Box.around(48, height * (line + 0.5) / lines, wide, tall), ink)
    return rgba


def painted_words(rng: Rng) -> Pixels:
    """Draw words on no board, as on a bus, a wall or a shirt. They resemble a street's name."""
    mask = lettering.word(rng)
    height = min(max(round(_CANVAS_SIDE * len(mask) / mask.shape[1]), 12), 40)
    ink = rng.choice((rng.gray(0, 50), rng.gray(200), rng.color()))
    rgba = np.full((height, _CANVAS_SIDE, 4), (*ink, 0), np.uint8)
    rgba[..., 3] = resize(mask, _CANVAS_SIDE, height)
    rgba[height // 2, [0, -1], 3] = 255  # Thin letters might leave no opaque pixel.
    return rgba


def manhole_cover(rng: Rng) -> Pixels:
    """Draw a manhole cover on asphalt, foreshortened as a driver sees it."""
    asphalt = rng.jittered(rng.gray(60, 170), 8)
    rgb = np.full((_CANVAS_SIDE, _CANVAS_SIDE, 3), asphalt, np.uint8)
    for radius in sorted([42, *rng.sample(range(12, 42), rng.randint(1, 3))], reverse=True):
        iron = rng.jittered(rng.gray(30, 190), 12)
        cv2.circle(rgb, (_CANVAS_SIDE // 2,) * 2, radius, iron, cv2.FILLED, cv2.LINE_AA)
    rough = (rgb + rng.noise(_CANVAS_SIDE, _CANVAS_SIDE)[..., :1] * rng.uniform(4, 25)).clip(0, 255)
    rgba = np.dstack([rough, np.full((_CANVAS_SIDE, _CANVAS_SIDE), 255)]).astype(np.uint8)
    return resize(rgba, _CANVAS_SIDE, round(_CANVAS_SIDE * rng.uniform(0.25, 0.9)))


def _light_lamp(rgba: Pixels, centre: tuple[int, int], radius: int, color: Color, rng: Rng) -> None:
    """Paint a lit traffic-light lamp onto `rgba`, as a coloured arrow or disc."""
    if rng.chance(0.25):
        symbol = lettering.sign_text(rng.choice("←↑→"), rng, font="DejaVuSans-Bold")
        return lettering.stamp(rgba, symbol, Box.around(*centre, *(radius * 1.5,) * 2), color)
    cv2.circle(rgba, centre, radius, (*color, 255), cv2.FILLED, cv2.LINE_AA)
    if rng.chance(0.6):  # Overexposure whitens the lamp's centre and leaves a coloured ring.
        core = round(radius * rng.uniform(0.3, 0.85))
        cv2.circle(rgba, centre, core, (*rng.jittered((250, 250, 235), 25), 255), -1, cv2.LINE_AA)
