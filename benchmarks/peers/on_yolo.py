"""A scene detector as most people would serve one: YOLO as ONNX, behind FastAPI."""

import os
from typing import Any

import cv2
import numpy as np
import onnxruntime
import uvicorn
from fastapi import FastAPI, Request

MIN_SCORE = 0.25

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
cv2.setNumThreads(1)
session = onnxruntime.InferenceSession(os.environ["BENCHMARK_MODEL"], options)
_, _, height, width = session.get_inputs()[0].shape
app = FastAPI()


@app.post("/detect")
async def detect(request: Request) -> dict[str, Any]:
    pixels = cv2.imdecode(np.frombuffer(await request.body(), np.uint8), cv2.IMREAD_COLOR)
    batch = cv2.dnn.blobFromImage(pixels, 1 / 255, (width, height), swapRB=True)
    [[rows]] = session.run(None, {"images": batch})
    return {"signs": rows[rows[:, 4] >= MIN_SCORE].tolist()}


if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ["BENCHMARK_PORT"]), log_level="warning")
