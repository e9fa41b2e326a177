"""Works out one route's LiDAR voxels and labels, frame by frame."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from data_collection.dataset.records import Measurement
from data_collection.dataset.route_folder import RouteFolder
from planner.plan import PATH_POINTS, WAYPOINTS, Plan, Signal
from policy import inputs
from policy.config import PolicyConfig
from training.labels import futures, manoeuvre, rasters
from training.labels.lane_choice import LaneChooser

RECORD = np.dtype(
    [
        ("pose", "f8", 3),
        ("motion", "f4", inputs.MOTION_FEATURES),
        ("targets_m", "f4", (2, 2)),
        ("waypoints_m", "f4", (WAYPOINTS, 2)),
        ("path_m", "f4", (PATH_POINTS, 2)),
        ("speeds_mps", "f4", WAYPOINTS),
        ("behaviours", "?", len(manoeuvre.Behaviours._fields)),
        ("situation", "u1"),
        ("signal", "i8"),
        ("stop_line_m", "f4"),
        ("centreline_m", "f4", (PATH_POINTS, 2)),
        ("on_centreline", "?", PATH_POINTS),
        ("lamp_tokens", "i8", manoeuvre.MOST_FACES),
        ("futures", "f2", (futures.MOST_BODIES, futures.STEPS, 5)),
    ]
)


class PreparedFrame(NamedTuple):
    record: np.ndarray
    planes: np.ndarray
    voxels: np.ndarray


def prepare(route: RouteFolder, lanes: np.ndarray, config: PolicyConfig) -> Iterator[PreparedFrame]:
    measurements = [route.measurement(index) for index in range(route.frame_count())]
    world = [(stored.pose, route.boxes(index)) for index, stored in enumerate(measurements)]
    scene, nothing = config.scene, np.zeros(0, np.uint8)
    centres_m = scene.extent.centres_m(scene.bev.field_cell_m) if scene else nothing
    chooser = LaneChooser(lanes, scene.extent) if scene else None
    for index, stored in enumerate(measurements):
        plan, line = stored.plan, manoeuvre.visible_stop_line(stored)
        later = 1 if route.is_posed else len(futures.TIMES_S)
        bodies = futures.futures_of(world[index : index + later])
        record = _record(stored, plan, bodies)
        if not (scene and chooser):
            yield PreparedFrame(record, nothing, inputs.NO_VOXELS)
            continue
        canvas, lidar_m = rasters.Canvas(scene.extent, scene.bev.field_cell_m), route.lidar_m(index)
        near = chooser.near(stored.pose, stored.floor_m)
        centre = manoeuvre.centreline(plan, rasters.centre_segments_m(near))
        record["centreline_m"], record["on_centreline"] = centre
        record["lamp_tokens"] = manoeuvre.lamp_tokens(line, stored.body_from_ego, config)
        drivable = canvas.fill(near["corners_m"])
        small_bodies, occupancy = rasters.occupancy(bodies, canvas)
        planes = [
            drivable,
            rasters.off_road(drivable, canvas),
            *rasters.lane_lines(near, canvas),
            rasters.risk(lidar_m, centres_m),
            rasters.distribution(plan, canvas),
            rasters.route(plan, canvas),
            rasters.stop_line(line, plan, canvas),
            small_bodies,
            *occupancy,
        ]
        yield PreparedFrame(record, np.stack(planes), inputs.occupied_voxels(lidar_m, scene))


def _record(stored: Measurement, plan: Plan, bodies: np.ndarray) -> np.ndarray:
    record, line = np.zeros((), RECORD), manoeuvre.visible_stop_line(stored)
    values = {
        "pose": tuple(stored.pose_estimate),
        "motion": inputs.motion_features(stored.motion),
        "targets_m": (stored.target_point, stored.target_point_next),
        "waypoints_m": plan.waypoints_m,
        "path_m": plan.path_m,
        "speeds_mps": plan.speeds_mps,
        "behaviours": tuple(manoeuvre.behaviours(stored.speed, plan, line, bodies)),
        "situation": manoeuvre.situation(stored, plan, line, bodies),
        "signal": line.signal if line else Signal.NONE,
        "stop_line_m": line.distance_m if line else 0.0,
        "futures": futures.padded(bodies)[:, 1:],
    }
    for name, value in values.items():
        record[name] = value
    return record
