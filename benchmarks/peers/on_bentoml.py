from pathlib import Path
from typing import Any

import bentoml
from tutorial import Model


@bentoml.service(workers=1, logging={"access": {"enabled": False}})
class Signs:
    def __init__(self) -> None:
        self.model = Model()

    @bentoml.api
    def predict(self, file: Path) -> dict[str, Any]:
        return self.model.predict(file.read_bytes())
