"""Images without a sign, which serve as backgrounds for drawn signs and as negatives.

They are patches of street scenes that avoid the labelled signs, photos of other things, or
procedural images such as sky, walls, noise, text and stripes.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels, as_pixels, resample, resize
from signsight.primitives.box import Box
from signsight_train.datasets.dataset import Sample
from signsight_train.datasets.scenes import NON_SIGN_KINDS, Scene
from signsight_train.synthesis import lettering
from signsight_train.synthesis.geometry import rescaled
from signsight_train.synthesis.rng import Rng

# A random patch of a street scene serves as a sign-free training background only if it contains at
# most this fraction of any labelled sign's area.
_MAX_SIGN_OVERLAP = 0.1


class Street:
    """A decoded scene and its signs' boxes, with an image pyramid that makes cropping cheap."""

    def __init__(self, scene: Scene, pixels: Pixels | None = None) -> None:
        """Decode the scene's file, unless `pixels` gives the RGB image to use in its place."""
        pixels = Picture(scene.file.read_bytes()).resized(1) if pixels is None else pixels
        self.scene, self.pixels = scene, pixels
        self.signs = [box for box, _ in scene.signs]
        self.signs += [box for box, kind in scene.others if kind not in NON_SIGN_KINDS]
        self.bounds = Box(0, 0, pixels.shape[1], pixels.shape[0])
        self._levels = [pixels, rescaled(pixels, 0.5), rescaled(pixels, 0.25)]

    def patch(self, box: Box, side: int) -> Pixels:
        """Resample `box` to a square of `side` pixels, from the pyramid level that suits it."""
        level = self._levels[(box.size > 1.5 * side) + (box.size > 3 * side)]
        scale = level.shape[1] / self.bounds.width
        return resample(level, box.scaled(scale, scale).rounded(), side)

    def overview(self, rng: Rng, width: int) -> Pixels:
        """Return a large random part of the scene, `width` pixels wide, in any aspect ratio."""
        bounds, aspect = self.bounds, rng.log_uniform(0.6, 3.4)
        span = min(bounds.width, bounds.height * aspect) * rng.uniform(0.7, 1)
        x, y = rng.uniform(0, bounds.width - span), rng.uniform(0, bounds.height - span / aspect)
        square = self.patch(Box(x, y, span, span / aspect), width)
        return resize(square, width, round(width / aspect))

    def empty_box(self, rng: Rng, smallest: float) -> Box | None:
        """Choose a random square of at least `smallest` pixels, or None if it covers a sign."""
        longest = min(self.bounds.width, self.bounds.height)
        side = rng.log_uniform(min(smallest, longest), longest)
        x, y = rng.uniform(0, self.bounds.width - side), rng.uniform(0, self.bounds.height - side)
        box = Box(x, y, side, side)
        has_sign = any(sign.share_inside(box) > _MAX_SIGN_OVERLAP for sign in self.signs)
        return None if has_sign else box


@dataclass
class Backgrounds:
    """Samples backgrounds from street scenes, photos without signs, and procedural images."""

    streets: list[Street] = field(default_factory=list)
    negatives: list[Sample] = field(default_factory=list)

    def any(self, rng: Rng, side: int) -> Pixels:
        """Return a square RGB background of `side` pixels, from a randomly chosen source."""
        kind = rng.random()
        if kind < 0.5 and self.streets:
            return self.street(rng, side)
        if kind < 0.7 and self.negatives:
            return resize(rng.choice(self.negatives).pixels, side, side)
        if kind < 0.77:
            return _sky(rng, side)
        if kind < 0.83:
            return _white(side)
        if kind < 0.92:
            return _wall(rng, side)
        return rng.choice((_blank, _clouds, _clouds, _shapes))(rng, side)

    def street(self, rng: Rng, side: int) -> Pixels:
        """Return a square street patch that holds no sign, or a drawn sky if none is found.

        Of two random patches, the one with more contrast wins, because most of a scene is plain sky
        or asphalt.
        """
        patches: list[Pixels] = []
        for street in rng.choices(self.streets, k=8):
            if len(patches) < 2 and (box := street.empty_box(rng, side * 0.6)):
                patches.append(street.patch(box, side))
        return max(patches or [_sky(rng, side)], key=lambda rgb: cv2.meanStdDev(rgb)[1].max())


def procedural_image(rng: Rng, side: int) -> Pixels:
    """Draw a random square image without a sign, such as sky, noise, text or abstract shapes."""
    kinds = _blank, _sky, _clouds, _white_noise, _text, _text, _shapes, _stripes, _lattice, _cumulus
    return rng.choice(kinds)(rng, side)


def _blank(rng: Rng, side: int) -> Pixels:
    """Draw a square of one random colour."""
    return np.full((side, side, 3), rng.choice((rng.color(), rng.gray())), np.uint8)


def _sky(rng: Rng, side: int) -> Pixels:
    """Draw a clear sky: a vertical gradient from blue down to pale blue."""
    ends = np.array(
        [[rng.jittered((80, 135, 215), 50)], [rng.jittered((185, 205, 235), 35)]], np.uint8
    )
    return as_pixels(cv2.resize(ends, (side, side)))


def _clouds(rng: Rng, side: int) -> Pixels:
    """Draw a cloudy texture: three layers of smooth noise over a grayish colour."""
    cloud = np.full((side, side, 3), rng.jittered(rng.gray(40, 220), 45), np.float32)
    for _ in range(3):
        grain = round(rng.log_uniform(2, side))
        layer = rng.smooth_noise(grain, side, side)
        cloud += (layer[..., :1] + layer * 0.25) * rng.uniform(5, 40)
    return cloud.clip(0, 255).astype(np.uint8)


def _cumulus(rng: Rng, side: int) -> Pixels:
    """Draw a sky with small, sharp-edged white clouds, which can resemble supplementary plates."""
    density = rng.smooth_noise(rng.randint(3, 7), side, side)[..., 0]
    density += rng.smooth_noise(rng.randint(8, 20), side, side)[..., 0] * 0.25
    cover = ((density - rng.uniform(0.3, 1.1)) * rng.uniform(150, 900)).clip(0, 255)
    sky = _sky(rng, side)
    lettering.stamp(sky, cover.astype(np.uint8), Box(0, 0, side, side), rng.gray(215))
    return sky


def _lattice(rng: Rng, side: int) -> Pixels:
    """Draw a pylon or a crane against the sky. Its struts form sign-like triangles and crosses."""
    sky = rng.choice((_sky, _cumulus))(rng, side) if rng.chance(0.6) else _white(side)
    middle, rungs = side * rng.uniform(0.3, 0.7), rng.randint(3, 9)
    reach = np.linspace(rng.uniform(0, 0.1), rng.uniform(0.08, 0.35), rungs) * side
    rows = np.linspace(rng.uniform(-0.2, 0.3), 1.1, rungs) * side
    zigzag, steel = (-1) ** np.arange(rungs), rng.jittered(rng.gray(20, 150), 12)
    struts = [np.stack([middle + reach * way, rows], 1) for way in (1, -1, zigzag, -zigzag)]
    arm = side * rng.uniform(0.15, 0.45)
    struts.append(np.add([(-arm, 0), (0, -arm / 3), (arm, 0), (-arm, 0)], (middle, rows[1])))
    lines = [each.astype("i4") for each in struts]
    return as_pixels(cv2.polylines(sky, lines, False, steel, rng.choice((1, 1, 2)), cv2.LINE_AA))


def _wall(rng: Rng, side: int) -> Pixels:
    """Draw a wall of red bricks or of pale stones, in staggered rows with mortar between them."""
    height = rng.log_uniform(3, side / 3)
    y, x = np.indices((side, side), np.float32) / height
    y += x * rng.spread(0.25)  # The rows slope, as when the wall is seen at an angle.
    x = (x + y // 1 * rng.uniform(0.8, 1.6)) / rng.uniform(1.8, 3.2)
    shades = rng.noise(16, 16)[y.astype(int) % 16, x.astype(int) % 16, :1] * rng.uniform(4, 22)
    bricks = shades + rng.jittered(rng.choice(((150, 65, 50), (170, 95, 70), (185, 175, 155))), 25)
    bricks[(y % 1 < 0.18) | (x % 1 < 0.07)] = rng.gray(70, 220)
    return np.asarray((bricks + rng.noise(side, side) * 5).clip(0, 255), np.uint8)


def _white(side: int) -> Pixels:
    return np.full((side, side, 3), 255, np.uint8)


def _white_noise(rng: Rng, side: int) -> Pixels:
    """Draw coloured Gaussian noise, sometimes enlarged to a coarser grain."""
    grain = rng.choice((side, side, rng.randint(4, side)))
    return resize((rng.noise(grain, grain) * 60 + 128).clip(0, 255).astype(np.uint8), side, side)


def _text(rng: Rng, side: int) -> Pixels:
    """Draw lines of random words on a plain background."""
    paper, ink = rng.choice(
        (
            (rng.gray(220), rng.gray(0, 60)),
            (rng.gray(0, 60), rng.gray(200)),
            (rng.color(),) * 2,
        )
    )
    ink = rng.color() if ink == paper else ink
    page = np.full((side, side, 3), paper, np.uint8)
    height = side * rng.log_uniform(0.04, 0.7)
    lines = rng.randint(1, max(int(side / height / 1.4), 1))
    top = rng.uniform(0, side - lines * height * 1.4)
    for line in range(lines):
        text = lettering.word(rng)
        # A number or "STOP" without a sign round it must not count as a sign.
        if rng.chance(0.2):
            text = lettering.sign_text(rng.choice(("STOP", "30", "50", "70", "80", "100")), rng)
        # At its natural width, the text may run off the page.
        natural = height * text.shape[1] / text.shape[0]
        width = natural if rng.chance(0.6) else side * rng.uniform(0.3, 0.95)
        box = Box(rng.uniform(0, side - width), top + line * height * 1.4, width, height)
        lettering.stamp(page, text, box, ink)
    return page


def _shapes(rng: Rng, side: int) -> Pixels:
    """Draw up to seven random discs, rectangles and lines on a plain background."""
    page = _blank(rng, side)
    for _ in range(rng.randint(1, 7)):
        start, end = ((rng.randrange(side), rng.randrange(side)) for _ in range(2))
        kind = rng.randrange(3)
        if kind == 0:
            cv2.circle(page, start, rng.randint(2, side // 2), rng.color(), -1, cv2.LINE_AA)
        elif kind == 1:
            cv2.rectangle(page, start, end, rng.color(), rng.choice((-1, 1, 3)))
        else:
            cv2.line(page, start, end, rng.color(), rng.randint(1, 5), cv2.LINE_AA)
    return page


def _stripes(rng: Rng, side: int) -> Pixels:
    """Draw stripes or a checkerboard in two random colours."""
    rows, columns = np.indices((side, side))
    period = rng.log_uniform(2, side / 2)
    bands = columns * rng.choice((0, 1, rng.spread(1))) // period
    bands += rows * rng.choice((0, 1, 1)) // period
    return np.where(bands[..., None] % 2, rng.color(), rng.color()).astype(np.uint8)
