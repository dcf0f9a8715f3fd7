"""What the peers do with a picture: decode it, and run our classifier on the whole of it."""

import io
import os
from typing import Any

import cv2
import numpy as np
import onnxruntime
from PIL import Image

SIDE = 32


class Model:
    """As a tutorial writes it: a full decode, and one picture at a time."""

    def __init__(self, network: str = "classifier.fp32.onnx") -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        cv2.setNumThreads(1)
        file = os.environ["BENCHMARK_MODEL"] + os.sep + network
        self._session = onnxruntime.InferenceSession(file, options)

    def predict(self, data: bytes) -> dict[str, Any]:
        return self.classify([Image.open(io.BytesIO(data))])[0]

    def classify(self, images: list[Image.Image]) -> list[dict[str, Any]]:
        batch = np.array([_view(image) for image in images], np.float32)[..., None] / 127.5 - 1
        logits = self._session.run(None, {"pictures": batch})[0]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return [_answer(row) for row in odds / odds.sum(axis=1, keepdims=True)]


def _view(image: Image.Image) -> np.ndarray:
    small = cv2.resize(np.asarray(image.convert("RGB")), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return cv2.equalizeHist(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))


def _answer(odds: np.ndarray) -> dict[str, Any]:
    return {
        "predictions": [
            {"class_id": int(i), "name": f"class {i}", "probability": float(odds[i])}
            for i in odds.argsort()[::-1][:5]
        ]
    }
