import os
from typing import Any

import uvicorn
from fastapi import FastAPI, UploadFile
from tutorial import Model

app, model = FastAPI(), Model()


@app.post("/predict")
def predict(file: UploadFile) -> dict[str, Any]:
    return model.predict(file.file.read())


if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ["BENCHMARK_PORT"]), log_level="warning")
