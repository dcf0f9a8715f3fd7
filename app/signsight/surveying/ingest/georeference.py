"""Lay a recording on its GPS track, and say what had to be assumed for that."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import Doubles, Plane
from signsight.surveying.gps.clock import Basis
from signsight.surveying.gps.route import Poses, gap_errors, poses_on
from signsight.surveying.gps.track import GpsTrack
from signsight.surveying.ingest.ego_motion import TICK
from signsight.surveying.ingest.motion_match import GpsMotion, contradicted
from signsight.surveying.ingest.sync import MISMATCH, UNCONFIRMED, Recording, Sync, synchronize
from signsight.surveying.job import Reporter

_MOST_CLASHES = 0.5  # Of the frames. With more, whatever still matches does so by chance.


class Georeference(NamedTuple):
    """Each array and list has an entry for each frame."""

    times: Doubles  # In UTC, as far as that could be found.
    plane: Plane | None
    poses: Poses
    doubts: list[str | None]
    errors: Doubles  # Metres along the route.


def georeference(
    recording: Recording,
    tracks: Sequence[GpsTrack],
    reporter: Reporter,
    speedups: Sequence[float] = (1,),
) -> Georeference:
    """Raises if the recording cannot be laid on any of the tracks."""
    is_tied = recording.basis is Basis.TIED
    sync = Sync(tracks[0], 0, speedups[0]) if is_tied else synchronize(recording, tracks, speedups)
    motion, start = recording.motion.sped_up(sync.speedup), recording.start + sync.offset
    times, plane = start + motion.seconds, sync.track.plane_at(start)
    gps = GpsMotion.of(sync.track, start, round(motion.seconds[-1] / TICK) + 1)
    clashes = contradicted(motion, gps, is_tied)
    if clashes.mean() > _MOST_CLASHES and not is_tied:
        sync = sync._replace(doubt=MISMATCH)
    speeds = np.interp(motion.seconds, np.arange(len(gps.speeds)) * TICK, gps.speeds)
    errors = np.hypot(np.nan_to_num(speeds) * sync.error, gap_errors(sync.track, plane, times))
    for note in _notes(recording.name, sync, float(clashes.mean()), len(tracks) > 1):
        reporter.note(note)
    poses = poses_on(sync.track, plane, times)
    if missed := math.ceil(100 * np.isnan(poses.points[:, 0]).mean()):
        reporter.note(
            f"The GPS track misses {missed}% of {recording.name}. "
            "Signs seen only there have no place."
        )
    doubts = [MISMATCH if clash else sync.doubt for clash in clashes]
    return Georeference(times, plane, poses, doubts, errors)


def unplaced(times: Doubles) -> Georeference:
    unknown = times * np.nan
    poses = Poses(np.stack([unknown, unknown], axis=1), unknown, unknown, unknown)
    return Georeference(times, None, poses, [None] * len(times), times * 0)


def _notes(name: str, sync: Sync, clashing: float, had_choice: bool) -> list[str]:
    cause = f"it shows {sync.meaning}" if sync.meaning else "that fits the GPS track best"
    mend = "Check the camera's clock, and give its error with --time-offset (0 if it is right)."
    notes = {
        f"{name} is laid on {sync.track.name}.": had_choice,
        f"{name} is taken as a timelapse, {sync.speedup:.3g} times as fast.": sync.speedup != 1,
        f"The clock of {name} was moved by {sync.offset:+.1f} s, as {cause}.": sync.offset,
        f"The motion in {name} fits more than one time, so its signs are marked for review. "
        f"{mend}": sync.doubt == UNCONFIRMED,
        f"The motion in {name} does not match the GPS track, so its signs are marked for review. "
        f"{mend}": sync.doubt == MISMATCH,
        f"For {clashing:.0%} of {name}, the motion does not match the GPS track. The signs there "
        "are marked for review.": clashing and sync.doubt != MISMATCH,
    }
    return [note for note, holds in notes.items() if holds]
