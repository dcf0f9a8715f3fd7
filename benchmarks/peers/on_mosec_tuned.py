"""mosec at its best: its own batching, our 8-bit classifier, and JPEGs decoded at reduced scale."""

import io
from typing import Any

import mosec
from PIL import Image
from tutorial import SIDE, Model


class Signs(mosec.Worker):
    def __init__(self) -> None:
        super().__init__()
        self.model = Model("classifier.onnx")

    def deserialize(self, data: bytes) -> Image.Image:
        image = Image.open(io.BytesIO(data))
        image.draft("RGB", (SIDE, SIDE))
        return image

    def forward(self, data: list[Image.Image]) -> list[dict[str, Any]]:
        return self.model.classify(data)


if __name__ == "__main__":
    server = mosec.Server()
    server.append_worker(Signs, max_batch_size=16, max_wait_time=1, route="/predict")
    server.run()
