import os
from pathlib import Path

import pytest
from hypothesis import settings

import signsight  # Before any test imports onnxruntime, so that its telemetry is off.
from tests.support import serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything is at hand, so a skip would hide a broken set-up."""
    report = yield
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    if is_skip and os.environ.get("SIGNSIGHT_TEST_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def model():
    return signsight.load()


@pytest.fixture(scope="session")
def stvo():
    return signsight.load("stvo")


@pytest.fixture(scope="session")
def world():
    return signsight.load("world")


@pytest.fixture(scope="session")
def server():
    with serving() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    return server.client


@pytest.fixture(scope="session")
def test_data():
    folder = os.environ.get("SIGNSIGHT_TEST_DATA")
    if not folder:
        pytest.skip("SIGNSIGHT_TEST_DATA does not name the folder of scoring pictures")
    return Path(folder)
