"""Build drives from scanned videos.

Consecutive files of one camera are joined into one recording, which is then aligned with its GPS
track. This module also detects a timelapse, by trying common speed-ups against the track.
"""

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

# The seconds between frames that cameras commonly offer for a timelapse. Each, times a video's
# frame rate, is a speed-up that is tried when the video is matched to its GPS track.
_TIMELAPSE_INTERVALS = (0.2, 0.5, 1, 2, 3, 5)
# The speed-up factors that cameras commonly offer for a timelapse, in increasing order. Each is
# tried when a video is matched to its GPS track.
_TIMELAPSE_SPEEDUPS = (2, 3, 4, 5, 6, 8, 10, 15, 20, 30)
# Candidate speed-ups of a timelapse that differ by less than this fraction, such as 5.994 and 6,
# count as one. Otherwise they would share the probability, and neither could be confirmed.
_SPEEDUP_TOLERANCE = 0.02
# When a video is tested for being a timelapse, its motion is measured again on every frame if
# optical flow succeeded for less than this share of the sampled frames, which are then too far
# apart.
_MIN_FLOW_SUCCESS_SHARE = 0.9
# A video whose motion matches its GPS track at normal speed with higher log-odds than this is not
# tried as a timelapse, which saves time.
_MIN_CLEAR_MATCH_LOG_ODDS = 5
# A video is tried as a timelapse only if its GPS track lasts more than this many times as long as
# the video plays.
_MIN_TRACK_LENGTH_RATIO = 1.5
# To find a timelapse's speed-up, optical flow may be run on every frame and not on a sample. Only
# this many frames from the video's start are then used, which bounds the run time.
_MAX_DENSE_FRAMES = 600
# A drive lasts at most this many seconds of video beyond its last searched frame. The header of a
# damaged video promises more than it holds.
_MAX_LAST_FRAME_SECONDS = 1


class ScannedClip(NamedTuple):
    """A video with its clock and GPS tracks, and the detections and motion of its frames."""

    clip: Clip
    scan: Scan


def video_drives(
    videos: list[ScannedClip], options: SurveyOptions, reporter: Reporter
) -> list[Drive]:
    """Join consecutive videos into drives, and align each drive with its GPS track.

    A video that cannot be aligned is reported to `reporter`, and the others are still returned.
    """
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
        # If the track fits another video, the clock is fine and GPS was merely off for this one.
        if used.intersection(chain[0].clip.tracks):
            reporter.note(f"{refusal} Its signs are listed without a place.")
            drives.append(_drive(chain, options, reporter, is_placed=False))
        else:
            reporter.refuse([clip.video.path for clip, _ in chain], refusal)
    return drives


def timelapse_speedup(scanned: ScannedClip) -> float:
    """Return the speed-up at which a video's motion fits its GPS track best: 1 if no timelapse.

    A speed-up that is already known from embedded GPS is kept. If the result differs from the
    video's present speed-up, the caller scans the video again with more frames.
    """
    clip, scan = scanned
    recording = _recording([scanned], 0)
    is_track_long_enough = any(
        each.end - each.start > _MIN_TRACK_LENGTH_RATIO * recording.length for each in clip.tracks
    )
    if clip.clock.basis is Basis.TIED or clip.video.speedup != 1 or not is_track_long_enough:
        return clip.video.speedup
    with suppress(InputError):
        if synchronize(recording, clip.tracks).log_odds > _MIN_CLEAR_MATCH_LOG_ODDS:
            return 1
    with suppress(InputError):  # `video_drives` meets the same error later and reports it.
        measured = np.isfinite(recording.motion.pans[1:]).sum()
        if measured < _MIN_FLOW_SUCCESS_SHARE * (len(scan.frames) - 1):
            dense = _dense_motion(clip.video)._replace(approaches=recording.motion.approaches)
            recording = recording._replace(motion=dense)
        return synchronize(recording, clip.tracks, _candidate_speedups(clip.video)).speedup
    return 1


def _dense_motion(video: Video) -> EgoMotion:
    """Measure the camera's motion between all consecutive frames at the start of a video."""
    frames, before = [], None
    for seconds, pixels in itertools.islice(video.frames(), _MAX_DENSE_FRAMES):
        after = Thumbnail.of(Picture(pixels, is_panorama=video.is_panorama))
        frames.append(FrameResult(seconds, before and motion_between(before, after), []))
        before = after
    return EgoMotion.of(np.array([frame.seconds for frame in frames]), frames, video.width)


def _candidate_speedups(video: Video) -> list[float]:
    """List the distinct speed-ups to try for a video: 1, its present one, and the common ones."""
    speedups: list[float] = [1]
    by_interval = (each * video.rate for each in _TIMELAPSE_INTERVALS)
    for speedup in (video.speedup, *by_interval, *_TIMELAPSE_SPEEDUPS):
        is_new = all(abs(speedup / each - 1) > _SPEEDUP_TOLERANCE for each in speedups)
        if is_new and speedup >= _TIMELAPSE_SPEEDUPS[0]:
            speedups.append(speedup)
    return speedups


def _recording(chain: list[ScannedClip], given_offset: float) -> Recording:
    """Join consecutive scanned videos into one recording, whose clock is then matched to GPS.

    Its times are playback seconds, not yet multiplied by a timelapse's speed-up.
    """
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
    """Align a chain of videos with GPS. For a suspected timelapse, the speed-up is fitted again."""
    video = chain[0].clip.video
    tracks = by_vehicle(track for clip, _ in chain for track in clip.tracks)
    is_settled = video.speedup == 1 or recording.basis is Basis.TIED
    return georeference(
        recording, tracks, reporter, [video.speedup] if is_settled else _candidate_speedups(video)
    )


def _drive(
    chain: list[ScannedClip], options: SurveyOptions, reporter: Reporter, is_placed: bool = True
) -> Drive:
    """Build the drive of a chain of consecutive videos. GPS is used only if `is_placed` is set."""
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
    drive = Drive(frames, *scan.size, lens, reference.poses, reference.plane, yaw, is_panorama)
    seconds, speedup = recording.motion.seconds, first.video.speedup
    rest = min(recording.length - seconds[-1], _MAX_LAST_FRAME_SECONDS)
    drive.last_frame_seconds = float(rest * speedup)
    if reference.plane and reference.doubts[-1] is None:
        moved = reference.times[0] - seconds[0] * speedup - recording.start
        drive.clock_offset = float(first.correction + moved)
    return drive
