"""Hand a clip's clock, lens and signs over to the next clip.

Ten seconds of a straight road tell little of a camera's clock or lens. So each clip starts from
what the clips before it have found, and refines that.
"""

from collections.abc import Sequence

from signsight.surveying.continuation.identity import is_near
from signsight.surveying.continuation.state import (
    MAX_REMEMBERED_SIGNS,
    CourseEnd,
    KnownLens,
    RememberedSign,
    State,
)
from signsight.surveying.describing.sightings import Sighting
from signsight.surveying.geometry.lens import REFERENCE_RADIUS, FlatLens, LensGuess
from signsight.surveying.gps.clock import Basis, Clock
from signsight.surveying.ingest.clips import MAX_SEAM_SECONDS, Clip, chains
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.limits.roadside import likeliest_speed_sign
from signsight.surveying.limits.stretches import Checkpoint
from signsight.surveying.placing.placing import PlacedDrive

# The relative standard deviation of a focal length that is handed over is at least this, so that
# each clip can still correct it.
_MIN_FOCAL_ERROR = 0.04


def take_over_clock(state: State, clips: Sequence[Clip]) -> None:
    """Correct the clocks of the videos that follow the state's clip, as that clip's was."""
    if state.course is None or state.clock_offset is None:
        return
    for chain in chains(clips):
        if abs(chain[0].start + state.clock_offset - state.course.end) <= MAX_SEAM_SECONDS:
            for clip in chain:
                if clip.clock.basis is not Basis.TIED:
                    clip.clock = Clock(clip.start + state.clock_offset, Basis.VOUCHED)
                    clip.correction = state.clock_offset


def take_over_lens(state: State, drives: Sequence[Drive]) -> None:
    """Start the calibration of the state's camera from its lens, unless a better one is given."""
    lens = state.lens
    for drive in drives:
        if lens and lens.size == (drive.width, drive.height) and lens.error < drive.lens.error:
            drive.lens = LensGuess(lens.fov, lens.error)


def next_state(
    last_id: int,
    sightings: Sequence[Sighting],
    checkpoint: Checkpoint | None,
    drives: Sequence[PlacedDrive],
) -> State:
    """Return the state for the next clip.

    Args:
        last_id: The highest id that a sign has got.
        sightings: The sightings of the earlier clips and of this one, with their ids.
        checkpoint: The end of this clip's course, if it has a clock.
        drives: The drives that make up that course, in order.
    """
    return State(
        last_id=last_id,
        signs=[RememberedSign.of(each) for each in _worth_remembering(sightings, checkpoint)],
        course=CourseEnd.of(checkpoint) if checkpoint else None,
        lens=_lens_of(drives[-1]) if drives else None,
        clock_offset=drives[-1].drive.clock_offset if drives else None,
    )


def _lens_of(placed: PlacedDrive) -> KnownLens | None:
    """Return a drive's calibrated lens, or None for a 360-degree camera, which needs none."""
    lens, drive = placed.camera.lens, placed.drive
    if not isinstance(lens, FlatLens):
        return None
    fov, error = lens.as_pinhole(REFERENCE_RADIUS).fov, max(placed.focal_error, _MIN_FOCAL_ERROR)
    return KnownLens(size=(drive.width, drive.height), fov=fov, error=error)


def _worth_remembering(sightings: Sequence[Sighting], cut: Checkpoint | None) -> list[Sighting]:
    """Choose one sighting of each of the latest signs, the oldest first.

    Of the sightings near the cut, which the next clip walks along again, the best is chosen. An
    unrecognized sign is remembered only there, and only if it may be a speed sign.
    """
    ranked = sorted(sightings, key=lambda each: (is_near(each, cut), each.rank))
    listed = {each.sign.id: each for each in ranked if each.is_listed}
    unlisted = (
        each
        for each in ranked
        if not each.is_listed and is_near(each, cut) and likeliest_speed_sign(each)
    )
    in_order = sorted(
        [*listed.values(), *unlisted], key=lambda each: (each.time or 0, each.sign.id)
    )
    return in_order[-MAX_REMEMBERED_SIGNS:]
