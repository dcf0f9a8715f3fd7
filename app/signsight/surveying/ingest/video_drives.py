"""Videos that follow each other, as one drive."""

import itertools
import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from signsight.errors import InputError
from signsight.picture import Picture
from signsight.picture.video import Video
from signsight.surveying.geometry.lens import LensGuess
from signsight.surveying.geometry.motion import Thumbnail, motion_between
from signsight.surveying.gps.clock import Basis, WrongClockError
from signsight.surveying.gps.track import by_vehicle
from signsight.surveying.ingest.clips import Clip, chains
from signsight.surveying.ingest.drive import Drive, PosedFrame, utc
from signsight.surveying.ingest.ego_motion import EgoMotion
from signsight.surveying.ingest.georeference import Georeference, georeference, unplaced
from signsight.surveying.ingest.sync import Recording, synchronize
from signsight.surveying.job import Reporter, SurveyOptions
from signsight.surveying.scanning.detections import FrameResult, Scan
from signsight.text.wording import some_of

# Cameras offer a timelapse by the seconds between its frames, or by its speed-up.
_INTERVALS = (0.2, 0.5, 1, 2, 3, 5)
_SPEEDUPS = (2, 3, 4, 5, 6, 8, 10, 15, 20, 30)
_SAME_SPEEDUP = 0.02
_FOLLOWED_SHARE = 0.9  # Of a scan's frames. With fewer, they lie too far apart to show the motion.
_PLAIN_MATCH = 5  # Log odds from which a video's own rate needs no rival.
_ROOM_FOR_A_TIMELAPSE = 1.5  # Times the video's length that a track must last to hold one.
_MOST_DENSE_FRAMES = 600


class ScannedClip(NamedTuple):
    clip: Clip
    scan: Scan


def video_drives(
    videos: list[ScannedClip], options: SurveyOptions, reporter: Reporter
) -> list[Drive]:
    """A video that cannot be laid on its track is reported, and the others are surveyed."""
    scans, drives = dict(videos), []
    outside: list[tuple[list[ScannedClip], InputError]] = []
    used = set()
    for clips in chains(scans):
        chain = [ScannedClip(clip, scans[clip]) for clip in clips]
        try:
            drives.append(_drive(chain, options, reporter))
            used |= {track for clip in clips for track in clip.tracks}
        except WrongClockError as error:
            outside.append((chain, error))
        except InputError as error:
            reporter.refuse([clip.video.path for clip in clips], error)
    for chain, refusal in outside:
        # A track that fits another video has only missed this one.
        if used.intersection(chain[0].clip.tracks):
            reporter.note(f"{refusal} Its signs are listed without a place.")
            drives.append(_drive(chain, options, reporter, is_placed=False))
        else:
            reporter.refuse([clip.video.path for clip, _ in chain], refusal)
    return drives


def timelapse_speedup(scanned: ScannedClip) -> float:
    """The rate at which a video fits its track best. Above 1, it needs a closer scan."""
    clip, scan = scanned
    recording = _recording([scanned], 0)
    has_room = any(
        each.end - each.start > _ROOM_FOR_A_TIMELAPSE * recording.length for each in clip.tracks
    )
    if clip.clock.basis is Basis.TIED or clip.video.speedup != 1 or not has_room:
        return clip.video.speedup
    with suppress(InputError):
        if synchronize(recording, clip.tracks).log_odds > _PLAIN_MATCH:
            return 1
    with suppress(InputError):  # The drive is refused later.
        if np.isfinite(recording.motion.pans[1:]).sum() < _FOLLOWED_SHARE * (len(scan.frames) - 1):
            dense = _dense_motion(clip.video)._replace(approaches=recording.motion.approaches)
            recording = recording._replace(motion=dense)
        return synchronize(recording, clip.tracks, _speedups(clip.video)).speedup
    return 1


def _dense_motion(video: Video) -> EgoMotion:
    frames, before = [], None
    for seconds, pixels in itertools.islice(video.frames(), _MOST_DENSE_FRAMES):
        after = Thumbnail.of(Picture(pixels, is_panorama=video.is_panorama))
        frames.append(FrameResult(seconds, before and motion_between(before, after), []))
        before = after
    return EgoMotion.of(np.array([frame.seconds for frame in frames]), frames, video.width)


def _speedups(video: Video) -> list[float]:
    speedups: list[float] = [1]
    for speedup in (video.speedup, *(each * video.rate for each in _INTERVALS), *_SPEEDUPS):
        is_new = all(abs(speedup / each - 1) > _SAME_SPEEDUP for each in speedups)
        if is_new and speedup >= _SPEEDUPS[0]:
            speedups.append(speedup)
    return speedups


def _recording(chain: list[ScannedClip], given_offset: float) -> Recording:
    """Its seconds are the videos' own, which a timelapse has yet to stretch."""
    first, seconds, end = chain[0].clip, [], 0.0
    for clip, scan in chain:
        start = end if clip.clock.start is None else (clip.start - first.start) / clip.video.speedup
        seconds += [start + frame.seconds for frame in scan.frames]
        end = max(start + clip.video.duration, seconds[-1])
    frames = [frame for _, scan in chain for frame in scan.frames]
    is_tied = any(clip.clock.basis is Basis.TIED for clip, _ in chain)
    return Recording(
        some_of([clip.video.path for clip, _ in chain]),
        first.start,
        Basis.TIED if is_tied else first.clock.basis,
        end,
        first.video.duration,
        EgoMotion.of(np.array(seconds), frames, chain[0].scan.width),
        given_offset,
    )


def _on_track(chain: list[ScannedClip], recording: Recording, reporter: Reporter) -> Georeference:
    video = chain[0].clip.video
    tracks = by_vehicle(track for clip, _ in chain for track in clip.tracks)
    is_settled = video.speedup == 1 or recording.basis is Basis.TIED
    return georeference(
        recording, tracks, reporter, [video.speedup] if is_settled else _speedups(video)
    )


def _drive(
    chain: list[ScannedClip], options: SurveyOptions, reporter: Reporter, is_placed: bool = True
) -> Drive:
    (first, scan), recording = chain[0], _recording(chain, options.time_offset or 0)
    if is_placed and first.tracks:
        reference = _on_track(chain, recording, reporter)
    else:
        reference = unplaced(recording.start + recording.motion.seconds * first.video.speedup)
    scanned = [(clip.video.path, frame) for clip, scan in chain for frame in scan.frames]
    frames = [
        PosedFrame(
            file,
            frame.seconds,
            utc(time) if first.start else None,
            frame.detections,
            frame.motion,
            doubt,
            error,
            time - reference.times[0],
        )
        for (file, frame), time, doubt, error in zip(
            scanned,
            reference.times.tolist(),
            reference.doubts,
            reference.errors.tolist(),
            strict=True,
        )
    ]
    is_panorama = first.video.is_panorama
    looks_back = recording.motion.looks_back and not is_panorama
    if looks_back:
        reporter.note(f"The camera of {recording.name} looks back.")
    lens, yaw = LensGuess.of(options.fov), math.pi * looks_back
    return Drive(frames, *scan.size, lens, reference.poses, reference.plane, yaw, is_panorama)
