import json
import re
import shutil
import subprocess
import sys
import venv
import zipfile

import kubernetes_validate
import pytest
import yaml

from signsight.settings import Settings
from tests.support import ROOT, STOP, crop, encoded, serving, top


def output_of(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.check_output([program, *map(str, arguments)], cwd=ROOT, text=True)


def test_the_wheel_serves_with_no_tensorflow_beside_another_app_py(tmp_path):
    output_of(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if name.endswith(".keras")]
    venv.create(tmp_path / "venv", with_pip=True)
    programs = tmp_path / "venv" / "bin"
    output_of(programs / "pip", "install", "--no-compile", "-c", "constraints.txt", wheel)
    assert "tensorflow" not in output_of(programs / "pip", "list")
    (tmp_path / "app.py").write_text("raise SystemExit('the wrong app')")
    with serving(program=programs / "signsight", cwd=tmp_path, workers=2) as server:
        assert top(server.client.post("/predict", content=encoded(crop())).json()) == STOP
        for route in ("/", "/static/examples/stop.jpg", "/static/swagger/swagger-ui-bundle.js"):
            assert server.client.get(route).status_code == 200


def test_the_kustomize_base_fits_the_kubernetes_schemas():
    resources = list(yaml.safe_load_all(output_of("kubectl", "kustomize", "deploy/base")))
    for resource in resources:
        kubernetes_validate.validate(resource, "1.33", strict=True)
    kinds = {"Deployment", "Service", "HorizontalPodAutoscaler", "PodDisruptionBudget"}
    assert {resource["kind"] for resource in resources} == kinds


def test_compose_builds_targets_that_the_dockerfile_has():
    config = json.loads(
        output_of("docker-compose", "--profile", "cuda", "config", "--format", "json")
    )
    targets = {service["build"]["target"] for service in config["services"].values()}
    assert targets == {"cpu", "cuda"}
    assert targets <= set(
        re.findall(r"^FROM \S+ AS (\S+)", (ROOT / "Dockerfile").read_text(), re.M)
    )


def test_every_setting_is_documented():
    documented = re.findall(
        r"^\| `SIGNSIGHT_(\w+)`", (ROOT / "docs/configuration.md").read_text(), re.M
    )
    assert sorted(documented) == sorted(name.upper() for name in Settings.model_fields)


def test_the_readme_shows_the_real_answer(client):
    shown = json.loads(re.search(r"```json\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    real = client.post("/predict", content=(ROOT / "examples/stop.jpg").read_bytes()).json()
    assert (top(shown), shown["model"]) == (top(real), real["model"])
    assert shown["box"] == pytest.approx(real["box"], abs=2)
    assert shown["predictions"][0] == pytest.approx(real["predictions"][0], abs=0.01)
