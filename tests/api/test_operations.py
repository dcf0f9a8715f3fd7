import os
import signal
import socket
from contextlib import suppress

import psutil
import pytest

from signsight.runtime.cores import usable_cores
from signsight.settings import Settings
from tests.support import crop, encoded, eventually, photo, serving

CROP = encoded(crop())
ORIGIN = {"Origin": "https://app.example"}


@pytest.fixture(scope="module")
def guarded():
    with serving(api_key="sesame", cors_origins="https://app.example, https://b.example") as server:
        yield server.client


def port_is_closed(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) != 0


def test_sigterm_finishes_the_request_in_flight():
    data = encoded(photo(), "JPEG")
    with (
        serving() as server,
        server.begin_upload(len(data), b"", "Expect: 100-continue\r\n") as upload,
    ):
        assert b"100 Continue" in upload.recv(4096)
        os.kill(server.process.pid, signal.SIGTERM)
        eventually(lambda: port_is_closed(server))
        upload.sendall(data)
        with upload.makefile("rb") as reply:
            assert b'"name":"Stop"' in reply.read()


def test_workers_end_when_their_parent_is_killed():
    with serving(workers=2) as server:
        workers = psutil.Process(server.process.pid).children()
        server.process.kill()
        try:
            eventually(lambda: port_is_closed(server))
        finally:
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()


def test_a_gpu_gets_two_workers_unless_more_are_asked_for(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16))
    assert Settings().workers_on("cpu") == usable_cores()
    assert Settings().workers_on("cuda") == min(usable_cores(), 2)
    assert Settings(workers=6).workers_on("cuda") == 6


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
    for route in ("/classes", "/classes/1/", "/model", "/models", "/metrics", "/v2/models/gtsrb"):
        assert guarded.get(route, headers=headers).status_code == status


@pytest.mark.parametrize(
    "route", ["/healthz", "/readyz", "/v2/health/ready", "/", "/docs", "/static/main.js"]
)
def test_probes_and_pages_need_no_key(guarded, route):
    assert guarded.get(route).status_code == 200


def test_the_public_schema_asks_for_the_key_and_shows_nothing_that_it_guards(guarded, model):
    schema = guarded.get("/openapi.json")
    assert schema.json()["paths"]["/predict"]["post"]["security"] == [{"ApiKey": []}]
    assert model.version not in schema.text
    assert model.classes[0].name not in schema.text


def test_cors_is_off_unless_configured(client, guarded):
    allowed = "access-control-allow-origin"
    preflight = {"Access-Control-Request-Method": "POST"}
    assert allowed not in client.get("/classes", headers=ORIGIN).headers
    assert (
        guarded.options("/predict", headers=ORIGIN | preflight).headers[allowed] == ORIGIN["Origin"]
    )
    assert allowed not in guarded.get("/healthz", headers={"Origin": "https://c.example"}).headers
