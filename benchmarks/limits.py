"""Measure the limit in force on random simulated drives, surveyed whole and clip by clip.

    python -m benchmarks.limits [--model NAME] [--seeds FIRST STOP] [--videos FOLDER]

The videos are drawn once, and kept in that folder for the next run. The library surveys each whole
drive. Its clips go to two servers in turn, so that nothing but the state connects them. Shares
are of the distance driven, gaps included.
"""

import argparse
import math
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import cycle
from pathlib import Path

import httpx
import numpy as np
from scipy.optimize import linear_sum_assignment

import signsight
from benchmarks.servers import SERVE, running
from examples.random_drives import RandomDrive, random_drive, write_random_drive
from signsight.surveying.geometry.earth import Plane
from signsight.surveying.inventory.gis import Json, place_of

_SCORED_SEEDS = (2000, 2020)  # The first seed that is scored, and the one after the last.
_STEP_SECONDS = 0.02  # The limits are compared at this interval, which is under half a metre.
# A limit that differs from the truth only this near to a true change is counted apart too. That is
# a car's length: the law does not say which end of it must have passed the sign.
_NEAR_CHANGE_METRES = 5
_MAX_SAME_SIGN_METRES = 12  # Signs of two surveys that are further apart are not the same.
_VIDEOS = Path(tempfile.gettempdir()) / "signsight-random-drives"


def limits(
    model_name: str = "world", seeds: Sequence[int] = _SCORED_SEEDS, videos: Path = _VIDEOS
) -> None:
    """Survey the drives with these seeds, and print a line for each and the totals."""
    model, totals, cases = signsight.load(model_name), Counter[str](), Counter[str]()
    with running(SERVE) as first, running(SERVE) as second:
        urls = cycle(f"http://127.0.0.1:{each.port}/survey" for each in (first, second))
        for seed in range(*seeds):
            made, folder = random_drive(seed), videos / str(seed)
            if not (folder / "drawn").exists():
                write_random_drive(made, folder)
                (folder / "drawn").touch()
            counts = _measured(made, folder, model, urls)
            totals.update(counts)
            cases.update(made.cases)
            print(f"{seed}: {_summary(counts)}", flush=True)
    print(f"\nAll, with {model.name} {model.version}: {_summary(totals)}")
    print(f"{totals['metres'] / 1000:.1f} km in {totals['clips']} clips. Cases: {dict(cases)}")


def _measured(
    made: RandomDrive, folder: Path, model: signsight.Model, urls: Iterator[str]
) -> dict[str, float]:
    """Survey one drive both ways, and return its metres and signs by outcome."""
    whole = signsight.survey(
        folder / "whole",
        model=model,
        vehicle=made.vehicle,
        weight_t=made.weight_t,
        report=lambda note: None,
    )
    options = {"model": model.name, "vehicle": made.vehicle, "weight_t": made.weight_t}
    fields, clips = {name: str(value) for name, value in options.items() if value}, []
    for clip in sorted((folder / "clips").glob("*.mp4")):
        uploads = {"files": clip, "gps": clip.with_suffix(".gpx")}
        files = {field: (file.name, file.read_bytes()) for field, file in uploads.items()}
        reply = httpx.post(next(urls), data=fields, files=files, timeout=600, trust_env=False)
        clips.append(reply.raise_for_status().json())
        fields["state"] = clips[-1]["state"]
    stretches = [each for clip in clips for each in clip["limits"]]
    by_id = {each["properties"]["id"]: each for clip in clips for each in clip["features"]}
    return {
        "clips": len(clips),
        **distances(made, [each.to_dict() for each in whole.limits], stretches),
        **sign_counts([each.__geo_interface__ for each in whole], list(by_id.values())),
    }


def distances(made: RandomDrive, whole: list[Json], clips: list[Json]) -> dict[str, float]:
    """Return the metres over which the two lists of stretches are right, wrong and equal."""
    seconds = np.arange(0, made.recordings[-1].stop, _STEP_SECONDS)
    travel = np.array([made.drive.travel(second) for second in seconds])
    metres, truth = (
        np.diff(travel, prepend=travel[0]),
        [made.limit_at(each) or 0 for each in seconds],
    )
    changes = np.r_[-math.inf, travel[1:][np.diff(truth) != 0]]
    is_far = abs(travel[:, None] - changes).min(axis=1) > _NEAR_CHANGE_METRES
    found = {"whole": _sampled(whole, made, seconds), "clips": _sampled(clips, made, seconds)}
    masks = {"metres": metres >= 0, "equal": found["whole"] == found["clips"]}
    for name, speeds in found.items():
        is_wrong = (speeds != truth) & (speeds != 0)
        masks |= {f"{name} right": speeds == truth, f"{name} wrong": is_wrong}
        masks[f"{name} wrong far"] = is_wrong & is_far
    return {name: float(metres[mask].sum()) for name, mask in masks.items()}


def _sampled(stretches: list[Json], made: RandomDrive, seconds: np.ndarray) -> np.ndarray:
    """Return the limit at each second of the drive, with 0 for null."""
    speeds = np.zeros(len(seconds))
    for each in stretches:
        times = (datetime.fromisoformat(each[key]) for key in ("start", "end"))
        start, end = ((at - made.drive.start) / timedelta(seconds=1) for at in times)
        speeds[(start <= seconds) & (seconds < end)] = each["maxspeed"] or 0
    return speeds


def sign_counts(whole: Sequence[Json], by_clips: Sequence[Json]) -> dict[str, float]:
    """Count the whole drive's signs, those that the clips list alike, and the clips' others.

    The signs are GeoJSON features.
    """

    def are_alike(one: Json, other: Json) -> bool:
        here, there = place_of(one), place_of(other)
        if not (here and there and one["properties"]["meaning"] == other["properties"]["meaning"]):
            return False
        return math.hypot(*Plane(*here).points(there)) <= _MAX_SAME_SIGN_METRES

    alike = np.array([[are_alike(one, other) for other in by_clips] for one in whole], float)
    alike = alike.reshape(len(whole), len(by_clips))
    same = alike[linear_sum_assignment(alike, maximize=True)].sum()
    return {"signs": len(whole), "same signs": same, "other signs": len(by_clips) - same}


def _summary(counts: dict[str, float] | Counter[str]) -> str:
    def share(name: str) -> str:
        return f"{counts[name] / counts['metres']:.2%}"

    parts = [
        f"{name} {share(f'{name} right')} right, {share(f'{name} wrong')} wrong "
        f"({share(f'{name} wrong far')} beyond {_NEAR_CHANGE_METRES} m of a change)"
        for name in ("whole", "clips")
    ]
    return (
        f"{'; '.join(parts)}; equal over {share('equal')}; the clips list "
        f"{counts['same signs']:.0f} of {counts['signs']} signs, "
        f"and {counts['other signs']:.0f} more"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="world")
    parser.add_argument("--seeds", type=int, nargs=2, default=_SCORED_SEEDS)
    parser.add_argument("--videos", type=Path, default=_VIDEOS)
    arguments = parser.parse_args()
    limits(arguments.model, arguments.seeds, arguments.videos)
