"""Reads SimLingo's own datasets as if they were ours: one camera, no LiDAR, and no map.

They store no plan, so one is made of the route that the expert meant to drive and the poses that
it then reached.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from data_collection.dataset.records import FRAME_STEP_S, LANE_PIECE, Box, Measurement, Xyz
from data_collection.dataset.route_folder import RESULT_FILE, RouteFolder, read_json
from data_collection.dataset.store import DatasetFolder
from pilot_core.actor_boxes import unturned_m, usual_size_m
from pilot_core.frames import Pose, arc_lengths_m, interpolate, wrap_angle
from pilot_core.infractions import MINIMUM_SPEED
from planner.localisation import STANDSTILL_MPS, Motion
from planner.plan import PATH_POINTS, PATH_STEP_M, WAYPOINT_TIMES_S, Plan, from_origin
from policy.config import OptionalLabel
from policy.rig import SHIFTED_CAMERA

ROUTES_GLOB = "data/simlingo/*/*/*/Town*/"
NEEDS_FUTURE_FRAMES = 8  # a plan is made from the speeds that follow, for 2 s at least
# SimLingo's own filter of routes.
GOOD_FROM_PERCENT = 94.0
FORGIVEN = (MINIMUM_SPEED, "outside_route_lanes")
REJOINS_AFTER_POINTS = 4  # skipped, so that a shifted car steers back gently
KINDS_BY_CLASS = {"car": "vehicle", "vehicle": "vehicle", "walker": "walker", "bicycle": "bicycle"}
KINDS_BY_CLASS |= dict.fromkeys(("static", "static_car", "static_trafficwarning"), "static")


@dataclass(frozen=True)
class SimlingoRoute(RouteFolder):
    is_shifted: bool = False  # as seen by a car that is where the shifted camera is

    @cached_property
    def route_name(self) -> str:
        return self.path.name

    def frame_count(self) -> int:
        return max(super().frame_count() - NEEDS_FUTURE_FRAMES, 0)

    def jpegs(self, index: int) -> tuple[bytes, ...]:
        folder = SHIFTED_CAMERA if self.is_shifted else self.rig.cameras[0].id
        return (self._file(folder, index, "jpg").read_bytes(),)

    def measurement(self, index: int) -> Measurement:
        stored, shift = self._stored[index], self._shift(index)
        true = self._poses[index]
        pose = shift.seen_from(Pose().seen_from(true))
        matrix = np.eye(4)
        matrix[:2, :2], matrix[:2, 3] = pose.rotation, pose.position_m
        route_m = shift.to_local(stored["route"])
        plan = Plan.along(
            _path_m(route_m[REJOINS_AFTER_POINTS * self.is_shifted :]), self._speeds_mps(index)
        )
        return Measurement(
            **dict.fromkeys(("command", "next_command", "throttle", "steer", "brake"), 0),
            augmentation_translation=0,
            augmentation_rotation=0,
            ego_matrix=matrix.tolist(),
            speed=stored["speed"],
            route=route_m.tolist(),
            route_original=route_m.tolist(),
            target_point=shift.to_local(stored["target_point"]).tolist(),
            target_point_next=shift.to_local(stored["target_point_next"]).tolist(),
            frame=index,
            sensor_frames={},
            time_s=index * FRAME_STEP_S,
            pose_estimate=pose,
            motion=self._motions[index],
            plan_waypoints_m=plan.waypoints_m.tolist(),
            plan_path_m=plan.path_m.tolist(),
            stop_line=None,
        )

    def boxes(self, index: int) -> list[Box]:
        path, shift, boxes = self._file("boxes", index), self._shift(index), []
        for number, box in enumerate(read_json(path) if path.exists() else []):
            if kind := KINDS_BY_CLASS.get(box["class"]):
                x_m, y_m, z_m = box["position"]
                seen = Pose(x_m, y_m, box["yaw"]).seen_from(shift)
                fields = {
                    "class": kind,
                    # A prop has no id, and an id of its own in each frame leaves it standing.
                    "id": box.get("id", -1 - number - 1000 * index),
                    "position": (seen.x_m, seen.y_m, z_m),
                    "extent": _prop_extent_m(box, self._poses[index])
                    if kind == "static"
                    else box["extent"],
                    "yaw": seen.yaw_rad,
                    "velocity_mps": (box.get("speed", 0.0) * seen.rotation[:, 0]).tolist(),
                }
                boxes.append(Box.model_validate(fields))
        return boxes

    @cached_property
    def _stored(self) -> list[dict[str, Any]]:
        count = self.frame_count() + NEEDS_FUTURE_FRAMES
        return [read_json(self._file("measurements", index)) for index in range(count)]

    @cached_property
    def _poses(self) -> list[Pose]:
        matrices = (stored["ego_matrix"] for stored in self._stored)
        return [Pose(m[0][3], m[1][3], math.atan2(m[1][0], m[0][0])) for m in matrices]

    @cached_property
    def _motions(self) -> list[Motion]:
        """From the past alone, as the agent has it."""
        motions = [Motion(self._stored[0]["speed"])]
        for stored, pose, before in zip(
            self._stored[1:], self._poses[1:], self._poses, strict=False
        ):
            last, speed_mps = motions[-1], stored["speed"]
            yaw_radps = wrap_angle(pose.yaw_rad - before.yaw_rad) / FRAME_STEP_S
            gone_m = last.since_standstill_m + speed_mps * FRAME_STEP_S
            motions.append(
                Motion(
                    speed_mps,
                    (speed_mps - last.speed_mps) / FRAME_STEP_S,
                    yaw_radps,
                    (yaw_radps - last.yaw_rate_radps) / FRAME_STEP_S,
                    gone_m if speed_mps >= STANDSTILL_MPS else 0.0,
                )
            )
        return motions

    def _speeds_mps(self, index: int) -> np.ndarray:
        ahead = self._stored[index : index + 1 + round(WAYPOINT_TIMES_S[-1] / FRAME_STEP_S)]
        times_s = FRAME_STEP_S * np.arange(len(ahead))
        return np.asarray(np.interp(WAYPOINT_TIMES_S[1:], times_s, [s["speed"] for s in ahead]))

    def _shift(self, index: int) -> Pose:
        if not self.is_shifted:
            return Pose()
        stored, camera_m = self._stored[index], self.rig.cameras[0].pose.position_m
        turn = Pose(yaw_rad=math.radians(stored["augmentation_rotation"]))
        x_m, y_m = camera_m + (0.0, stored["augmentation_translation"]) - turn.to_parent(camera_m)
        return Pose(x_m, y_m, turn.yaw_rad)


def _prop_extent_m(box: dict[str, Any], ego: Pose) -> Xyz:
    """It is stored as CARLA gave it, on the world's axes, and then with x and y swapped."""
    y_m, x_m, z_m = box["extent"]
    if "matrix" in box:
        world_from_prop = np.array(box["matrix"])[:3, :3]
    else:
        world_from_prop = np.eye(3)
        world_from_prop[:2, :2] = Pose(yaw_rad=ego.yaw_rad + box["yaw"]).rotation
    type_id = box.get("type_id") or box["class"].replace("static_", "static.prop.")
    usual_m = usual_size_m(type_id, box.get("mesh_path") or "")
    return unturned_m((x_m, y_m, z_m), world_from_prop, usual_m)


def _path_m(route_m: np.ndarray) -> np.ndarray:
    line_m = from_origin(route_m)
    line_m = line_m[np.concatenate([[True], np.diff(arc_lengths_m(line_m)) > 0.01])]
    onward_m = line_m[-1] - line_m[-2] if len(line_m) > 1 else np.array([1.0, 0.0])
    line_m = np.vstack([line_m, line_m[-1] + 100 * onward_m / np.linalg.norm(onward_m)])
    return interpolate(PATH_STEP_M * np.arange(1, PATH_POINTS + 1), arc_lengths_m(line_m), line_m)


class SimlingoDataset(DatasetFolder):
    def all_routes(self) -> list[RouteFolder]:
        """The shifted camera is a second drive, and its only view of a car off its line."""
        paths = sorted(self.root.glob(ROUTES_GLOB))
        shifted = (path for path in paths if (path / SHIFTED_CAMERA).is_dir())
        plain = [SimlingoRoute(path, self.rig) for path in paths]
        return [*plain, *(SimlingoRoute(path, self.rig, is_shifted=True) for path in shifted)]

    def _find_doubts(self, route: RouteFolder) -> np.ndarray:
        """Its routes are short, and its own filter takes or leaves each of them whole."""
        doubt = "" if passes_simlingos_filter(route) else "SimLingo's filter"
        return np.full(route.frame_count(), doubt, object)

    def optional_labels(self, route: RouteFolder) -> frozenset[OptionalLabel]:
        return frozenset(["boxes"] if (route.path / "boxes").is_dir() else [])

    def lanes(self, route: RouteFolder) -> np.ndarray:
        return np.zeros(0, LANE_PIECE)


def passes_simlingos_filter(route: RouteFolder) -> bool:
    if not (route.path / RESULT_FILE).exists():
        return False
    record = route.result()
    faults = [key for key, found in record["infractions"].items() if found and key not in FORGIVEN]
    return bool(record["scores"]["score_route"] > GOOD_FROM_PERCENT and not faults)
