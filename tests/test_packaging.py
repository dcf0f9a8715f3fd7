"""What a user gets from a wheel or a git URL."""

import json
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.programs import output_of
from tests.support import ROOT, encoded, photo, python, serving, top

PIP = (sys.executable, "-m", "pip")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EVERY_WAY_IN = """
import json, pathlib, numpy, PIL.Image, signsight
path = pathlib.Path("sign.png")
ways = [path, path.read_bytes(), PIL.Image.open(path), numpy.asarray(PIL.Image.open(path))]
model = signsight.load()
print(json.dumps([signsight.__file__, [model.predict(way).to_dict() for way in ways]]))
"""


def needed(requirements, extras=("",)):
    """The installed distributions that pip would bring for these requirements."""
    for wanted in map(Requirement, requirements):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": each}) for each in extras):
            yield canonicalize_name(wanted.name)
            yield from needed(metadata.requires(wanted.name) or [], ("", *wanted.extras))


def install(source, folder):
    """Into a new environment with only the declared dependencies, linked to save a download."""
    venv.create(folder, symlinks=True)
    packages = folder / sysconfig.get_path("purelib", "venv", {"base": "."})
    for found in map(metadata.distribution, set(needed(PROJECT["dependencies"]))):
        for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(found.locate_file(name))
    program = folder / "bin" / "python"
    output_of(*PIP, "--python", program, "install", "--no-compile", *OFFLINE, source)
    return program


def build(source, folder):
    output_of(*PIP, "wheel", "--wheel-dir", folder, *OFFLINE, source)
    (wheel,) = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("venv"))


@pytest.fixture
def from_git(tmp_path_factory):
    wheel = build(f"git+{ROOT.as_uri()}", tmp_path_factory.mktemp("git"))
    return install(wheel, tmp_path_factory.mktemp("venv"))


@pytest.fixture
def users_folder(tmp_path):
    for name in ("app.py", "training.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    (tmp_path / "sign.png").write_bytes(encoded(photo()))
    return tmp_path


def test_the_wheel_holds_two_packages_and_both_models(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    folders = {name.partition("/")[0] for name in names if ".dist-info/" not in name}
    assert folders == {"signsight", "signsight_train"}
    assert "signsight/py.typed" in names
    models = {"gtsrb/model.json", "world/model.json", "presets.toml"}
    assert {f"signsight/models/{file}" for file in models} <= set(names)
    assert not [name for name in names if name.endswith((".keras", "report.html"))]


@pytest.mark.parametrize("installed", ["from_wheel", "from_git"])
def test_an_installed_library_gives_the_body_of_predict(installed, users_folder, client, request):
    program = request.getfixturevalue(installed)
    place, bodies = json.loads(python(EVERY_WAY_IN, cwd=users_folder, program=program))
    assert place.startswith(str(program.parents[1]))
    reply = client.post("/predict", content=(users_folder / "sign.png").read_bytes())
    assert bodies == [reply.json()] * 4


def test_the_wheel_serves_with_no_tensorflow(from_wheel, users_folder, model):
    assert subprocess.run([from_wheel, "-c", "import tensorflow"], capture_output=True).returncode
    picture = (users_folder / "sign.png").read_bytes()
    with serving(program=from_wheel.with_name("signsight"), cwd=users_folder, workers=2) as server:
        reply = server.client.post("/predict", content=picture)
        assert reply.json() == model.predict(picture).to_dict()
        for route in ("/", "/static/swagger/swagger-ui-bundle.js"):
            assert server.client.get(route).status_code == 200
        for example in (ROOT / "examples").glob("*.jpg"):
            assert server.client.get(f"/static/examples/{example.name}").status_code == 200


def test_the_readme_shows_the_real_answer(client):
    shown = json.loads(re.search(r"```json\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    real = client.post("/predict", content=(ROOT / "examples/stop.jpg").read_bytes()).json()
    assert (top(shown), shown["model"]) == (top(real), real["model"])
    assert shown["box"] == pytest.approx(real["box"], abs=2)
    assert shown["predictions"][0] == pytest.approx(real["predictions"][0], abs=0.01)
