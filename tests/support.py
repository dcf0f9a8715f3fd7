"""Real processes and drawn pictures for the tests."""

import io
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pillow_heif
import pytest
from PIL import ExifTags, Image

from examples.draw import street
from signsight.primitives.box import Box
from signsight.runtime.shipped import shipped_model

ROOT = Path(__file__).parents[1]
LIMITS = ROOT / "examples/limits.jpg"  # A 30 for Mo-Fr 7-17 h, and a height limit of 3.8 m.
BIN = Path(sys.executable).parent
SPEED_50, PRIORITY, YIELD, STOP, NO_ENTRY, TURN_RIGHT = 2, 12, 13, 14, 17, 33
LYON, LONDON = (45.76, 4.83), (51.51, -0.13)

# How a camera stores a picture that it marks with each EXIF orientation.
_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def encoded(image, kind="PNG", orientation=None, **options):
    if orientation:
        image, exif = image.transpose(_STORED[orientation]), Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        options["exif"] = exif.tobytes()
    file = io.BytesIO()
    if kind == "HEIF":  # Not registered with Pillow, so that the product cannot lean on that.
        pillow_heif.from_pillow(image).save(file, enc_params={"preset": "ultrafast"}, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def geotagged(image, place, kind="JPEG"):
    """A photo whose EXIF says that it was taken at this latitude and longitude."""
    exif, (latitude, longitude) = Image.Exif(), place
    exif[ExifTags.IFD.GPSInfo] = {
        ExifTags.GPS.GPSLatitudeRef: "S" if latitude < 0 else "N",
        ExifTags.GPS.GPSLatitude: (abs(latitude), 0, 0),
        ExifTags.GPS.GPSLongitudeRef: "W" if longitude < 0 else "E",
        ExifTags.GPS.GPSLongitude: (abs(longitude), 0, 0),
    }
    return encoded(image, kind, exif=exif.tobytes())


def crop(kind="stop", side=96):
    return street((side, side), [(kind, side // 12, side // 12, side * 5 // 6)])


def photo(kind="stop", size=(800, 600), at=(480, 110), side=200):
    return street(size, [(kind, *at, side)])


def unknown_to_gtsrb():
    """A photo of a speed limit of 40, which is none of GTSRB's signs."""
    return encoded(photo("40"), "JPEG")


def crowded_sheet():
    """More signs than a picture is searched for."""
    places = [(x, y) for x in range(8, 1000, 50) for y in range(8, 600, 50)]
    return encoded(street((1008, 608), [("no-entry", x, y, 36) for x, y in places]), "JPEG")


def top(result):
    return result["predictions"][0]["class_id"]


def overlap(result, x, y, side):
    return Box(**result["box"]).iou(Box(x, y, side, side))


def model_copy(folder, **changes):
    """The shipped model, with these keys of its manifest changed."""
    shutil.copytree(shipped_model(), folder)
    manifest = json.loads((folder / "model.json").read_bytes())
    (folder / "model.json").write_text(json.dumps(manifest | changes))
    return folder


def border_model(folder):
    """A model named `border` that also has two of France's signs, and a French picture of one."""
    french = {STOP: "AB4", YIELD: "AB3a"}
    classes = json.loads((shipped_model() / "model.json").read_bytes())["classes"]
    for class_id, code in french.items():
        classes[class_id]["codes"] = {"FR": code}
    model_copy(folder, name="border", classes=classes)
    (folder / "pictures/FR").mkdir()
    crop(side=50).save(folder / f"pictures/FR/{STOP}.png")
    return folder


def environment(**settings):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("SIGNSIGHT_")}
    return clean | {f"SIGNSIGHT_{name.upper()}": str(value) for name, value in settings.items()}


def run(program, *arguments, cwd=None, **settings):
    return subprocess.run(
        [BIN / program, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=environment(**settings),
        cwd=cwd,
        timeout=600,
    )


def python(code, cwd=None, env=None, program=sys.executable):
    """What `code` prints in a fresh interpreter."""
    outcome = subprocess.run(
        [program, "-c", code], capture_output=True, text=True, cwd=cwd, env=env, timeout=600
    )
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return answer


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    client: httpx.Client
    log_file: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1]]

    def begin_upload(self, length, start=b"", headers=""):
        """A connection that has announced `length` bytes and sent only `start`."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        size = f"Content-Length: {length}" if length else "Transfer-Encoding: chunked"
        head = f"POST /predict HTTP/1.1\r\nHost: test\r\n{size}\r\n{headers}\r\n"
        connection.sendall(head.encode() + start)
        return connection

    def is_ready(self):
        assert self.process.poll() is None, self.log_file.read_text()
        with suppress(httpx.TransportError):
            return self.client.get("/readyz").status_code == 200


@contextmanager
def serving(*arguments, program=BIN / "signsight", cwd=None, workers=1, port=0, **settings):
    with socket.create_server(("127.0.0.1", port)) as free:
        port = free.getsockname()[1]
    with (
        tempfile.NamedTemporaryFile() as log,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        process = subprocess.Popen(
            [program, "serve", "--port", str(port), *map(str, arguments)],
            env=environment(workers=workers, **settings),
            cwd=cwd,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        server = Server(process, port, client, Path(log.name))
        try:
            eventually(server.is_ready)
            yield server
        finally:
            process.terminate()
            process.wait(60)


def known_fault(reason):
    """The mark of a test that fails today, and that must lose the mark once it passes."""
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)
