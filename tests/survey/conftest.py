from dataclasses import replace

import pytest

from examples.drive import THROUGH_TOWN, Drive, Leg, Post, write_gpx, write_video


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """The example drive as a video, with its track beside it."""
    folder = tmp_path_factory.mktemp("town")
    write_gpx(THROUGH_TOWN, folder / "drive.gpx")
    return write_video(THROUGH_TOWN, folder / "drive.mp4", rate=6)


@pytest.fixture(scope="session")
def short():
    """Two seconds towards a stop sign, in small pictures."""
    drive = Drive([Leg(2, 8)], [Post("stop", 22, beside=3)])
    return replace(drive, camera=drive.camera._replace(width=640, height=360))


@pytest.fixture
def clip(short, tmp_path):
    """The short drive as a video, with no GPS track."""
    return write_video(short, tmp_path / "clip.mp4")
