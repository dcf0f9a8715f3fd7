"""What every peer does with a picture: a full decode, and our classifier in 32-bit floats."""

import io
import os
from typing import Any

import cv2
import numpy as np
import onnxruntime
from PIL import Image


class Model:
    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        cv2.setNumThreads(1)
        self._session = onnxruntime.InferenceSession(os.environ["BENCHMARK_MODEL"], options)

    def predict(self, data: bytes) -> dict[str, Any]:
        rgb = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
        small = cv2.resize(rgb, (32, 32), interpolation=cv2.INTER_AREA)
        gray = cv2.equalizeHist(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))
        batch = gray.astype(np.float32)[None, ..., None] / 127.5 - 1
        logits = self._session.run(None, {"pictures": batch})[0][0]
        odds = np.exp(logits - logits.max())
        odds /= odds.sum()
        return {
            "predictions": [
                {"class_id": int(i), "name": f"class {i}", "probability": float(odds[i])}
                for i in odds.argsort()[::-1][:5]
            ]
        }
