"""The checks that tell a sign from what only looks like one, on hand-built tracks."""

from types import SimpleNamespace

import numpy as np

from signsight.catalogue import Height
from signsight.surveying.geometry.lens import FlatLens
from signsight.surveying.gps.route import Poses
from signsight.surveying.placing import plausibility
from signsight.surveying.placing.trajectory import Trajectory
from signsight.surveying.placing.triangulation import Track
from signsight.surveying.tracking.camera import Camera


def test_an_object_that_pulls_away_from_a_creeping_camera_moves_with_the_traffic():
    camera, progress = Camera(FlatLens(0.6)), np.linspace(0, 1, 6)
    along = 0.2 * progress
    poses = Poses(np.column_stack([0 * along, along]), 0 * along, 0 * along + 0.03, along)
    observations = [
        SimpleNamespace(
            number=number,
            box=tuple(0.6 * np.array([2.7, -1.3, 3.3, -0.7]) / distance),
            height=0.36 / distance,
            size_error=0.06,
            frame=SimpleNamespace(doubt=None),
            drive=SimpleNamespace(plane=True),
        )
        for number, distance in enumerate(15 + 3 * progress)
    ]
    track = Track.of(observations, Trajectory(poses, np.zeros(6, int)), camera, Height(0.6, 0.2))
    sign, calibration = SimpleNamespace(category="danger"), SimpleNamespace(camera=camera)
    objections = plausibility._geometric_objections(track, sign, calibration)
    assert objections == [plausibility._MOVES_WITH_TRAFFIC]
