import os
from typing import Any

import litserve
from fastapi import Request
from tutorial import Model


class Api(litserve.LitAPI):
    def setup(self, device: str) -> None:
        self.model = Model()

    def decode_request(self, request: Request) -> bytes:
        return request["file"].file.read()

    def predict(self, data: bytes) -> dict[str, Any]:
        return self.model.predict(data)


if __name__ == "__main__":
    litserve.LitServer(Api(), accelerator="cpu").run(
        host="127.0.0.1",
        port=int(os.environ["BENCHMARK_PORT"]),
        log_level="warning",
        generate_client_file=False,
    )
