"""Measure how often French signs with supplementary plates come back complete, and how often wrong.

    python -m benchmarks.french_poles UTC-SY32/dataset/train/images http://127.0.0.1:8000

french_poles.csv lists the signs with plates in the training part of sacha-sz/UTC-SY32. The boxes
are its authors'. What the plates print is model-labelled, with symbols in square brackets.
"""

import csv
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import httpx

from signsight import Box
from signsight.reading.ocr.keys import lookup_key

_MIN_SAME_SIGN_IOU = 0.4  # From this IoU with a labelled box on, a result is that sign's.
_SYMBOL = r"\[(.*?)\]"
# For each symbol that a complete result may hold, a word of the key of its plate's meaning.
_MEANING_WORDS = {"bicycle": "cycles", "tow truck": "towed", "arrow up": "stretch"}


def is_right(sign: dict[str, Any], truth: dict[str, str]) -> bool:
    """Tell whether a result has every labelled plate, with its text and with its symbol."""
    plates = sign["plates"]
    figures = [f"{each['value']:g}{each['unit']}" if "value" in each else "" for each in plates]
    text = "".join(each.get("text", figure) for each, figure in zip(plates, figures, strict=True))
    meanings = " ".join(each.get("meaning", "") for each in plates)
    symbols = re.findall(_SYMBOL, truth["printed"])
    return (
        (len(plates), "yes") == (int(truth["plates"]), truth["legible"])
        and lookup_key(text) == lookup_key(re.sub(_SYMBOL, "", truth["printed"]))
        and all(_MEANING_WORDS.get(symbol, symbol) in meanings for symbol in symbols)
    )


def main(photos: Path, url: str) -> None:
    """Send each labelled photo to the server's /detect, and print the counts."""
    counts = Counter[str]()
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as table:
        truths = list(csv.DictReader(table))
    for truth in truths:
        left, top, right, bottom = (int(truth[key]) for key in ("left", "top", "right", "bottom"))
        box = Box(left, top, right - left, bottom - top)
        photo = (photos / f"{truth['photo']}.jpg").read_bytes()
        reply = httpx.post(f"{url}/detect?model=europe&country=FR", content=photo, timeout=60)
        signs = reply.raise_for_status().json()["signs"]
        sign = next((s for s in signs if Box(**s["box"]).iou(box) > _MIN_SAME_SIGN_IOU), None)
        counts["signs with plates"] += 1
        if sign and sign["recognized"]:
            counts["recognized"] += 1
            counts["complete"] += sign["complete"]
            counts["complete and wrong"] += sign["complete"] and not is_right(sign, truth)
    for name, count in counts.items():
        print(f"{name}: {count}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
