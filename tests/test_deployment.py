import json
import re

import kubernetes_validate
import pytest
import yaml

from signsight.settings import Settings
from tests.programs import output_of
from tests.support import ROOT


@pytest.fixture(scope="module")
def resources():
    rendered = yaml.safe_load_all(output_of("kubectl", "kustomize", "deploy/base"))
    return {resource["kind"]: resource for resource in rendered}


def test_the_kustomize_base_fits_the_kubernetes_schemas(resources):
    for resource in resources.values():
        kubernetes_validate.validate(resource, "1.33", strict=True)
    kinds = {"Deployment", "Service", "HorizontalPodAutoscaler", "PodDisruptionBudget"}
    assert resources.keys() == kinds


def test_prometheus_is_sent_to_the_port_that_needs_no_key(resources):
    pod = resources["Deployment"]["spec"]["template"]
    port = pod["metadata"]["annotations"]["prometheus.io/port"]
    assert {"name": "SIGNSIGHT_METRICS_PORT", "value": port} in pod["spec"]["containers"][0]["env"]
    assert [each["targetPort"] for each in resources["Service"]["spec"]["ports"]] == ["http"]


def test_compose_builds_targets_that_the_dockerfile_has():
    config = output_of("docker-compose", "--profile", "cuda", "config", "--format", "json")
    targets = {service["build"]["target"] for service in json.loads(config)["services"].values()}
    stages = re.findall(r"^FROM \S+ AS (\S+)", (ROOT / "Dockerfile").read_text(), re.M)
    assert targets == {"cpu", "cuda"} <= set(stages)


def test_each_alert_fires_on_its_fault_and_none_before():
    assert "4 rules" in output_of("promtool", "check", "rules", "deploy/alerts.yaml")
    assert "SUCCESS" in output_of("promtool", "test", "rules", "deploy/alerts.test.yaml")


@pytest.mark.parametrize("file", ["deploy/alerts.yaml", "docs/guides/deployment.md"])
def test_the_metrics_that_are_named_exist(client, file):
    client.get("/nothing")
    named = set(re.findall(r"signsight_[a-z_]+", (ROOT / file).read_text()))
    assert named
    assert named <= set(re.findall(r"signsight_[a-z_]+", client.get("/metrics").text))


def test_every_setting_is_documented():
    table = (ROOT / "docs/reference/configuration.md").read_text()
    documented = re.findall(r"^\| `SIGNSIGHT_(\w+)`", table, re.M)
    assert sorted(documented) == sorted(name.upper() for name in Settings.model_fields)
