"""The world as the expert sees it: plain data, with no server behind it."""

import math
from dataclasses import dataclass
from typing import Literal

from planner.frames import Pose
from planner.plan import Signal

Kind = Literal["vehicle", "bicycle", "walker", "static"]


@dataclass(frozen=True)
class Body:
    """An actor's box, centred on its pose, in world coordinates."""

    id: int
    kind: Kind
    pose: Pose
    z_m: float
    half_size_m: tuple[float, float, float]
    velocity_mps: tuple[float, float] = (0.0, 0.0)
    yaw_rate_radps: float = 0.0
    at_junction: bool = False  # moving through one, or about to

    @property
    def speed_mps(self) -> float:
        return math.hypot(*self.velocity_mps)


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
    speed_limit_mps: float
