"""Run the stages of a survey in order, from the input files to the written inventory.

Whatever can be refused cheaply is checked first: the output folder, the earlier inventory, the
inputs and the model. Only then are the frames scanned, which takes nearly all of the time. The
scans are stored as they finish, so that an interrupted survey can resume.
"""

from collections.abc import Callable

from signsight.errors import InputError, ModelError
from signsight.model.model import Model
from signsight.surveying.comparison.previous import last_reviewed, read_previous
from signsight.surveying.comparison.reconcile import reconcile
from signsight.surveying.describing.signs import find_signs
from signsight.surveying.gps.files import read_tracks
from signsight.surveying.gps.track import by_vehicle
from signsight.surveying.ingest.clips import Clip, chains, read_clips
from signsight.surveying.ingest.inputs import find_inputs
from signsight.surveying.ingest.model_choice import default_model
from signsight.surveying.ingest.mounting import turn_upright, upside_down_photos
from signsight.surveying.ingest.photo_drives import ScannedPhoto, photo_drives
from signsight.surveying.ingest.video_drives import ScannedClip, timelapse_speedup, video_drives
from signsight.surveying.inventory.sign import Sign
from signsight.surveying.job import Note, Reporter, SurveyOptions
from signsight.surveying.output.folder import check_free, staging_dir, write_survey
from signsight.surveying.scanning.scan import Scanner
from signsight.surveying.scanning.store import open_store
from signsight.text.wording import some_of


def run(options: SurveyOptions, load: Callable[[str], Model], reporter: Reporter) -> list[Sign]:
    """Survey the inputs, write the result if `options.out` is set, and return the signs.

    Args:
        options: What to survey and how.
        load: Returns the model to use. It is called with the name of the shipped model that suits
            the drive's place, which it may ignore if the user chose another.
        reporter: Receives the notes, the progress and the files that were left out.
    """
    out, note = options.out, reporter.note
    if out:
        check_free(out, options.overwrite)
        # The folder's review is used after the scan, but a damaged one is refused before it.
        last_reviewed(out, lambda sentence: None)
    previous = read_previous(options.previous, out, note) if options.previous else None
    files = find_inputs(options, reporter)
    tracks = by_vehicle(track for file in options.gps for track in read_tracks(file, note))
    clips = read_clips(files, tracks, options, reporter)
    model = load(default_model(options.country, clips, files.photos, tracks))
    if not model.has_locator:
        raise ModelError(f"The model {model.name} has no locator, so it cannot search a scene.")
    with staging_dir(out) as staging:
        with open_store(staging / "progress.sqlite", model.manifest.fingerprint) as store:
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
            unrecognized: list[Sign] = []
            signs, coverage = find_signs(
                drives, model, store.crop, reporter, options.country, unrecognized
            )
        inventory = reconcile(signs, coverage, model.classes, previous, out, note)
        if out and drives:
            routes = [drive.route for drive in drives]
            inventory = write_survey(
                inventory,
                routes,
                model,
                staging,
                out,
                unrecognized=unrecognized,
                upside_down=turned,
            )
    if not drives:
        raise InputError("None of the files could be read, so there is no survey.")
    for refusal in reporter.refusals:
        note(str(refusal))
    if tracks and not videos and all(photo.scan.geotag.place for photo in photos):
        note(f"{some_of(options.gps)} was not used: every photo has a place of its own.")
    return inventory.signs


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
