"""The world as the expert sees it: plain data, with no server behind it."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from pilot_core.frames import Pose
from planner.plan import Signal

Kind = Literal["vehicle", "bicycle", "walker", "static"]

MOVING_MPS = 0.3  # well below a walk; anything slower is forecast to stay where it is


class LanePath(NamedTuple):
    """One way that the lanes lead on."""

    points_m: np.ndarray  # (N, 2), a metre apart
    red_lines_m: tuple[float, ...] = ()  # along it
    turns_left_at_m: float = math.inf  # where it leaves another way that goes straight on


@dataclass(frozen=True)
class Body:
    """An actor's box, centred on its pose, in world coordinates."""

    id: int
    kind: Kind
    pose: Pose
    z_m: float
    half_size_m: tuple[float, float, float]
    velocity_mps: tuple[float, float] = (0.0, 0.0)
    paths: tuple[LanePath, ...] = ()  # of the lanes that it may be on
    is_emergency: bool = False

    @property
    def speed_mps(self) -> float:
        return math.hypot(*self.velocity_mps)

    @property
    def forward_mps(self) -> float:
        """Its speed, which is negative if it goes backwards."""
        (x_mps, y_mps), yaw_rad = self.velocity_mps, self.pose.yaw_rad
        return math.copysign(self.speed_mps, x_mps * math.cos(yaw_rad) + y_mps * math.sin(yaw_rad))

    @property
    def is_moving(self) -> bool:
        return math.hypot(*self.velocity_mps) > MOVING_MPS


@dataclass(frozen=True)
class StopLine:
    along_m: float  # on the expert's route
    signal: Signal
    faces_m: tuple[tuple[float, float, float], ...] = ()  # world centres of its lamp housings


@dataclass(frozen=True)
class Snapshot:
    ego: Body
    others: list[Body]
    stop_lines: list[StopLine]  # in route order
