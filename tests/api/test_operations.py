import os
import signal
import socket

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import STOP, crop, encoded, eventually, photo, serving

CROP = encoded(crop())
ORIGIN = {"Origin": "https://app.example"}


@pytest.fixture(scope="module")
def guarded():
    with serving(api_key="sesame", cors_origins="https://app.example, https://b.example") as server:
        yield server.client


def metrics(server):
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(server.client.get("/metrics").text)
        for sample in family.samples
    }


def worker_ids(server):
    return [line["pid"] for line in server.log() if line["message"] == "model loaded"]


def test_metrics_add_up_across_workers_and_outlive_a_killed_one():
    with serving(workers=2) as server:
        eventually(lambda: len(worker_ids(server)) == 2)
        first, second = map(psutil.Process, worker_ids(server))
        for resting in (first, second):  # So that each worker surely takes its share.
            resting.suspend()
            try:
                for body in (CROP, CROP, CROP, encoded(crop("40")), b"text"):
                    httpx.post(f"{server.url}/predict", content=body, timeout=60)
                httpx.get(f"{server.url}/healthz")
            finally:
                resting.resume()
        first.kill()
        eventually(lambda: len(worker_ids(server)) == 3)
        seen = metrics(server)
    assert seen["signsight_requests_total", "/predict", "200"] == 8
    assert seen["signsight_predictions_total", str(STOP)] == 6
    assert seen["signsight_rejections_total", "unsupported_format"] == 2
    assert seen["signsight_stage_seconds_count", "decode"] == 8
    assert seen["signsight_unrecognized_ratio",] == 0.25


def test_clients_cannot_invent_metric_labels(server):
    server.client.get("/invented")
    server.client.get("/v2/models/invented")
    assert "invented" not in server.client.get("/metrics").text


def test_sigterm_finishes_the_request_in_flight():
    data = encoded(photo(), "JPEG")

    def port_is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) != 0

    with (
        serving() as server,
        server.begin_upload(len(data), b"", "Expect: 100-continue\r\n") as upload,
    ):
        assert b"100 Continue" in upload.recv(4096)
        os.kill(server.process.pid, signal.SIGTERM)
        eventually(port_is_closed)
        upload.sendall(data)
        assert b'"name":"Stop"' in upload.makefile("rb").read()


def test_the_log_has_the_request_id_and_nothing_of_the_upload(server):
    files = {"file": ("secret-name.png", b"secret-content")}
    reply = server.client.post("/predict", files=files, headers={"X-Request-ID": "trace-1"})
    assert reply.headers["x-request-id"] == "trace-1"
    (line,) = eventually(lambda: [x for x in server.log() if x.get("request_id") == "trace-1"])
    assert (line["method"], line["path"], line["status"]) == ("POST", "/predict", 415)
    assert "secret" not in server.log_file.read_text()


def test_a_hostile_path_or_id_stays_text_in_the_log(server):
    reply = server.client.get("/x%0A%1B[31m", headers={"X-Request-ID": '"}, {"forged'})
    request_id = reply.headers["x-request-id"]
    (line,) = eventually(lambda: [x for x in server.log() if x.get("request_id") == request_id])
    assert request_id.isalnum()
    assert line["path"] == "/x\n\x1b[31m"
    assert "\x1b" not in server.log_file.read_text()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"X-API-Key": "wrong"}, 401),
        ({"X-API-Key": "sésame".encode()}, 401),
        ({"X-API-Key": "sesame"}, 200),
        ({"Authorization": "Bearer sesame"}, 200),
    ],
)
def test_the_key_guards_the_api(guarded, headers, status):
    assert guarded.post("/predict", content=CROP, headers=headers).status_code == status
    for route in ("/classes", "/model", "/metrics", "/v2/models/gtsrb"):
        assert guarded.get(route, headers=headers).status_code == status


@pytest.mark.parametrize(
    "route", ["/healthz", "/readyz", "/v2/health/ready", "/", "/docs", "/static/main.js"]
)
def test_probes_and_pages_need_no_key(guarded, route):
    assert guarded.get(route).status_code == 200


def test_cors_is_off_unless_configured(client, guarded):
    allowed = "access-control-allow-origin"
    preflight = {"Access-Control-Request-Method": "POST"}
    assert allowed not in client.get("/classes", headers=ORIGIN).headers
    assert (
        guarded.options("/predict", headers=ORIGIN | preflight).headers[allowed] == ORIGIN["Origin"]
    )
    assert allowed not in guarded.get("/healthz", headers={"Origin": "https://c.example"}).headers
