"""The JSON records of a dataset. docs/dataset.md gives every key's frame and unit."""

import math
from enum import IntEnum
from typing import Literal

import numpy as np
from pydantic import Field

from pilot_core.clock import TICK_S
from pilot_core.frames import Pose
from pilot_core.settings import Settings
from planner.control import Control
from planner.localisation import Motion
from planner.plan import Plan, Signal
from policy.rig import Rig

FRAME_STEP_S = 0.25  # as in SimLingo's datasets
TICKS_PER_FRAME = round(FRAME_STEP_S / TICK_S)
LabelKind = Literal["depth", "semantics", "flow"]
BOX_KINDS = ("vehicle", "walker", "bicycle", "static")
Xy = tuple[float, float]
Xyz = tuple[float, float, float]


class LaneLine(IntEnum):
    NONE = 0
    CENTRE = 1
    SEPARATOR = 2  # between two driving lanes, and may be crossed
    BOUNDARY = 3  # of the driving lanes
    SOLID = 4  # between two driving lanes, and may not


# A short stretch of a driving lane. Its corners are rear left, rear right, front right, front left.
LANE_PIECE = np.dtype(
    [("corners_m", np.float32, (4, 2)), ("sides", np.uint8, 2), ("z_m", np.float32)]
)


class Manifest(Settings):
    format_version: Literal[1] = 1
    rig: Rig
    labels: tuple[LabelKind, ...] = ()


class StopLineLabel(Settings):
    distance_m: float
    signal: Signal
    faces_m: list[Xyz]


class Measurement(Settings):
    # SimLingo's keys, under its names.
    ego_matrix: list[list[float]]
    speed: float
    route: list[Xy]
    route_original: list[Xy]
    target_point: Xy
    target_point_next: Xy
    command: int
    next_command: int
    augmentation_translation: float
    augmentation_rotation: float
    throttle: float
    steer: float
    brake: float
    # Ours.
    frame: int
    sensor_frames: dict[str, int]
    time_s: float
    pose_estimate: Pose
    motion: Motion
    plan_waypoints_m: list[Xy]
    plan_path_m: list[Xy]
    stop_line: StopLineLabel | None

    @property
    def pose(self) -> Pose:
        """The true pose, which only labels may use."""
        (cos, _, _, x_m), (sin, _, _, y_m), *_ = self.ego_matrix
        return Pose(x_m, y_m, math.atan2(sin, cos))

    @property
    def floor_m(self) -> float:
        """The true height of the ego frame."""
        return self.ego_matrix[2][3]

    @property
    def body_from_ego(self) -> np.ndarray:
        """(3, 3). Labels are in a level frame, but the sensors pitch and roll with the body."""
        world_from_ego = np.eye(3)
        world_from_ego[:2, :2] = self.pose.rotation
        return np.asarray(np.array(self.ego_matrix)[:3, :3].T @ world_from_ego)

    @property
    def plan(self) -> Plan:
        return Plan(np.array(self.plan_waypoints_m), np.array(self.plan_path_m))


class Box(Settings):
    kind: str = Field(alias="class")
    id: int
    position: Xyz
    extent: Xyz
    yaw: float
    velocity_mps: Xy


class EgoTick(Settings):
    frame: int
    time_s: float
    pose: Pose
    speed_mps: float
    throttle: float
    steer: float
    brake: float
    reverse: bool = False

    @classmethod
    def of(
        cls, frame: int, time_s: float, pose: Pose, speed_mps: float, control: Control
    ) -> "EgoTick":
        return cls(frame=frame, time_s=time_s, pose=pose, speed_mps=speed_mps, **control._asdict())
