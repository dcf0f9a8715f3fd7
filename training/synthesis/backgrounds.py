"""Pictures with no sign in them."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from app.recognition.box import Box
from app.recognition.picture import Picture
from app.recognition.preprocess import Pixels, resize
from training.datasets.dataset import Sample
from training.datasets.gtsdb import Scene
from training.synthesis import lettering
from training.synthesis.dice import Dice


class Street:
    """A decoded scene, at three scales so that any patch of it is cheap."""

    def __init__(self, scene: Scene) -> None:
        picture = Picture(scene.file.read_bytes())
        self.file, self.signs = scene.file, scene.signs
        self.bounds = picture.bounds
        self._levels = [picture.resized(scale) for scale in (1, 0.5, 0.25)]

    def patch(self, box: Box, side: int) -> Pixels:
        level = self._levels[(box.size > 1.5 * side) + (box.size > 3 * side)]
        scale = level.shape[1] / self.bounds.width
        left, top, right, bottom = box.scaled(scale, scale).corners()
        across, down = (right - left) / side, (bottom - top) / side
        source = np.array([[across, 0, left + across / 2 - 0.5], [0, down, top + down / 2 - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(level, source, (side, side), None, flags, cv2.BORDER_REPLICATE)

    def empty_box(self, dice: Dice, smallest: float) -> Box | None:
        longest = min(self.bounds.width, self.bounds.height)
        side = dice.log_uniform(min(smallest, longest), longest)
        x, y = dice.uniform(0, self.bounds.width - side), dice.uniform(0, self.bounds.height - side)
        box = Box(x, y, side, side)
        return None if any(sign.share_inside(box) > 0.1 for sign, _ in self.signs) else box


@dataclass
class Backgrounds:
    streets: list[Street] = field(default_factory=list)
    negatives: list[Sample] = field(default_factory=list)

    def any(self, dice: Dice, side: int) -> Pixels:
        kind = dice.random()
        if kind < 0.5 and self.streets:
            return self.street(dice, side)
        if kind < 0.7 and self.negatives:
            return resize(dice.choice(self.negatives).pixels, side, side)
        if kind < 0.8:
            return _sky(dice, side)
        if kind < 0.88:
            return np.full((side, side, 3), 255, np.uint8)
        return dice.choice((_blank, _clouds, _clouds, _shapes))(dice, side)

    def street(self, dice: Dice, side: int) -> Pixels:
        """The busier of two patches, since most of a scene is sky or asphalt."""
        patches: list[Pixels] = []
        for street in dice.choices(self.streets, k=8):
            if len(patches) < 2 and (box := street.empty_box(dice, side * 0.6)):
                patches.append(street.patch(box, side))
        return max(patches, key=lambda rgb: cv2.meanStdDev(rgb)[1].max(), default=_sky(dice, side))


def generated(dice: Dice, side: int) -> Pixels:
    """Blank, noise, text or abstract shapes."""
    return dice.choice((_blank, _sky, _clouds, _static, _text, _text, _shapes, _stripes))(
        dice, side
    )


def _blank(dice: Dice, side: int) -> Pixels:
    return np.full((side, side, 3), dice.choice((dice.color(), dice.gray())), np.uint8)


def _sky(dice: Dice, side: int) -> Pixels:
    ends = np.array([[dice.near((80, 135, 215), 50)], [dice.near((185, 205, 235), 35)]], np.uint8)
    return cv2.resize(ends, (side, side))


def _clouds(dice: Dice, side: int) -> Pixels:
    cloud = np.full((side, side, 3), dice.near(dice.gray(40, 220), 45), np.float32)
    for _ in range(3):
        grain = round(dice.log_uniform(2, side))
        layer = resize(dice.noise(grain, grain), side, side)
        cloud += (layer[..., :1] + layer * 0.25) * dice.uniform(5, 40)
    return cloud.clip(0, 255).astype(np.uint8)


def _static(dice: Dice, side: int) -> Pixels:
    grain = dice.choice((side, side, dice.randint(4, side)))
    return resize((dice.noise(grain, grain) * 60 + 128).clip(0, 255).astype(np.uint8), side, side)


def _text(dice: Dice, side: int) -> Pixels:
    paper, ink = dice.choice(
        (
            (dice.gray(220), dice.gray(0, 60)),
            (dice.gray(0, 60), dice.gray(200)),
            (dice.color(),) * 2,
        )
    )
    ink = dice.color() if ink == paper else ink
    page = np.full((side, side, 3), paper, np.uint8)
    height = side * dice.log_uniform(0.04, 0.7)
    lines = dice.randint(1, max(int(side / height / 1.4), 1))
    top = dice.uniform(0, side - lines * height * 1.4)
    for line in range(lines):
        text = lettering.word(dice)
        if dice.chance(0.2):  # A bare number or STOP is text, not a sign.
            text = lettering.sign_text(dice.choice(("STOP", "30", "50", "70", "80", "100")), dice)
        natural = height * text.shape[1] / text.shape[0]  # It may run off the page.
        width = natural if dice.chance(0.6) else side * dice.uniform(0.3, 0.95)
        box = Box(dice.uniform(0, side - width), top + line * height * 1.4, width, height)
        lettering.stamp(page, text, box, ink)
    return page


def _shapes(dice: Dice, side: int) -> Pixels:
    page = _blank(dice, side)
    for _ in range(dice.randint(1, 7)):
        start, end = ((dice.randrange(side), dice.randrange(side)) for _ in range(2))
        kind = dice.randrange(3)
        if kind == 0:
            cv2.circle(page, start, dice.randint(2, side // 2), dice.color(), -1, cv2.LINE_AA)
        elif kind == 1:
            cv2.rectangle(page, start, end, dice.color(), dice.choice((-1, 1, 3)))
        else:
            cv2.line(page, start, end, dice.color(), dice.randint(1, 5), cv2.LINE_AA)
    return page


def _stripes(dice: Dice, side: int) -> Pixels:
    rows, columns = np.indices((side, side))
    period = dice.log_uniform(2, side / 2)
    bands = columns * dice.choice((0, 1, dice.spread(1))) // period
    bands += rows * dice.choice((0, 1, 1)) // period
    return np.where(bands[..., None] % 2, dice.color(), dice.color()).astype(np.uint8)
