import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from tests.support import STOP, crop, encoded, eventually, photo, serving, top

MB = 1_000_000
CROP = encoded(crop())
SCENE = encoded(photo(size=(2000, 1500)), "JPEG").ljust(100_000, b"\0")


@pytest.fixture(scope="module")
def cramped():
    with serving(memory_budget_bytes=25 * MB, max_queue=2, stall_timeout=120) as server:
        yield server


def total(server, series):
    counts = re.findall(rf"^signsight_{series}\S+ (\S+)", server.client.get("/metrics").text, re.M)
    return sum(map(float, counts))


def pictures_read(server):
    return total(server, "pictures_total")


def uploads_read(server):
    return total(server, 'stage_seconds_count{stage="upload"')


def begin_batch(server, count):
    """A connection whose batch of scenes is queued, while the server works on scenes."""
    pictures, uploads = pictures_read(server), uploads_read(server)
    request = httpx.Request("POST", server.url, files=[("files", SCENE)] * count)
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    head = f"POST /predict/batch?detect=true HTTP/1.1\r\nConnection: close\r\n{headers}\r\n"
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=120)
    connection.sendall(head.encode() + request.read())
    eventually(lambda: uploads_read(server) > uploads and pictures_read(server) > pictures)
    return connection


def reply_on(connection):
    with connection, connection.makefile("rb") as reply:
        return reply.read()


def test_uploads_that_trickle_give_way_to_those_that_do_not(cramped):
    with ExitStack() as connections:
        tricklers = [
            connections.enter_context(cramped.begin_upload(3 * MB, bytes(2 * MB))) for _ in range(8)
        ]
        eventually(lambda: [line.get("status") for line in cramped.log()].count(503) >= 6)
        for file in (CROP, SCENE, SCENE.ljust(4 * MB, b"\0")):
            assert top(cramped.client.post("/predict", content=file).json()) == STOP
        assert tricklers[0].recv(4096).startswith(b"HTTP/1.1 503")


def test_complete_uploads_keep_their_memory_until_their_client_leaves(cramped):
    def second():
        return cramped.client.post("/predict", content=CROP.ljust(3 * MB, b"\0"))

    with begin_batch(cramped, 45):
        assert (second().status_code, second().headers["Retry-After"]) == (503, "1")
    eventually(lambda: second().status_code == 200)


def test_a_full_queue_refuses_new_photos_but_neither_crops_nor_a_begun_batch(cramped):
    def status(file):
        return cramped.client.post("/detect", content=file).status_code

    batch = begin_batch(cramped, 10)
    with ThreadPoolExecutor(20) as pool:
        statuses = list(pool.map(status, [SCENE, CROP] * 15))
    assert 503 in statuses[::2]
    assert set(statuses[1::2]) == {200}
    assert reply_on(batch).count(b'"signs"') == 10
    assert status(SCENE) == 200


def test_a_batch_of_small_files_queues_with_the_crops_whatever_its_total(cramped):
    with begin_batch(cramped, 20), begin_batch(cramped, 20):
        assert cramped.client.post("/detect", content=SCENE).status_code == 503
        crops = [("files", CROP.ljust(60_000, b"\0"))] * 8
        assert cramped.client.post("/predict/batch", files=crops).status_code == 200


def test_work_stops_when_the_client_leaves(server):
    before = pictures_read(server)
    begin_batch(server, 256).close()
    eventually(lambda: server.log()[-1].get("status") == 400)
    server.client.post("/detect", content=SCENE)
    after = pictures_read(server)
    for _ in range(3):  # A batch that still ran would take turns with these.
        server.client.post("/detect", content=SCENE)
    assert pictures_read(server) == after + 3 < before + 256


def test_work_that_outlasts_a_shutdown_gets_a_503_problem():
    with serving(shutdown_timeout=1) as server:
        batch = begin_batch(server, 256)
        server.process.terminate()
        reply = reply_on(batch)
    assert reply.startswith(b"HTTP/1.1 503")
    assert b"application/problem+json" in reply
