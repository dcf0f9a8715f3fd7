"""Run the stages of a survey in order, from the input files to the written inventory.

Whatever can be refused cheaply is checked first: the state, the output folder, the earlier
inventory, the inputs and the model. Only then are the frames scanned, which takes nearly all of the
time. The scans are stored as they finish, so that an interrupted survey can resume.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from signsight.errors import InputError, ModelError
from signsight.model.model import Model
from signsight.surveying.comparison.previous import last_reviewed, read_previous
from signsight.surveying.comparison.reconcile import reconcile
from signsight.surveying.continuation.handover import next_state, take_over_clock, take_over_lens
from signsight.surveying.continuation.identity import identified
from signsight.surveying.continuation.state import State
from signsight.surveying.describing.coverage import Coverage
from signsight.surveying.describing.signs import Findings, find_signs
from signsight.surveying.gps.files import read_tracks
from signsight.surveying.gps.track import by_vehicle
from signsight.surveying.ingest.clips import Clip, chains, read_clips
from signsight.surveying.ingest.inputs import find_inputs
from signsight.surveying.ingest.mounting import turn_upright, upside_down_photos
from signsight.surveying.ingest.photo_drives import ScannedPhoto, photo_drives
from signsight.surveying.ingest.video_drives import ScannedClip, timelapse_speedup, video_drives
from signsight.surveying.inventory.faces import translated
from signsight.surveying.inventory.geojson import header_of
from signsight.surveying.inventory.gis import Json
from signsight.surveying.inventory.sign import Inventory
from signsight.surveying.inventory.stretch import Stretch
from signsight.surveying.job import Note, Reporter, SurveyOptions
from signsight.surveying.limits.course import leading_drives, looks_ahead
from signsight.surveying.limits.scope import Vehicle
from signsight.surveying.limits.stretches import walk
from signsight.surveying.output.files import Contents
from signsight.surveying.output.folder import (
    check_free,
    earlier_survey_id,
    staging_dir,
    write_survey,
)
from signsight.surveying.result import Survey
from signsight.surveying.scanning.scan import Scanner
from signsight.surveying.scanning.store import open_store
from signsight.text.wording import some_of

# If no file can be read, the error names the causes for this many of them. The notes have all.
_MAX_NAMED_CAUSES = 3


def run(options: SurveyOptions, load: Callable[[], Model], reporter: Reporter) -> Survey:
    """Survey the inputs, write the result if `options.out` is set, and return it.

    Args:
        options: What to survey and how.
        load: Returns the model to use. It is called once the inputs have been checked.
        reporter: Receives the notes, the progress and the files that were left out.
    """
    out, note = options.out, reporter.note
    state = State.decoded(options.state) if options.state else State()
    if out:
        check_free(out, options.overwrite)
        # The folder's review is used after the scan, but a damaged one is refused before it.
        last_reviewed(out, lambda sentence: None)
    previous = read_previous(options.previous, out, note) if options.previous else None
    files = find_inputs(options, reporter)
    tracks = by_vehicle(track for file in options.gps for track in read_tracks(file, note))
    clips = read_clips(files, tracks, options, reporter, state.course.end if state.course else None)
    take_over_clock(state, clips)
    model = load()
    if not model.has_locator:
        raise ModelError(f"The model {model.name} has no locator, so it cannot search a scene.")
    with staging_dir(out) if out else nullcontext() as staging:
        with open_store(staging and staging / "progress.sqlite", model.version) as store:
            scanner = Scanner(model, store, options, reporter)
            scanner.expect((clip.video for clip in clips), len(files.photos))
            videos = _scan_clips(clips, scanner, model, reporter)
            turned = upside_down_photos(files.photos, options.limits, model, reporter)
            photos = [ScannedPhoto(*each) for each in scanner.photos(files.photos, turned)]
            _note_crowded(videos, photos, note)
            drives = video_drives(videos, options, reporter)
            drives += photo_drives(photos, tracks, options, reporter)
            if reporter.refusals and not drives:
                # Raising here keeps the stored scans, so a retry with other options is quick.
                raise reporter.refusals[0]
            take_over_lens(state, drives)
            findings = find_signs(drives, model, store.crop, reporter, options.country)
        inventory, limits, state = conclude(findings, model, state, previous, options, note)
        routes = [drive.route for drive in drives]
        extras: dict[str, Any] = {
            "unrecognized": findings.unrecognized,
            "upside_down": turned,
            "limits": [_limit_feature(each, options) for each in limits],
            "lang": options.lang,
        }
        if out and staging and drives:
            inventory = write_survey(inventory, routes, model, staging, out, **extras)
    if not drives:
        causes = " ".join(reporter.causes[:_MAX_NAMED_CAUSES])
        raise InputError(
            f"None of the files could be read, so there is no survey. {causes}".strip()
        )
    for refusal in reporter.refusals:
        note(str(refusal))
    if tracks and not videos and all(photo.scan.geotag.place for photo in photos):
        note(f"{some_of(options.gps)} was not used: every photo has a place of its own.")
    contents = Contents(inventory, routes, model, **extras)
    return Survey(
        (translated(sign, options.lang) for sign in inventory.signs),
        limits=limits,
        state=state.encoded(),
        notes=reporter.notes,
        unread=reporter.unread,
        header=header_of(inventory, (out and earlier_survey_id(out)) or contents.digest),
        files=contents.files,
    )


def conclude(
    findings: Findings,
    model: Model,
    state: State,
    previous: Inventory | None,
    options: SurveyOptions,
    note: Note,
) -> tuple[Inventory, list[Stretch], State]:
    """Number the signs that were found, and derive the limits along the drive from them.

    The limits follow the signs as they are listed, so a reviewer's decisions count.

    Returns:
        The inventory, the stretches, and the state for the next clip.
    """
    cut = state.course.checkpoint() if state.course else None
    earlier = [each.sighting() for each in state.signs]
    signs, sightings = identified(findings.signs, findings.sightings, earlier, cut)
    coverage = Coverage(findings.drives)
    inventory = reconcile(
        signs, coverage, model.classes, previous, options.out, note, state.last_id
    )
    sightings = [
        each if each.index is None else replace(each, sign=inventory.signs[each.index])
        for each in sightings
    ]
    leading = leading_drives(findings.drives)
    vehicle = Vehicle(options.vehicle, options.weight_t)
    stretches, checkpoint, is_continued = walk(leading, sightings, vehicle, options.country, cut)
    drives = {each.drive for each in findings.drives if each.drive.plane and looks_ahead(each)}
    if unused := drives - {each.drive for each in leading}:
        names = some_of(sorted(drive.frames[0].source for drive in unused))
        note(f"No limits for {names}: the time is unknown, or another recording covers it.")
    if cut and cut.tail and not is_continued:
        note(
            "This clip does not begin when and where the state's clip ended, so the limit is not "
            "known at its start."
        )
    last_id = max([inventory.last_id, *(sign.id for sign in inventory.signs)])
    return inventory, stretches, next_state(last_id, sightings, checkpoint, leading)


def _limit_feature(stretch: Stretch, options: SurveyOptions) -> Json:
    """Return a stretch as a feature of limits.geojson, which also names the vehicle."""
    feature = stretch.__geo_interface__
    feature["properties"] |= {"vehicle": options.vehicle, "weight_t": options.weight_t}
    return feature


def _scan_clips(
    clips: list[Clip], scanner: Scanner, model: Model, reporter: Reporter
) -> list[ScannedClip]:
    """Scan the videos, with each recording turned upright. A file that fails is left out."""
    recordings = chains(clips)
    for chain in recordings:
        turn_upright([clip.video for clip in chain], model, reporter)
    in_order = [clip for chain in recordings for clip in chain]
    scans = scanner.videos([clip.video for clip in in_order])
    # A timelapse that the metadata does not declare is recognized only from its scan, and is then
    # scanned again at its true speed. Its files seem to have gaps, so each is a chain of its own.
    timelapses = []
    for clip, *others in recordings:
        if not others and clip.video in scans:
            speedup = timelapse_speedup(ScannedClip(clip, scans[clip.video]))
            if speedup != clip.video.speedup:
                clip.video.speedup = speedup
                timelapses.append(clip.video)
    scanner.expect(timelapses)
    scans |= scanner.videos(timelapses)
    return [ScannedClip(clip, scans[clip.video]) for clip in in_order if clip.video in scans]


def _note_crowded(videos: list[ScannedClip], photos: list[ScannedPhoto], note: Note) -> None:
    """Tell the user of the files in which a picture had more candidates than the detector keeps."""
    scans = [*((clip.video.path, scan) for clip, scan in videos), *photos]
    if crowded := [file for file, scan in scans if any(frame.truncated for frame in scan.frames)]:
        note(f"Too crowded to search in full, so signs may be missing: {some_of(crowded)}.")
