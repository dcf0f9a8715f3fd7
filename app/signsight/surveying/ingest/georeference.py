"""Give each frame of a recording its UTC time and its pose on the GPS track.

The clock is synchronized first, and the frames whose motion contradicts the track are marked. Every
correction and assumption is reported to the user.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import Doubles, Plane
from signsight.surveying.gps.clock import Basis
from signsight.surveying.gps.route import Poses, gap_errors, poses_on
from signsight.surveying.gps.track import GpsTrack
from signsight.surveying.ingest.ego_motion import TICK_SECONDS
from signsight.surveying.ingest.motion_match import GpsMotion, mismatched_frames
from signsight.surveying.ingest.sync import MISMATCH, UNCONFIRMED, Recording, Sync, synchronize
from signsight.surveying.job import Reporter

# If the camera's motion contradicts the GPS track in more than this share of a recording's frames,
# all its signs are marked for review, since the rest then matches only by chance.
_MAX_MISMATCH_SHARE = 0.5


class Georeference(NamedTuple):
    """The time and pose of each frame of a recording.

    Attributes:
        times: Each frame's seconds since 1970, corrected to UTC where a track allowed that.
        plane: The local plane of the poses, or None if there is no GPS.
        poses: Each frame's position and heading.
        doubts: For each frame, the reason why its signs need a review, or None.
        errors: Each frame's error along the route in metres, from clock error and GPS gaps.
    """

    times: Doubles
    plane: Plane | None
    poses: Poses
    doubts: list[str | None]
    errors: Doubles


def georeference(
    recording: Recording,
    tracks: Sequence[GpsTrack],
    reporter: Reporter,
    speedups: Sequence[float] = (1,),
) -> Georeference:
    """Align a recording with the GPS track that fits it, and report what was corrected.

    Args:
        recording: The pictures' motion, and their times by the camera's clock.
        tracks: The candidate GPS tracks, one for each vehicle.
        reporter: Receives a note for each correction and doubt.
        speedups: The candidate timelapse speed-ups. The first is the default.

    Raises:
        InputError: If the recording lies outside every track, or fits two equally well.
    """
    is_tied = recording.basis is Basis.TIED
    sync = Sync(tracks[0], 0, speedups[0]) if is_tied else synchronize(recording, tracks, speedups)
    motion, start = recording.motion.sped_up(sync.speedup), recording.start + sync.offset
    times, plane = start + motion.seconds, sync.track.plane_at(start)
    gps = GpsMotion.of(sync.track, start, round(motion.seconds[-1] / TICK_SECONDS) + 1)
    mismatches = mismatched_frames(motion, gps, is_tied)
    if mismatches.mean() > _MAX_MISMATCH_SHARE and not is_tied:
        sync = sync._replace(doubt=MISMATCH)
    speeds = np.interp(motion.seconds, np.arange(len(gps.speeds)) * TICK_SECONDS, gps.speeds)
    errors = np.hypot(np.nan_to_num(speeds) * sync.error, gap_errors(sync.track, plane, times))
    for note in _notes(recording.name, sync, float(mismatches.mean()), len(tracks) > 1):
        reporter.note(note)
    poses = poses_on(sync.track, plane, times)
    if missed := math.ceil(100 * np.isnan(poses.points[:, 0]).mean()):
        reporter.note(
            f"The GPS track misses {missed}% of {recording.name}. "
            "Signs seen only there have no place."
        )
    doubts = [MISMATCH if mismatch else sync.doubt for mismatch in mismatches]
    return Georeference(times, plane, poses, doubts, errors)


def unplaced(times: Doubles) -> Georeference:
    """Return the georeference of frames that have `times` but no GPS: all poses are NaN."""
    unknown = times * np.nan
    poses = Poses(np.stack([unknown, unknown], axis=1), unknown, unknown, unknown)
    return Georeference(times, None, poses, [None] * len(times), times * 0)


def _notes(name: str, sync: Sync, mismatch_share: float, had_choice: bool) -> list[str]:
    """Word the user's notes on how the recording `name` was aligned with its track.

    `mismatch_share` is the share of its frames that contradict the track, and `had_choice` says
    whether there were several tracks.
    """
    cause = f"it shows {sync.meaning}" if sync.meaning else "that fits the GPS track best"
    advice = "Check the camera's clock, and give its error with --time-offset (0 if it is right)."
    notes = {
        f"{name} is laid on {sync.track.name}.": had_choice,
        f"{name} is taken as a timelapse, {sync.speedup:.3g} times as fast.": sync.speedup != 1,
        f"The clock of {name} was moved by {sync.offset:+.1f} s, as {cause}.": sync.offset,
        f"The motion in {name} fits more than one time, so its signs are marked for review. "
        f"{advice}": sync.doubt == UNCONFIRMED,
        f"The motion in {name} does not match the GPS track, so its signs are marked for review. "
        f"{advice}": sync.doubt == MISMATCH,
        f"For {mismatch_share:.0%} of {name}, the motion does not match the GPS track. "
        "The signs there are marked for review.": mismatch_share and sync.doubt != MISMATCH,
    }
    return [note for note, holds in notes.items() if holds]
