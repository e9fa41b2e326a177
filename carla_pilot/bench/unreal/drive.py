"""A model's road and path along the recorded drive, from its pictures and from our renders."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import carla
import numpy as np

from carla_pilot.bench.unreal import sheets
from carla_pilot.bench.unreal.remounting import Remounting
from data_collection.episodes.extras import put
from data_collection.episodes.grounds import Grounds, TownData
from data_collection.episodes.sensing import LocalSensors
from data_collection.expert.world_reader import WorldReader
from data_collection.unreal.town01_drive import (
    BONNET_FROM_ROW,
    DRIVE_FRAME_S,
    DRIVE_RIG,
    DRIVE_TOWN,
    Town01Drive,
)
from pilot_core.errors import InputError
from pilot_core.frames import Pose
from pilot_core.progress import counted
from pilot_core.route_files import Route
from pilot_eval.builtin.tracing import TracedRoute, trace
from pilot_sim.world.pose import Pose3d
from planner.bev import BevExtent
from planner.plan import PATH_POINTS, PATH_STEP_M
from planner.prediction import Prediction
from planner.target_points import TargetTracker
from policy.inference import predictor_for
from policy.model import Model
from policy.observation import Observation, encode_jpeg
from training.labels.lane_choice import LaneChooser
from training.labels.rasters import Canvas

JUDGED_EXTENT = BevExtent(
    behind_m=0, ahead_m=32, side_m=20
)  # farther ground is five rows of pixels
JUDGED_CELL_M = 0.5
PATH_JUDGED_AT_M = 10.0
KEYPOINTS_APART_M = 10.0
ON_LANE_WITHIN_M = 2.0
BEYOND_DRIVE_M = 60.0  # so that the last frames have a path and a target
SHEET_EVERY_FRAMES = 20
SHEET_ROW_PX = 160


class _Truth(NamedTuple):
    drivable: np.ndarray  # over JUDGED_EXTENT
    path_m: np.ndarray  # ego frame


class _Trial:
    """One model's view of the drive, through one source of pictures."""

    def __init__(self, model: Model, remounting: Remounting) -> None:
        self._predictor, self._remounting = predictor_for(model), remounting
        self._cells_m = JUDGED_EXTENT.centres_m(JUDGED_CELL_M)
        self._is_judged = remounting.shows(self._cells_m.reshape(-1, 2)).reshape(
            self._cells_m.shape[:2]
        )
        self._both = self._either = 0
        self._errors_m: list[float] = []

    def add(self, recorded: list[np.ndarray], state: Observation, truth: _Truth) -> np.ndarray:
        """Returns a picture of the frame."""
        config, pictures = self._predictor.config, self._remounting.pictures(recorded)
        jpegs = tuple(encode_jpeg(rgb[..., ::-1], config.rig.jpeg_quality) for rgb in pictures)
        seen = replace(state, jpegs=jpegs)
        prediction = self._predictor.predict(seen)
        # The predictor counts its history in plans, which are closer together than these frames.
        for _ in range(round(DRIVE_FRAME_S / config.replan_s) - 1):
            self._predictor.start(seen)
        path_m = prediction.plans[int(prediction.confidences.argmax())].path_m
        self._errors_m.append(sideways_error_m(path_m, truth.path_m))
        cells_rgb = np.full((*self._is_judged.shape, 3), sheets.UNJUDGED_RGB, np.uint8)
        if (drivable := self._drivable(prediction)) is not None:
            labelled, predicted = truth.drivable[self._is_judged], drivable[self._is_judged]
            self._both += int((labelled & predicted).sum())
            self._either += int((labelled | predicted).sum())
            cells_rgb[self._is_judged] = sheets.AGREEMENT_RGB[labelled * 1, predicted * 1]
        paths_m = {sheets.TRUE_PATH_RGB: truth.path_m, sheets.PLANNED_PATH_RGB: path_m}
        above = sheets.from_above(JUDGED_EXTENT, cells_rgb, paths_m, SHEET_ROW_PX)
        return sheets.side_by_side([recorded[0], *pictures, above], SHEET_ROW_PX)

    def _drivable(self, prediction: Prediction) -> np.ndarray | None:
        if (scene := prediction.scene) is None or "drivable" in scene.lacks:
            return None
        chances = scene.extent.sample(scene.drivable, self._cells_m.reshape(-1, 2), 0.0)
        return chances.reshape(self._is_judged.shape) > 0.5

    @property
    def iou(self) -> float | None:
        return self._both / self._either if self._either else None

    @property
    def error_m(self) -> float:
        return float(np.mean(self._errors_m))


def sideways_error_m(planned_m: np.ndarray, true_m: np.ndarray) -> float:
    """Of the planned path's point at PATH_JUDGED_AT_M, across the true path there."""
    at = round(PATH_JUDGED_AT_M / PATH_STEP_M) - 1
    (x_m, y_m), (onward_x_m, onward_y_m) = true_m[at], true_m[at + 1] - true_m[at - 1]
    there = Pose(x_m, y_m, math.atan2(onward_y_m, onward_x_m))
    return abs(float(there.to_local(planned_m[at])[1]))


def measure_drive(
    model: Model, drive: Town01Drive, town_file: Path, out: Path | None
) -> dict[str, object]:
    data, rig = TownData(town_file), model.config.rig
    route = _route_of(drive, data.town.map)
    world = Grounds(data, 0).restart(route, None)
    car, line = world.place_ego(), WorldReader(world, data.dense_route(route)).line
    cameras = LocalSensors(car, [*map(DRIVE_RIG.camera_spec, DRIVE_RIG.cameras)], 0)
    targets = TargetTracker(route.points_m, route.options, rig.target_spacing_m)
    lanes, canvas = LaneChooser(data.lanes, JUDGED_EXTENT), Canvas(JUDGED_EXTENT, JUDGED_CELL_M)
    remounting = Remounting(DRIVE_RIG, rig, BONNET_FROM_ROW)
    real, rendered = _Trial(model, remounting), _Trial(model, remounting)
    progress_m, steps_m = 0.0, PATH_STEP_M * np.arange(1, PATH_POINTS + 1)
    for index, pose in enumerate(counted(drive.poses, "Frames", len(drive.poses))):
        progress_m, _ = line.progress_m(pose, progress_m)
        floor_m = line.height_m(progress_m)
        drivable = canvas.fill(lanes.near(pose, floor_m)["corners_m"]) > 0
        truth = _Truth(drivable, pose.to_local(line.at(progress_m + steps_m)))
        ground = Pose3d(pose.x_m, pose.y_m, floor_m, yaw_deg=math.degrees(pose.yaw_rad))
        put(car.body, ground, drive.motions[index].speed_mps)
        world.tick_sensors()
        readings = cameras.read(True, False)
        renders = [readings[camera.id][1][..., 2::-1] for camera in DRIVE_RIG.cameras]
        no_lidar_m, targets_m = np.zeros((0, 3)), targets.update(pose).points_m
        state = Observation(
            DRIVE_FRAME_S * index, (), no_lidar_m, pose, drive.motions[index], targets_m
        )
        rows = [real.add(drive.pictures(index), state, truth), rendered.add(renders, state, truth)]
        if out and index % SHEET_EVERY_FRAMES == 0:
            sheets.save_picture(out / "drive" / f"{index:04}.png", np.vstack(rows))
    return {
        "frames": len(drive.poses),
        "drivable_iou_real": real.iou,
        "drivable_iou_rendered": rendered.iou,
        "drivable_iou_ratio": _ratio(real.iou, rendered.iou),
        "path_error_real_m": real.error_m,
        "path_error_rendered_m": rendered.error_m,
        "path_error_ratio": _ratio(real.error_m, rendered.error_m),
    }


def _ratio(real: float | None, rendered: float | None) -> float | None:
    return real / rendered if real is not None and rendered else None


def _route_of(drive: Town01Drive, town: carla.Map) -> TracedRoute:
    """Through the lanes that the car took. Those in a junction overlap, and are left to follow."""
    lanes: list[carla.Waypoint] = []
    for index, pose in enumerate(drive.poses):
        here = carla.Location(pose.x_m, pose.y_m)
        lane = town.get_waypoint(here)
        if lane.transform.location.distance_2d(here) > ON_LANE_WITHIN_M:
            raise InputError(f"Frame {index} of the drive is not on a lane of {DRIVE_TOWN}.")
        is_apart = not lanes or lanes[-1].transform.location.distance_2d(here) > KEYPOINTS_APART_M
        if is_apart and not lane.is_junction:
            lanes.append(lane)
    if not lanes:
        raise InputError("The drive never leaves its junction.")
    places = (lane.transform.location for lane in [*lanes, *lanes[-1].next(BEYOND_DRIVE_M)[:1]])
    return trace(town, Route("recorded", DRIVE_TOWN, [(at.x, at.y, at.z) for at in places]))
