import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from signsight_train.download import Archive, download
from signsight_train.errors import TrainingError
from tests.support import run


@pytest.fixture
def mirror(tmp_path):
    """A local server that has the same small ZIP file under two of the real names."""
    folder = tmp_path / "mirror"
    folder.mkdir()
    for name in ("FullIJCNN2013.zip", "GTSRB_Final_Training_Images.zip"):
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr(zipfile.ZipInfo("inner/gt.txt"), "boxes")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_archive_is_checked_and_unpacked(tmp_path, mirror):
    md5 = hashlib.md5((tmp_path / "mirror/FullIJCNN2013.zip").read_bytes()).hexdigest()
    download("set", [Archive(mirror, "FullIJCNN2013.zip", md5)], tmp_path / "data", None)
    assert (tmp_path / "data/set/inner/gt.txt").read_text() == "boxes"


def test_the_command_shows_progress_and_fetches_only_once(tmp_path, mirror):
    command = ["signsight-train", "download", "gtsdb", "--out", tmp_path, "--mirror", mirror]
    assert "100%" in run(*command).stderr
    assert (tmp_path / "gtsdb/inner/gt.txt").exists()
    assert "there already" in run(*command).stderr


def test_a_wrong_checksum_leaves_nothing_behind(tmp_path, mirror):
    outcome = run(
        "signsight-train", "download", "gtsrb", "--out", tmp_path / "data", "--mirror", mirror
    )
    assert outcome.returncode == 1
    assert "f33fd80ac59bff73c82d25ab499e03a3" in outcome.stderr
    assert not [path for path in (tmp_path / "data").rglob("*") if path.is_file()]


def test_a_missing_file_is_named(tmp_path, mirror):
    with pytest.raises(TrainingError, match=r"gone\.zip.*404"):
        download("set", [Archive(mirror, "gone.zip", "0" * 32)], tmp_path / "data", None)
