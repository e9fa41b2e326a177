"""Turns each fifth tick of a drive into a stored frame with its labels."""

import math
from pathlib import Path

import carla
import numpy as np

from agent.base import pose_of
from agent.sensor_path import SensorPath
from data_collection.dataset.records import (
    FRAME_STEP_S,
    Box,
    EgoTick,
    Measurement,
    StopLineLabel,
)
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import LANES_FILE
from data_collection.expert.planning import Decision
from data_collection.expert.snapshot import Body, Snapshot
from data_collection.expert.world_reader import WorldReader
from planner.control import Control
from planner.frames import Pose
from policy.rig import TICK_S, Rig

TICKS_PER_FRAME = round(FRAME_STEP_S / TICK_S)
SIMLINGO_ROUTE_M = 2.5 + np.arange(40)
LANE_STEP_M = 2.0
BOXES_WITHIN_M = 60.0


class Recorder:
    def __init__(self, folder: Path, rig: Rig, reader: WorldReader) -> None:
        self._folder, self._reader = RouteFolder(folder, rig), reader
        self._folder.create()
        np.save(folder / LANES_FILE, lane_quads_m(reader.map))
        self._ticks: list[EgoTick] = []

    def add_tick(
        self,
        frame: int,
        time_s: float,
        sensors: SensorPath,
        world: Snapshot,
        decision: Decision,
        control: Control,
    ) -> None:
        ego, controls = world.ego, control._asdict()
        index, phase = divmod(len(self._ticks), TICKS_PER_FRAME)
        self._ticks.append(
            EgoTick(frame=frame, time_s=time_s, pose=ego.pose, speed_mps=ego.speed_mps, **controls)
        )
        if phase:
            return
        transform = self._reader.ego.get_transform()
        pose, floor_m = pose_of(transform), transform.location.z
        route_m = pose.to_local(self._reader.line.at(decision.progress_m + SIMLINGO_ROUTE_M))
        targets = sensors.targets
        measurement = Measurement(
            ego_matrix=transform.get_matrix(),
            speed=ego.speed_mps,
            route=route_m.round(3).tolist(),
            route_original=route_m.round(3).tolist(),
            target_point=targets.points_m[0].tolist(),
            target_point_next=targets.points_m[1].tolist(),
            command=targets.command,
            next_command=targets.next_command,
            frame=frame,
            time_s=time_s,
            pose_estimate=sensors.pose,
            motion=sensors.motion,
            plan_waypoints_m=decision.plan.waypoints_m.round(3).tolist(),
            plan_path_m=decision.plan.path_m.round(3).tolist(),
            stop_line=_stop_line(decision, pose, floor_m),
            **controls,
        )
        near = (b for b in world.others if math.dist(b.pose[:2], pose[:2]) < BOXES_WITHIN_M)
        boxes = [_box(body, pose, floor_m) for body in near]
        self._folder.write_frame(index, sensors.observe(), measurement, boxes)

    def close(self) -> None:
        self._folder.write_ego_motion(self._ticks)


def lane_quads_m(town: carla.Map) -> np.ndarray:
    def edge(waypoint: carla.Waypoint) -> np.ndarray:
        half_m = waypoint.lane_width / 2
        return pose_of(waypoint.transform).to_parent([(0.0, -half_m), (0.0, half_m)])

    # Both ways from each sample, since a lane's samples need not reach either of its ends.
    quads = [
        np.vstack([edge(waypoint), edge(neighbour)[::-1]])
        for waypoint in town.generate_waypoints(LANE_STEP_M)
        for neighbour in (*waypoint.next(0.7 * LANE_STEP_M), *waypoint.previous(0.7 * LANE_STEP_M))
    ]
    return np.array(quads, np.float32)


def _stop_line(decision: Decision, ego: Pose, floor_m: float) -> StopLineLabel | None:
    if (line := decision.stop_line) is None:
        return None
    world_m = np.reshape(line.faces_m, (-1, 3))
    faces_m = np.column_stack([ego.to_local(world_m[:, :2]), world_m[:, 2] - floor_m]).tolist()
    distance_m = line.along_m - decision.progress_m
    return StopLineLabel(distance_m=distance_m, signal=line.signal, faces_m=faces_m)


def _box(body: Body, ego: Pose, floor_m: float) -> Box:
    seen = body.pose.seen_from(ego)
    return Box.model_validate(
        {
            "class": body.kind,
            "id": body.id,
            "position": (seen.x_m, seen.y_m, body.z_m - floor_m),
            "extent": body.half_size_m,
            "yaw": seen.yaw_rad,
            "velocity_mps": Pose(yaw_rad=ego.yaw_rad).to_local(body.velocity_mps).tolist(),
        }
    )
