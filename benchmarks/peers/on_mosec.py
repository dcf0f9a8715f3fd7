from typing import Any

import mosec
from tutorial import Model


class Signs(mosec.Worker):
    def __init__(self) -> None:
        super().__init__()
        self.model = Model()

    def deserialize(self, data: bytes) -> bytes:
        return data

    def forward(self, data: bytes) -> dict[str, Any]:
        return self.model.predict(data)


if __name__ == "__main__":
    server = mosec.Server()
    server.append_worker(Signs, route="/predict")
    server.run()
