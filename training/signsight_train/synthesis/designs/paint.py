"""Paint a sign's disc and bar, or change its finish: other paints, an LED display, or tape.

The functions take and return RGBA images whose longer side is about `SIDE` pixels.
"""

import cv2
import numpy as np

from signsight.primitives.arrays import Pixels
from signsight_train.synthesis.rng import Color, Rng

# Longer side, in pixels, to which official sign drawings are scaled before augmentation redraws and
# recolours them.
SIDE = 128
# RGB white, for the faces and symbols of synthetic signs.
WHITE = (255, 255, 255)
# RGB black, for the symbols, text and borders of synthetic signs.
BLACK = (0, 0, 0)
# RGB colour of the red ring and bar on synthetic training signs, before colour jitter.
RED = (205, 25, 35)

# RGB colours (red, orange, black) of the tape that is drawn across a synthetic sign to cancel it,
# as at road works, which makes it a negative. Red and black are listed twice to be likelier.
_TAPE_COLORS = (235, 60, 30), (235, 60, 30), (245, 120, 20), (25, 25, 25), (25, 25, 25)


def blank_disc(face: Color, rim: Color, rim_width: float) -> Pixels:
    """Draw a round sign without a symbol as RGBA, with a rim of `rim_width` pixels."""
    radius = np.hypot(*(np.indices((SIDE, SIDE)) - (SIDE - 1) / 2))[..., None]
    rgb = np.where(radius < SIDE / 2 - rim_width, face, rim)
    return np.dstack([rgb, 255 * (radius < SIDE / 2)]).astype(np.uint8)


def strike(
    rgba: Pixels, color: Color, width: float, rng: Rng, stripes: int = 1, rises: bool = True
) -> None:
    """Paint a diagonal band of `width` pixels through a sign's centre, in place.

    The band is solid, or made of several `stripes`. If it `rises`, it ends at the top right.
    """
    y, x = np.indices((SIDE, SIDE)) - (SIDE - 1) / 2
    angle = np.radians(rng.uniform(30, 48))  # This is the band's angle from the vertical.
    across = (x if rises else -x) * np.cos(angle) + y * np.sin(angle)
    position = (across / width + 0.5) * (2 * stripes - 1)  # Stripes and gaps are 1 wide here.
    rgba[(abs(across) < width / 2) & (position % 2 < 1), :3] = color


def repainted(rgba: Pixels, rng: Rng) -> Pixels:
    """Jitter a sign's saturated colours in place, and sometimes trim off its outer white edge."""
    rgb = rgba[..., :3].astype(np.float32)
    red, green, blue = cv2.split(rgb)
    chroma = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)
    shift = rng.uniform(-30, 55) + np.array([rng.spread(30) for _ in range(3)], np.float32)
    if rng.chance(0.07):  # Some signs are bleached by the sun.
        shift += rng.uniform(50, 170)
    rgba[..., :3] = (rgb + np.minimum(chroma / 110, 1)[..., None] * shift).clip(0, 255)
    # Only signs that are about as wide as high are trimmed. A narrow sign has no edge to spare.
    if rng.chance(0.35) and min(rgba.shape[:2]) > SIDE * 0.8:
        rgba[..., 3] = cv2.erode(
            rgba[..., 3], _round_kernel(rng.choice((5, 7, 9))), borderValue=(0,)
        )
    return rgba


def as_led_display(rgba: Pixels, rng: Rng) -> Pixels:
    """Render a red-rimmed sign as an LED display: a red rim and a bright symbol on a dark face."""
    red, green, blue = cv2.split(rgba[..., :3].astype(np.float32))
    is_rim = (
        cv2.erode((red > blue + 45).astype(np.uint8), _round_kernel(rng.choice((1, 3, 5, 9)))) > 0
    )
    is_symbol = (np.maximum(red, np.maximum(green, blue)) < 110) & (rgba[..., 3] > 250)
    is_symbol &= cv2.erode(rgba[..., 3], _round_kernel(15), borderValue=(0,)) > 0
    # Bright LEDs bloom, which makes the symbol's strokes look thicker.
    is_symbol = cv2.dilate(is_symbol.astype(np.uint8), _round_kernel(rng.randint(1, 4))) > 0
    lamps = np.zeros((*red.shape, 3), np.uint8)
    lamps[is_rim] = rng.jittered((235, 55, 45), 35)
    lamps[is_symbol] = rng.jittered(rng.choice(((240, 240, 240), (255, 225, 150))), 20)
    if rng.chance(0.6):
        pitch = rng.randint(3, 6)
        lamps[::pitch] = lamps[:, ::pitch] = 0
    glow = cv2.GaussianBlur(lamps, (7, 7), rng.uniform(0.5, 1.8))
    lit = cv2.convertScaleAbs(glow, None, rng.uniform(1, 1.6), rng.uniform(5, 35))
    return np.dstack([lit, rgba[..., 3]])


def taped_over(rgba: Pixels, rng: Rng, strips: int = 2) -> Pixels:
    """Cancel a sign in place, as at road works: with one diagonal strip of tape, or two crossed."""
    size = np.array(rgba.shape[1::-1])
    color, reach = rng.jittered(rng.choice(_TAPE_COLORS), 20), rng.uniform(0.3, 0.48)
    # A single strip is never thin, or a branch in front of a valid sign would pass for tape.
    thickness, lean = rng.randint(6 if strips == 2 else 10, 18), rng.spread(0.25)
    for angle in rng.sample((np.pi / 4 + lean, -np.pi / 4 + lean + rng.spread(0.2)), strips):
        arm = np.array([np.cos(angle), np.sin(angle)]) * reach * 2**0.5
        ends = ((np.array([-arm, arm]) + 0.5 + rng.spread(0.04)) * size).astype("i4")
        cv2.polylines(rgba, [ends], False, (*color, 255), thickness, cv2.LINE_AA)
        if rng.chance(0.25):  # A black stripe runs along some tapes.
            cv2.polylines(rgba, [ends], False, (*BLACK, 255), thickness // 3, cv2.LINE_AA)
    return rgba


def on_yellow(rgba: Pixels, rng: Rng) -> Pixels:
    """Tint an RGB or RGBA sign so that white turns yellow, as in Finland, Poland or road works."""
    tint = np.array([1, rng.uniform(0.7, 0.9), rng.uniform(0, 0.3), 1], np.float32)
    return (rgba * tint[: rgba.shape[2]]).astype(np.uint8)


def _round_kernel(diameter: int) -> cv2.typing.MatLike:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))
