"""A file and its options give one answer, by every way in."""

import base64
import io
import json

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.support import encoded, photo, run

KINDS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM"]


def drawn(sign, size, share):
    side = max(round(min(size) * share), 8)
    return photo(sign, size, ((size[0] - side) // 2, (size[1] - side) // 3), side)


def inferred(client, data, top_k):
    text = base64.b64encode(data).decode()
    tensor = {"name": "image", "datatype": "BYTES", "shape": [1], "data": [text]}
    reply = client.post("/v2/models/gtsrb/infer", json={"inputs": [tensor]}).json()
    return {output["name"]: output["data"][:top_k] for output in reply["outputs"]}


@settings(max_examples=15)
@given(
    sign=st.sampled_from(["stop", "yield", "50", "45"]),
    size=st.tuples(st.integers(20, 420), st.integers(20, 420)),
    share=st.floats(0.1, 0.9),
    kind=st.sampled_from(KINDS),
    locate=st.booleans(),
    top_k=st.integers(1, 5),
)
@example(sign="50", size=(150, 150), share=0.4, kind="JPEG", locate=True, top_k=5)
@example(sign="50", size=(1360, 800), share=0.05, kind="JPEG", locate=True, top_k=5)
def test_the_library_and_every_route_agree(model, client, sign, size, share, kind, locate, top_k):
    data, options = encoded(drawn(sign, size, share), kind), {"locate": locate, "top_k": top_k}
    body = model.predict(data, **options).to_dict()

    ways = [io.BytesIO(data), bytearray(data)]
    if kind != "HEIF":  # Pillow alone does not open it.
        ways += [
            Image.open(io.BytesIO(data)),
            np.array(Image.open(io.BytesIO(data)).convert("RGB")),
        ]
    assert [each.to_dict() for each in model.predict_many(ways, **options)] == [body] * len(ways)

    assert client.post("/predict", params=options, content=data).json() == body
    assert client.post("/predict", params=options, files={"file": data}).json() == body
    assert client.post("/explain", params=options, content=data).json().items() >= body.items()
    batch = client.post("/predict/batch", params=options, files=[("files", ("a", data))] * 2)
    assert batch.json()["results"] == [{"filename": "a", **body}] * 2
    if locate:
        outputs = inferred(client, data, top_k)
        for name in ("class_id", "probability"):
            assert outputs[name] == pytest.approx([each[name] for each in body["predictions"]])


def test_paths_and_the_command_line_agree_with_the_service(model, client, tmp_path):
    cases = [(kind, (side, side)) for kind in KINDS for side in (60, 150)]
    for kind, size in [*cases, ("JPEG", (800, 600)), ("JPEG", (2000, 1200))]:
        suffix = "heic" if kind == "HEIF" else kind.lower()
        (tmp_path / f"{size[0]}.{suffix}").write_bytes(encoded(drawn("50", size, 0.5), kind))
    lines = run(
        "signsight", "predict", tmp_path, "--format", "jsonl", workers=1
    ).stdout.splitlines()
    reports = {report.pop("filename"): report for report in map(json.loads, lines)}
    for path in tmp_path.iterdir():
        body = client.post("/predict", content=path.read_bytes()).json()
        assert reports[str(path)] == model.predict(path).to_dict() == body
