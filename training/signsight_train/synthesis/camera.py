"""Light, lens and sensor."""

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight_train.synthesis.rng import Rng

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]


def photograph(rgb: Pixels, rng: Rng, harshness: float) -> Pixels:
    """Take the picture again. Harshness 1 suits a clean drawing; a photo has flaws already."""
    if rng.chance(0.45):
        rgb = _light_and_shade(rgb, rng)
    if rng.chance(0.12):
        rgb = _filtered(rgb, rng)
    if rng.chance(0.12):
        rgb = _glare(rgb, rng)
    if rng.chance(0.25 * harshness):
        rgb = _shaken(rgb, rng)
    if rng.chance(0.4 * harshness):
        rgb = as_pixels(cv2.GaussianBlur(rgb, (5, 5), rng.uniform(0.4, 1.3)))
    if rng.chance(0.8):
        rgb = _exposed(rgb, rng)
    if rng.chance(0.5 * harshness):
        grain = rng.noise(*rgb.shape[:2]) * (rng.uniform(0.01, 0.05) * int(rgb.max()))
        rgb = as_pixels(cv2.add(rgb, grain, dtype=cv2.CV_8U))
    if rng.chance(0.15 * harshness):
        _, jpeg = cv2.imencode(".jpg", rgb, (cv2.IMWRITE_JPEG_QUALITY, rng.randint(30, 85)))
        rgb = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return rgb


def from_afar(rgb: Pixels, side: int, rng: Rng) -> Pixels:
    """As a video camera shows what covers only `side` of its pixels."""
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
    """Burn the background out, as the sun ahead does. Gives the light that is left for a sign."""
    background[:] = cv2.convertScaleAbs(background, None, rng.log_uniform(0.8, 4))
    blueness = rng.uniform(1, 1.35)  # Only the sky shines on its face.
    return np.array([1 / blueness, 1, blueness], np.float32) * rng.log_uniform(0.17, 0.65)


def burnt_out(rgb: Pixels, rng: Rng) -> Pixels:
    """In the sun, a white face is brighter than the sensor can tell, and eats into its symbol."""
    face = np.percentile(rgb[len(rgb) // 3 : -len(rgb) // 3], 80) + 10
    return as_pixels(cv2.convertScaleAbs(rgb, None, rng.uniform(1.1, 1.9) * 255 / face))


def colorless(rgb: Pixels) -> Pixels:
    return as_pixels(cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))


def _demosaiced(rgb: Pixels) -> Pixels:
    """Each pixel of a sensor sees one colour, so fine print gets coloured fringes."""
    mosaic = rgb[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = rgb[::2, ::2, 0], rgb[1::2, 1::2, 2]
    return as_pixels(cv2.cvtColor(mosaic, cv2.COLOR_BayerRGGB2RGB))


def _light_and_shade(rgb: Pixels, rng: Rng) -> Pixels:
    """Soft light, or the hard-edged shadows of a tree."""
    light = rng.smooth_noise(rng.randint(2, 6), rgb.shape[1], rgb.shape[0])[..., 0]
    if rng.chance(0.35):
        light = (light * 5).clip(-1.3, 1.3)
    gain = cv2.exp(light * rng.uniform(0.08, 0.4) - 0.1)
    return as_pixels(cv2.multiply(rgb, cv2.merge([gain] * 3), dtype=cv2.CV_8U))


def _filtered(rgb: Pixels, rng: Rng) -> Pixels:
    """Mostly one channel, in which a red rim or a blue face is as pale as when it has faded."""
    mix = np.eye(3) * (kept := rng.uniform(0, 0.6))
    mix[:, rng.choice((0, 0, 1, 2))] += 1 - kept
    return as_pixels(cv2.transform(rgb, mix))


def _glare(rgb: Pixels, rng: Rng) -> Pixels:
    rows, columns = (
        np.exp(-(((np.arange(side) / side - rng.random()) / rng.uniform(0.1, 0.45)) ** 2))
        for side in rgb.shape[:2]
    )
    spot = np.outer(rows, columns * rng.uniform(0.3, 0.95) * int(rgb.max())).astype(np.uint8)
    return as_pixels(cv2.add(rgb, cv2.merge([spot] * 3)))


def _shaken(rgb: Pixels, rng: Rng) -> Pixels:
    x, y = (round(rng.triangular(-3.4, 3.4)) for _ in range(2))
    streak = cv2.line(np.zeros((7, 7), np.float32), (3 - x, 3 - y), (3 + x, 3 + y), (1,))
    return as_pixels(cv2.filter2D(rgb, -1, streak / streak.sum()))


def _exposed(rgb: Pixels, rng: Rng) -> Pixels:
    """Another tone curve and white balance, at times burnt out, nearly black or hazy."""
    gain = rng.log_uniform(0.75, 1.35)
    if rng.chance(0.2):
        gain = rng.log_uniform(0.15, 2.6) if rgb.max() > 100 else rng.uniform(1, 3)
    balance = np.array([gain * rng.uniform(0.87, 1.13) for _ in range(3)], np.float32)
    curve = _LEVELS ** rng.log_uniform(0.6, 1.5 if rng.chance(0.9) else 2.2) * balance * 255
    if rng.chance(0.12):
        haze = rng.uniform(0.1, 0.6)
        curve = curve * (1 - haze) + haze * rng.uniform(20, 200)
    return as_pixels(cv2.LUT(rgb, curve.clip(0, 255).astype(np.uint8)[None]))
