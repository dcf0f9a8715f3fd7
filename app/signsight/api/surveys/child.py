"""The program of a survey process: python -m signsight.api.surveys.child SOCKET FOLDER.

It reads one job from the socket with that descriptor, runs the library's survey, sends the answer
and exits. FOLDER holds the names of the uploads. The command line reports an unreadable file and
goes on, but this process refuses the request, since a client would take a partial survey for a
whole one.
"""

import base64
import io
import os
import pickle
import resource
import shutil
import signal
import sys
import threading
import time
import traceback
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from signsight.api.problems import status_of
from signsight.api.surveys.messages import Format, Job, Message, json_line
from signsight.errors import InputError, SignSightError, TooLargeError
from signsight.model.model import Model, load
from signsight.picture.files import is_picture
from signsight.picture.video import Video, is_video
from signsight.surveying.gps.files import SUFFIXES as TRACK_SUFFIXES
from signsight.surveying.job import Reporter, SurveyOptions
from signsight.surveying.result import Survey
from signsight.surveying.scanning.files import FRAMES_PER_SECOND

# The process lowers its CPU priority by this much. On a core that it shares with its worker, it
# then gets a quarter of the time while the worker is busy.
_NICENESS = 5
_MIN_PROGRESS_SECONDS = 0.25  # Progress is sent at most this often.
# The library's errors advise options of the command line. These are the route's names for them.
_OPTION_NAMES = {"--time-offset": "time_offset", "--gps": "gps", "--country": "country"}


class _Worker:
    """The connection to the worker that started this process."""

    def __init__(self, descriptor: int, folder: Path) -> None:
        self._descriptor, self._folder = descriptor, folder

    def receive(self) -> Job:
        """Return the job. From then on, this process ends as soon as the worker does."""
        with open(self._descriptor, "rb", closefd=False) as stream:
            job: Job = pickle.load(stream)
        threading.Thread(target=self._wait_for_end, daemon=True).start()
        return job

    def send(self, message: Message) -> None:
        """Send a message, or end this process if the worker is gone."""
        try:
            with open(self._descriptor, "wb", closefd=False) as stream:
                stream.write(message.encoded())
        except OSError:
            self.end()

    def refuse(self, error: InputError) -> NoReturn:
        """Send the cause of a refusal, and end this process."""
        cause = self.without_folder(str(error))
        for option, name in _OPTION_NAMES.items():
            cause = cause.replace(option, name)
        self.send(Message("refusal", cause.encode(errors="replace"), status_of(error)))
        self.end()

    def without_folder(self, text: str) -> str:
        """Return a text in which the uploads have only their own names."""
        return text.replace(f"{self._folder}{os.sep}", "").replace(str(self._folder), "the upload")

    def end(self) -> NoReturn:
        """Remove the uploads' names, and end this process and any exiftool that it runs."""
        shutil.rmtree(self._folder, ignore_errors=True)
        os.killpg(os.getpid(), signal.SIGKILL)
        raise SystemExit

    def _wait_for_end(self) -> None:
        with suppress(OSError):
            os.read(self._descriptor, 1)  # The worker sends nothing more, so this reads its end.
        self.end()


class _StrictReporter(Reporter):
    """Sends the survey's progress to the worker, and refuses any file that is not read whole."""

    def __init__(self, worker: _Worker, job: Job) -> None:
        super().__init__(lambda sentence: None, self._send_progress)
        self._worker, self._job, self._last_sent = worker, job, 0.0

    def refuse(self, files: list[Path], error: InputError) -> NoReturn:
        """Refuse the request for files that cannot be surveyed, such as with a wrong track."""
        self._worker.refuse(error)

    def read_in_part(self, file: Path, damage: str) -> NoReturn:
        """Refuse the request for a damaged video."""
        self._worker.refuse(_damaged(file, damage))

    def cannot_read(self, file: Path, error: InputError | OSError) -> NoReturn:
        """Refuse the request for an unreadable file. An OSError is the server's own failure."""
        if isinstance(error, OSError):
            raise error
        self._worker.refuse(_naming(file, error))

    def _send_progress(self, done: float, total: float) -> None:
        # The headers need not tell the truth, so the frames are counted too. Each file may add one
        # by rounding, and a photo is one.
        if total > self._job.max_seconds * FRAMES_PER_SECOND + len(self._job.files):
            self._worker.refuse(_too_long(self._job))
        if done == total or time.monotonic() - self._last_sent >= _MIN_PROGRESS_SECONDS:
            self._last_sent = time.monotonic()
            line = json_line({"progress": {"done": done, "total": total}})
            self._worker.send(Message("progress", line, is_scanned=0 < done == total))


def main(descriptor: str, folder: str) -> NoReturn:
    """Run the worker's job, and send it the reply, the refusal or the failure."""
    # A stopped process gets this signal when its worker dies, and must live to clean up.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    worker = _Worker(int(descriptor), Path(folder))
    try:
        job = worker.receive()
        _give_way()
        survey = _survey(job, _StrictReporter(worker, job))
        survey.notes = [worker.without_folder(note) for note in survey.notes]
        worker.send(Message("reply", _reply(survey, job.format)))
    except InputError as error:
        worker.refuse(error)
    except Exception as error:
        worker.send(Message("failure", _for_the_log(error).encode(errors="replace")))
    worker.end()


def _give_way() -> None:
    """Let the worker come first for CPU time and memory, and keep uploads out of core dumps."""
    os.nice(_NICENESS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # Only Linux has this file.
        Path("/proc/self/oom_score_adj").write_text("1000")


def _survey(job: Job, reporter: Reporter) -> Survey:
    """Check the options and the videos' headers, and then run the survey on one thread."""
    inputs, seconds = [], 0.0
    for file, duration in _with_durations(job.files):
        inputs.append(file)
        if (seconds := seconds + duration) > job.max_seconds:
            raise _too_long(job)
    options = SurveyOptions(inputs, job.gps, workers=1, limits=job.pixel_limits, **job.options)
    from signsight.surveying.pipeline import run  # A refusal does not wait for this slow import.

    def load_model() -> Model:
        if isinstance(job.model, str):
            return load(job.model, job.provider)
        model: Model = pickle.loads(job.model)
        return model

    return run(options, load_model, reporter)


def _with_durations(files: list[Path]) -> Iterator[tuple[Path, float]]:
    """Yield each file with its playing time, and refuse all but whole videos, photos and tracks.

    The library tells a video by its extension, so one that was sent without is given ".mp4".
    """
    for file in files:
        if not is_video(file) and (is_picture(file) or file.suffix.lower() in TRACK_SUFFIXES):
            yield file, 0
            continue
        try:
            video = Video(file)
        except InputError as error:
            raise _naming(file, error) from None
        if video.container.is_cut_off:
            raise _damaged(file, "The video is cut off before its end.")
        named = file
        while not is_video(named) or (named != file and named.exists()):
            named = named.with_name(f"{named.name}.mp4")
        yield file.rename(named), video.duration


def _reply(survey: Survey, form: Format) -> bytes:
    """Return the body of the HTTP response, or for an event stream its last line."""
    if form == "geojson":
        return json_line(survey.to_geojson())
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as folder:
        for name, content in survey.files().items():
            folder.writestr(name, content)
    if form == "zip":
        return archive.getvalue()
    encoded = base64.b64encode(archive.getbuffer()).decode()
    return json_line({"survey": survey.to_geojson(), "zip": encoded})


def _naming(file: Path, error: InputError) -> InputError:
    """Return an error of the same kind whose message starts with the file's name."""
    return error if str(error).startswith(str(file)) else type(error)(f"{file}: {error}")


def _damaged(file: Path, damage: str) -> InputError:
    return InputError(
        f"{file}: {damage} Send a whole copy, or run `signsight survey` on this damaged one."
    )


def _too_long(job: Job) -> TooLargeError:
    return TooLargeError(
        f"The videos cover more than {job.max_seconds} seconds. Send shorter clips, each with the "
        "`state` of the one before, or raise SIGNSIGHT_MAX_SURVEY_SECONDS."
    )


def _for_the_log(error: Exception) -> str:
    """Describe an unexpected error, without a library's message, which may quote a GPS position."""
    cause = error if isinstance(error, SignSightError) else getattr(error, "strerror", None) or ""
    return f"{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}: {cause}"


if __name__ == "__main__":
    main(*sys.argv[1:])
