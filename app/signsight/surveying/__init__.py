"""Survey a drive: list each physical traffic sign in its videos or photos once, with its place.

Every frame is searched for signs (`scanning`) and matched to the GPS track (`gps`, `ingest`). The
detections are tracked across frames (`tracking`), triangulated (`placing`) and read (`describing`).
The signs keep the ids of an earlier clip (`continuation`) or inventory (`comparison`), and give the
speed limit along the drive (`limits`). All that is then written (`output`).
"""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from signsight.surveying.inventory.sign import Sign
from signsight.surveying.inventory.stretch import Stretch
from signsight.surveying.result import Survey

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from signsight.catalogue.speed_law import VehicleKind
    from signsight.model.model import Model
    from signsight.picture import PixelLimits

__all__ = ["Sign", "Stretch", "Survey", "survey"]

_log = logging.getLogger("signsight.survey")

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def survey(
    inputs: Paths,
    gps: Paths | None = None,
    *,
    model: Model | str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    previous: str | os.PathLike[str] | None = None,
    country: str | None = None,
    time_offset: float | None = None,
    fov: float | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    report: Callable[[str], None] = _log.warning,
    vehicle: VehicleKind = "car",
    weight_t: float | None = None,
    state: str | None = None,
    lang: str | None = None,
    executor: Executor | None = None,
    progress: Callable[[float, float], None] = lambda done, total: None,
    pixel_limits: PixelLimits | None = None,
) -> Survey:
    """List each traffic sign of a drive once, in its place, and tell the speed limit in force.

    Args:
        inputs: Videos, geotagged photos or folders of them, as one path or several.
        gps: GPX, NMEA, FIT, TCX or KML tracks. By default, a track beside a video or inside it
            is used.
        model: A loaded model, a shipped model's name or a model folder. The default is `world`.
        out: A folder for signs.geojson, signs.csv, limits.geojson, review.html and the crops.
            Without it, nothing is written.
        previous: An earlier survey's file or folder, or an export of OpenStreetMap's signs. Each
            sign's `change` then says how it differs, and ids and reviews are carried over.
        country: The signs' ISO 3166 country code. By default, each sign's place gives its country.
        time_offset: Seconds to add to the camera's clock to get UTC. By default, the offset is
            estimated from the drive.
        fov: The camera's horizontal field of view, in degrees. By default, it is estimated from
            the drive.
        overwrite: Whether a survey that already lies in `out` may be replaced.
        workers: The number of threads. The default is one for each core.
        report: Called with a sentence about each file that was not read whole, and about each
            assumption that had to be made. By default, the logger `signsight.survey` gets them.
        vehicle: The vehicle whose limit is told: "car", "hgv", "bus" or "motorcycle".
        weight_t: Its permitted mass in tonnes. Without it, a limit that depends on the weight is
            reported as a condition.
        state: The `state` of the survey of the clip before, which carries on the limit and the ids.
        lang: The language of the signs' names in the result, and of the review page. The written
            GeoJSON and CSV keep the English names.
        executor: Scans the files, with one task for each video or photo. Its workers must
            see the files under the same absolute paths, and the same model. By default, this
            process scans.
        progress: Called with the number of frames searched so far, and their total. An exception
            that it raises ends the survey.
        pixel_limits: The largest photos to decode. By default, those of `Model.predict`.

    Returns:
        The signs in the order in which they came into view, followed by the signs of `previous`
        that the drive did not see. The list also has `limits`, `state`, `notes` and `to_geojson`.

    Raises:
        InputError: If an option is wrong, no input can be read, `previous` or `state` cannot be
            trusted, or `out` holds files that must not be replaced.
        ModelError: If the model cannot be loaded, or has no locator to search a scene with.
    """
    # `import signsight` runs this module and must stay quick, so the heavy imports wait until here.
    from signsight.model.model import Model, load
    from signsight.picture import PixelLimits
    from signsight.runtime.shipped import WORLD
    from signsight.surveying.job import Reporter, SurveyOptions
    from signsight.surveying.pipeline import run

    options = SurveyOptions(
        inputs=_as_path_list(inputs),
        gps=_as_path_list(gps or []),
        out=None if out is None else Path(out),
        time_offset=time_offset,
        fov=fov,
        overwrite=overwrite,
        workers=workers,
        previous=None if previous is None else Path(previous),
        country=country,
        limits=pixel_limits or PixelLimits(),
        executor=executor,
        vehicle=vehicle,
        weight_t=weight_t,
        state=state,
        lang=lang,
    )

    def load_model() -> Model:
        return model if isinstance(model, Model) else load(model or WORLD)

    return run(options, load_model, Reporter(report, progress))


def _as_path_list(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))
