import urllib.error
import urllib.request

import pytest

from tests.support import STOP, crop, encoded, serving, top

MB = 1_000_000
CROP = encoded(crop())


@pytest.fixture(scope="module")
def strict():
    limits = {"max_upload_bytes": 2 * MB, "max_batch_bytes": 5 * MB, "max_batch_files": 3}
    with serving(**limits, stall_timeout=1) as server:
        yield server


def status_line(connection):
    with connection:
        return connection.recv(4096).split(b"\r\n")[0].decode()


def send_everything_then_read(server, data):
    """urllib also asks to close the connection, which makes a reset likeliest."""
    try:
        return urllib.request.urlopen(f"{server.url}/predict", data)
    except urllib.error.HTTPError as refusal:
        return refusal


def test_an_announced_size_is_refused_before_the_body_comes(strict):
    assert "413" in status_line(strict.begin_upload(10**10))


def test_an_unannounced_size_is_refused_while_it_streams(strict):
    assert "413" in status_line(strict.begin_upload(None, b"%x\r\n" % 10**9 + bytes(3 * MB)))


def test_a_client_that_sends_everything_first_still_gets_the_refusal(strict):
    with send_everything_then_read(strict, bytes(60 * MB)) as reply:
        assert reply.status == 413
        assert b"SIGNSIGHT_MAX_UPLOAD_BYTES" in reply.read()


@pytest.mark.parametrize(("size", "status"), [(2 * MB, 200), (2 * MB + 1, 413)])
def test_the_limit_counts_the_picture_and_not_the_form(strict, size, status):
    reply = strict.client.post("/predict", files={"file": CROP.ljust(size, b"\0")})
    assert reply.status_code == status


@pytest.mark.parametrize(
    ("files", "setting"),
    [([CROP] * 4, "MAX_BATCH_FILES"), ([bytes(2 * MB)] * 3, "MAX_BATCH_BYTES")],
)
def test_a_batch_past_a_limit_is_refused(strict, files, setting):
    reply = strict.client.post("/predict/batch", files=[("files", file) for file in files])
    assert reply.status_code == 413
    assert setting in reply.json()["detail"]


def test_one_oversized_file_does_not_fail_its_batch(strict):
    reply = strict.client.post("/predict/batch", files=[("files", bytes(3 * MB)), ("files", CROP)])
    large, small = reply.json()["results"]
    assert (large["error"]["status"], top(small)) == (413, STOP)


def test_a_stalled_upload_times_out(strict):
    assert "408" in status_line(strict.begin_upload(1000, b"half"))


def test_a_flood_of_form_fields_is_refused(strict):
    reply = strict.client.post("/predict", files=[("top_k", b"1")] * 1000)
    assert reply.status_code == 413
