"""A survey's files are scanned by an executor's workers, with the result of one machine."""

import multiprocessing
import os
import pickle
import shutil
import signal
import sys
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import signsight
from examples.drive import THROUGH_TOWN, write_gpx, write_photos, write_video
from signsight import ModelError, SignSightError
from signsight.surveying.scanning.cluster import dask_executor
from tests.support import eventually, model_copy, run


class Elsewhere(Executor):
    """Workers that get their tasks by pickle, and whose files `prepare` changes first."""

    def __init__(self, prepare=lambda: None):
        self.prepare, self.sizes, self._pool = prepare, [], ThreadPoolExecutor(1)

    def submit(self, *task):
        message = pickle.dumps(task)
        self.sizes.append(len(message))
        self.prepare()
        return self._pool.submit(*pickle.loads(message))


@pytest.fixture
def footage(short, clip):
    """A video with its track, photos, and a file of each kind that cannot be read."""
    write_gpx(short, clip.with_suffix(".gpx"))
    (write_photos(short, clip.parent / "photos") / "empty.jpg").touch()
    content = clip.read_bytes()
    start, end = content.index(b"mdat") + 4, content.rindex(b"moov") - 4
    clip.with_stem("blank").write_bytes(content[:start] + bytes(end - start) + content[end:])
    return clip.parent


def surveyed(inputs, model, **options):
    notes = []
    return list(signsight.survey(inputs, model=model, report=notes.append, **options)), notes


def test_threads_and_processes_give_the_signs_and_notes_of_one_machine(footage, model):
    signs, notes = expected = surveyed(footage, model)
    assert signs
    assert all(any(name in note for note in notes) for name in ("blank.mp4", "empty.jpg"))
    spawn = multiprocessing.get_context("spawn")
    for executor in (ThreadPoolExecutor(2), ProcessPoolExecutor(1, spawn)):
        with executor:
            assert surveyed(footage, model, executor=executor) == expected


def test_a_task_does_not_carry_the_weights(footage, model):
    workers = Elsewhere()
    surveyed(footage, model, executor=workers)
    assert 0 < max(workers.sizes) < 2000


def test_a_worker_that_cannot_see_a_file_stops_the_survey(clip, model):
    with pytest.raises(SignSightError, match=r"cannot read /.*clip\.mp4.*under the same path"):
        surveyed(clip, model, executor=Elsewhere(clip.unlink))


def test_a_worker_that_sees_another_file_of_the_same_size_stops_the_survey(clip, model):
    workers = Elsewhere(lambda: clip.write_bytes(clip.read_bytes()[::-1]))
    with pytest.raises(SignSightError, match="sees a different file"):
        surveyed(clip, model, executor=workers)


def test_a_worker_with_another_model_or_none_stops_the_survey(clip, tmp_path):
    folder = model_copy(tmp_path / "model", name="mine")
    mine = signsight.load(folder)
    shutil.rmtree(folder)
    with pytest.raises(ModelError, match=r"does not have the model mine .*There is no model"):
        surveyed(clip, mine, executor=Elsewhere())
    model_copy(folder, name="mine", thresholds={"min_proposal": 0.5})
    with pytest.raises(ModelError, match=f"does not have the model mine {mine.version}.* holds"):
        surveyed(clip, mine, executor=Elsewhere())


def test_a_cluster_that_loses_a_worker_midway_gives_the_survey_of_one_machine(tmp_path):
    (drive := tmp_path / "drive").mkdir()
    for start in range(0, 18, 3):
        write_video(THROUGH_TOWN, drive / f"{start:02}.mp4", rate=6, span=range(start, start + 3))
    track = write_gpx(THROUGH_TOWN, tmp_path / "track.gpx")
    command = ["signsight", "survey", drive, "--gps", track, "--model", "gtsrb", "--out"]
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=tmp_path / "dask",
            memory_limit=0,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
        ThreadPoolExecutor(1) as background,
    ):
        process_ids = client.run(os.getpid)
        scheduler = ["--scheduler", cluster.scheduler_address]
        survey = background.submit(run, *command, tmp_path / "many", *scheduler)

        def busy_worker():
            assert not survey.done(), survey.result().stderr
            busy = [address for address, tasks in client.processing().items() if tasks]
            return cluster.scheduler.n_tasks and client.get_task_stream() and busy

        os.kill(process_ids[eventually(busy_worker, 300)[0]], signal.SIGKILL)
        assert survey.result().returncode == 0, survey.result().stderr
    assert run(*command, tmp_path / "one").returncode == 0
    for name in ("signs.geojson", "signs.csv", "limits.geojson"):
        assert (tmp_path / "many" / name).read_text() == (tmp_path / "one" / name).read_text()
    assert "DE:206" in (tmp_path / "many/signs.csv").read_text()


def test_without_dask_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SignSightError, match=r"signsight\[dask\]"), dask_executor("", print):
        pass
