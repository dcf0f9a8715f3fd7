"""However a command ends early, it says so in one line, and leaves nothing running."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.cli.support import STREET, write_video
from tests.support import BIN, environment, eventually, photo, serving

LAST_WORDS = {signal.SIGINT: (130, "Interrupted.\n"), signal.SIGTERM: (143, "Terminated.\n")}
LONG_RUN = BIN / "signsight", "predict", *[STREET] * 400, "--detect", "--workers", 2


@contextmanager
def started(*command, stdout=subprocess.PIPE):
    """In a process group of its own, as a shell starts it."""
    # If the tests are a background job, they ignore Ctrl-C, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        list(map(str, command)),
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",  # `readline` may have taken half of a letter into its buffer.
        env=environment(),
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ending(process):
    """Its children share its standard error, so this returns only once all of them are gone."""
    _, errors = process.communicate(timeout=60)
    return process.returncode, errors


def workers_of(process):
    children = psutil.Process(process.pid).children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]


@pytest.mark.parametrize("number", LAST_WORDS)
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_stops_predict_however_often_it_comes(number, send):
    with started(*LONG_RUN) as process:
        process.stdout.readline()
        for _ in range(3):
            send(process.pid, number)
            time.sleep(0.005)
        assert ending(process) == LAST_WORDS[number]


def test_ctrl_c_while_the_workers_start_gives_no_traceback():
    with started(*LONG_RUN) as process:
        eventually(lambda: len(workers_of(process)) == 2)
        time.sleep(0.1)
        os.killpg(process.pid, signal.SIGINT)
        assert ending(process) == LAST_WORDS[signal.SIGINT]


@pytest.mark.parametrize("source", ["pictures", "video"])
def test_a_killed_worker_ends_the_run(tmp_path, source):
    video = write_video(tmp_path / "a.avi", [photo()] * 60)
    command = LONG_RUN if source == "pictures" else (*LONG_RUN[:2], video, *LONG_RUN[-3:])
    with started(*command) as process:
        process.stdout.readline()
        workers_of(process)[0].kill()
        status, errors = ending(process)
    (line,) = errors.splitlines()
    assert (status, line.startswith("Error: A worker process was killed")) == (1, True)


def test_workers_end_with_a_killed_parent():
    with started(*LONG_RUN) as process:
        process.stdout.readline()
        process.kill()
        assert ending(process) == (-signal.SIGKILL, "")


def test_a_reader_that_leaves_ends_the_run_quietly():
    with started(*LONG_RUN) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_gives_one_line():
    with (
        open("/dev/full", "w") as full,  # noqa: PTH123
        started(BIN / "signsight", "predict", STREET, stdout=full) as process,
    ):
        assert ending(process) == (1, "Error: No space left on device.\n")


STUCK = """
import time
from signsight.cli.lifecycle import run

def command():
    try:
        print("working", flush=True)
        time.sleep(600)
    finally:
        print("cleaning up", flush=True)
        time.sleep(600)

run(command)
"""


def test_a_command_may_clean_up_but_not_for_ever():
    with started(sys.executable, "-c", STUCK) as process:
        process.stdout.readline()
        process.terminate()
        assert process.stdout.readline() == "cleaning up\n"
        assert ending(process) == LAST_WORDS[signal.SIGTERM]


@pytest.mark.parametrize("number", LAST_WORDS)
def test_a_signal_stops_signsight_train_too(tmp_path, number):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        options = "--out", tmp_path, "--mirror", f"http://127.0.0.1:{silent.getsockname()[1]}"
        command = BIN / "signsight-train", "download", "gtsdb", *options
        with started(*command) as process, silent.accept()[0]:
            os.killpg(process.pid, number)
            status, errors = ending(process)
    assert (status, errors.splitlines(keepends=True)[-1]) == LAST_WORDS[number]
    assert "Traceback" not in errors


@pytest.mark.parametrize("number", LAST_WORDS)
def test_a_signal_stops_a_survey_too(tmp_path, number):
    video = write_video(tmp_path / "a.avi", [photo()] * 200, fps=2)
    options = "--out", tmp_path / "out", "--model", "gtsrb"
    with started(BIN / "signsight", "survey", video, *options) as process:
        opened = psutil.Process(process.pid).open_files
        eventually(lambda: any(file.path == str(video) for file in opened()))
        os.killpg(process.pid, number)
        status, errors = ending(process)
    assert (status, errors.splitlines(keepends=True)[-1]) == LAST_WORDS[number]
    assert "Traceback" not in errors


def test_the_server_stops_in_its_own_way():
    with serving() as server:
        server.process.terminate()
        server.process.wait(60)
        assert server.log()  # Every line is JSON.
