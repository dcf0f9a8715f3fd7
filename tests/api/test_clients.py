"""What ordinary clients and proxies send, and what they must get."""

import base64
import json
import socket
import time
from http.client import HTTPResponse

import pytest

from signsight.settings import Settings
from tests.programs import output_of
from tests.support import ROOT, STOP, crop, encoded, serving, top

STOP_FILE = ROOT / "examples/stop.jpg"
CROP = encoded(crop())
PROBE = b"GET /healthz HTTP/1.1\r\nHost: test\r\n"

JAVA_CLIENT = """
import java.net.URI;
import java.net.http.*;
import java.nio.file.Path;

class Client {
    public static void main(String[] arguments) throws Exception {
        var body = HttpRequest.BodyPublishers.ofFile(Path.of(arguments[1]));
        var request = HttpRequest.newBuilder(URI.create(arguments[0])).POST(body).build();
        var client = HttpClient.newHttpClient();
        for (int i = 0; i < 2; i++)
            System.out.println(client.send(request, HttpResponse.BodyHandlers.ofString()).body());
    }
}
"""


@pytest.fixture(scope="module")
def impatient():
    with serving(stall_timeout=1) as server:
        yield server


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=30)


@pytest.mark.parametrize(
    "options",
    [
        ["-F", f"file=@{STOP_FILE}"],
        ["--data-binary", f"@{STOP_FILE}"],
        ["--data-binary", f"@{STOP_FILE}", "-H", "Transfer-Encoding: chunked"],
        ["--data-binary", f"@{STOP_FILE}", "-H", "Expect: 100-continue"],
    ],
    ids=["form", "raw", "chunked", "after 100"],
)
def test_curl_that_offers_http2_gets_the_answer(server, options):
    reply = output_of("curl", "-sS", "--noproxy", "*", "--http2", *options, f"{server.url}/predict")
    assert top(json.loads(reply)) == STOP


def test_javas_default_client_gets_the_answer(server, tmp_path):
    (source := tmp_path / "Client.java").write_text(JAVA_CLIENT)
    replies = output_of("java", source, f"{server.url}/predict", STOP_FILE).splitlines()
    assert [top(json.loads(reply)) for reply in replies] == [STOP, STOP]


@pytest.mark.parametrize(
    "names",
    [
        "filename*=UTF-8''Stra%C3%9Fe%201.png",
        "filename*=iso-8859-1'de'Stra%DFe%201.png",
        "filename=\"=?utf-8?B?U3RyYcOfZSAxLnBuZw==?=\"; filename*=utf-8''Stra%C3%9Fe%201.png",
        'filename="Straße 1.png"',
    ],
)
def test_a_file_keeps_its_name_however_it_is_encoded(client, names):
    head = f"--x\r\nContent-Disposition: form-data; name=files; {names}\r\n\r\n"
    reply = client.post(
        "/predict/batch",
        content=head.encode() + CROP + b"\r\n--x--\r\n",
        headers={"Content-Type": 'multipart/form-data; boundary="x"'},
    )
    assert reply.json()["results"][0]["filename"] == "Straße 1.png"


@pytest.mark.parametrize("template", ["%s", "data:image/png;base64,%s", '{"image": "%s"}'])
def test_a_picture_sent_as_text_is_told_to_come_as_bytes(client, template):
    text = template % base64.b64encode(CROP).decode()
    for upload in ({"content": text}, {"files": {"file": (None, text)}}):
        reply = client.post("/predict", **upload)
        assert reply.status_code == 415
        assert "own bytes, not base64" in reply.json()["detail"]


def test_a_trailing_slash_gets_the_answer_and_no_redirect(client):
    assert top(client.post("/predict/", content=CROP).json()) == STOP
    assert client.get("/classes/").json() == client.get("/classes").json()
    assert client.get("/docs/").headers["location"] == "../docs"


def test_an_idle_connection_outlasts_a_proxys(impatient):
    assert Settings().idle_timeout > 600
    with connect(impatient) as connection:
        for pause in (0, 5.5):  # Past the time for headers, and past uvicorn's own default.
            time.sleep(pause)
            connection.sendall(PROBE + b"\r\n")
            with HTTPResponse(connection) as reply:
                reply.begin()
                assert json.load(reply) == {"status": "ok"}


@pytest.mark.parametrize("before", [b"", PROBE + b"\r\n"], ids=["first", "second"])
def test_headers_that_never_end_time_out(impatient, before):
    with connect(impatient) as connection, connection.makefile("rb") as replies:
        connection.sendall(before + PROBE + b"X-Slow: ")
        assert b"HTTP/1.1 408" in replies.read()


def test_a_connection_that_never_speaks_is_closed(impatient):
    with connect(impatient) as connection:
        assert connection.recv(1) == b""


@pytest.mark.parametrize(("size", "status"), [(60_000, b"200"), (70_000, b"431")])
def test_headers_have_a_size_limit(server, size, status):
    with connect(server) as connection:
        connection.sendall(PROBE + b"X-Large: " + b"a" * size + b"\r\n\r\n")
        assert connection.recv(4096).split()[1] == status


def test_scripts_keep_their_type_where_the_system_calls_them_text(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import mimetypes\nfor kind in ('.js', '.css'): mimetypes.add_type('text/plain', kind)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with serving() as server:
        for file, kind in (("swagger-ui-bundle.js", "javascript"), ("swagger-ui.css", "text/css")):
            assert kind in server.client.get(f"/static/swagger/{file}").headers["content-type"]
        assert "javascript" in server.client.get("/static/main.js").headers["content-type"]
