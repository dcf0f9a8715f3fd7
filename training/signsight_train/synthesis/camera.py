"""Photometric augmentation: random lighting, blur, noise, compression and loss of resolution.

The functions imitate a scene's light and a camera's lens and sensor. They work on RGB arrays of
uint8 and move nothing, so bounding boxes keep their relative position.
"""

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight_train.synthesis.rng import Rng

# The 256 levels of an 8-bit channel, scaled to 0..1: the input column of a tone curve's look-up
# table.
_UNIT_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
# RGB gains by which night-time augmentation tints a training image, one triple for each kind of
# street light: sodium lamps, warm white lamps and LEDs.
_LAMP_COLORS = (1, 0.62, 0.22), (1, 0.85, 0.55), (0.85, 0.95, 1)


def photograph(rgb: Pixels, rng: Rng, harshness: float) -> Pixels:
    """Apply a random mix of shadow, glare, blur, exposure change, noise and JPEG compression.

    Args:
        rgb: The image to augment.
        rng: The source of the random choices.
        harshness: From 0 to 1. It scales the probability of blur, noise and compression. A clean
            drawing needs about 1, and a photo less, because it has such flaws already.
    """
    if rng.chance(0.45):
        rgb = _with_uneven_light(rgb, rng)
    if rng.chance(0.12):
        rgb = _with_mixed_channels(rgb, rng)
    if rng.chance(0.12):
        rgb = _with_glare(rgb, rng)
    if rng.chance(0.25 * harshness):
        rgb = _with_motion_blur(rgb, rng)
    if rng.chance(0.4 * harshness):
        rgb = as_pixels(cv2.GaussianBlur(rgb, (5, 5), rng.uniform(0.4, 1.3)))
    if rng.chance(0.8):
        rgb = _with_random_exposure(rgb, rng)
    if rng.chance(0.5 * harshness):
        grain = rng.noise(*rgb.shape[:2]) * (rng.uniform(0.01, 0.05) * int(rgb.max()))
        rgb = as_pixels(cv2.add(rgb, grain, dtype=cv2.CV_8U))
    if rng.chance(0.15 * harshness):
        _, jpeg = cv2.imencode(".jpg", rgb, (cv2.IMWRITE_JPEG_QUALITY, rng.randint(30, 85)))
        rgb = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return rgb


def at_low_resolution(rgb: Pixels, side: int, rng: Rng) -> Pixels:
    """Shrink an image to `side` x `side` pixels, as a video camera records a distant sign.

    Lens blur, demosaicing artefacts and in-camera sharpening are each added at random.
    """
    if rng.chance(0.6):
        softness = rng.uniform(0.2, 0.62) * len(rgb) / side
        rgb = as_pixels(cv2.GaussianBlur(rgb, (7, 7), softness))
    rgb = resize(rgb, side, side)
    if rng.chance(0.3):
        rgb = _demosaiced(rgb)
    if rng.chance(0.25):
        sharpening = rng.uniform(0.3, 1.2)
        soft = cv2.GaussianBlur(rgb, (5, 5), 1)
        rgb = as_pixels(cv2.addWeighted(rgb, 1 + sharpening, soft, -sharpening, 0))
    return rgb


def backlight(background: Pixels, rng: Rng) -> Floats:
    """Brighten `background` in place, as if the camera faced the sun.

    Returns:
        The RGB gains, all below 1, by which to darken a sign in front of that background.
    """
    background[:] = cv2.convertScaleAbs(background, None, rng.log_uniform(0.8, 4))
    # A back-lit sign is lit only by the sky, which tints it blue.
    blueness = rng.uniform(1, 1.35)
    return np.array([1 / blueness, 1, blueness], np.float32) * rng.log_uniform(0.17, 0.65)


def night(background: Pixels, rng: Rng) -> Floats:
    """Darken `background` in place to a night scene, with the glow of a few street lamps.

    Returns:
        The RGB gains by which to tint a sign in that scene. The sign stays far brighter than its
        background, because signs reflect headlights and a phone's flash.
    """
    lamp = np.array(rng.choice(_LAMP_COLORS), np.float32)
    background[:] = cv2.transform(background, np.diag(lamp * rng.log_uniform(0.1, 0.6)))
    for _ in range(rng.randint(0, 3)):
        glow = _gaussian_spot(background, rng, rng.log_uniform(0.015, 0.15)) * rng.uniform(150, 700)
        background[:] = cv2.add(background, glow[..., None] * lamp, dtype=cv2.CV_8U)
    return lamp * rng.uniform(0.65, 1)


def lamplit(rgb: Pixels, rng: Rng) -> Pixels:
    """Give a daylight photo the colour cast of a street lamp, and usually dim it."""
    gains = np.array(rng.choice(_LAMP_COLORS)) * rng.uniform(0.6, 1.1)
    return as_pixels(cv2.transform(rgb, np.diag(gains)))


def overexposed(rgb: Pixels, rng: Rng) -> Pixels:
    """Overexpose a sign's crop, so that its white face clips and bleeds into the symbol."""
    face_level = np.percentile(rgb[len(rgb) // 3 : -len(rgb) // 3], 80) + 10
    return as_pixels(cv2.convertScaleAbs(rgb, None, rng.uniform(1.1, 1.9) * 255 / face_level))


def underexposed(rgb: Pixels, rng: Rng) -> Pixels:
    """Darken an image and lift its blacks, as a dashcam shows the shade under a bright sky."""
    gain = rng.log_uniform(25, 90) / max(int(rgb.max()), 90)
    return as_pixels(cv2.convertScaleAbs(rgb, None, gain, rng.uniform(0, 35)))


def grayscale(rgb: Pixels) -> Pixels:
    """Convert an RGB image to gray, keeping three channels."""
    return as_pixels(cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))


def _demosaiced(rgb: Pixels) -> Pixels:
    """Sample an image as a Bayer mosaic and demosaic it, which gives fine print colour fringes."""
    mosaic = rgb[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = rgb[::2, ::2, 0], rgb[1::2, 1::2, 2]
    return as_pixels(cv2.cvtColor(mosaic, cv2.COLOR_BayerRGGB2RGB))


def _with_uneven_light(rgb: Pixels, rng: Rng) -> Pixels:
    """Multiply an image by a random light map: soft gradients, or hard shadows as under a tree."""
    light = rng.smooth_noise(rng.randint(2, 6), rgb.shape[1], rgb.shape[0])[..., 0]
    if rng.chance(0.35):
        light = (light * 5).clip(-1.3, 1.3)
    gain = cv2.exp(light * rng.uniform(0.08, 0.4) - 0.1)
    return as_pixels(cv2.multiply(rgb, cv2.merge([gain] * 3), dtype=cv2.CV_8U))


def _with_mixed_channels(rgb: Pixels, rng: Rng) -> Pixels:
    """Blend all three channels towards one, so that a red rim or a blue face looks faded."""
    mix = np.eye(3) * (kept := rng.uniform(0, 0.6))
    mix[:, rng.choice((0, 0, 1, 2))] += 1 - kept
    return as_pixels(cv2.transform(rgb, mix))


def _with_glare(rgb: Pixels, rng: Rng) -> Pixels:
    """Add a bright Gaussian spot at a random position, like a reflection of the sun."""
    spot = _gaussian_spot(rgb, rng, rng.uniform(0.1, 0.45)) * rng.uniform(0.3, 0.95)
    return as_pixels(cv2.add(rgb, cv2.merge([(spot * int(rgb.max())).astype(np.uint8)] * 3)))


def _gaussian_spot(rgb: Pixels, rng: Rng, radius: float) -> Floats:
    """Return a 2-D map of the image's size that falls from 1, at a random position, towards 0.

    `radius` is a fraction of the image's side. The spot is up to a third wider or narrower.
    """
    rows, columns = (
        np.exp(-(((np.arange(side) / side - rng.random()) / radius / rng.uniform(0.7, 1.3)) ** 2))
        for side in rgb.shape[:2]
    )
    return np.outer(rows, columns).astype(np.float32)


def _with_motion_blur(rgb: Pixels, rng: Rng) -> Pixels:
    """Blur an image along a short line in a random direction, as camera shake does."""
    x, y = (round(rng.triangular(-3.4, 3.4)) for _ in range(2))
    streak = cv2.line(np.zeros((7, 7), np.float32), (3 - x, 3 - y), (3 + x, 3 + y), (1,))
    return as_pixels(cv2.filter2D(rgb, -1, streak / streak.sum()))


def _with_random_exposure(rgb: Pixels, rng: Rng) -> Pixels:
    """Apply a random gain, gamma and white balance. Some results are clipped, dark or hazy."""
    gain = rng.log_uniform(0.75, 1.35)
    if rng.chance(0.2):
        gain = rng.log_uniform(0.15, 2.6) if rgb.max() > 100 else rng.uniform(1, 3)
    balance = np.array([gain * rng.uniform(0.87, 1.13) for _ in range(3)], np.float32)
    curve = _UNIT_LEVELS ** rng.log_uniform(0.6, 1.5 if rng.chance(0.9) else 2.2) * balance * 255
    if rng.chance(0.12):
        haze = rng.uniform(0.1, 0.6)
        curve = curve * (1 - haze) + haze * rng.uniform(20, 200)
    return as_pixels(cv2.LUT(rgb, curve.clip(0, 255).astype(np.uint8)[None]))
