"""What a policy hands to the reranker."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from planner.bev import BevExtent
from planner.plan import Plan


class Subscores(NamedTuple):
    """What the scorer expects of a plan's next 3 s, each from 0 to 1. These are a brake's."""

    collision: float = 0.0
    on_road: float = 1.0
    progress: float = 0.0  # as a share of the expert's
    comfort: float = 0.0


@dataclass(frozen=True)
class PredictedScene:
    """What the network makes of its sensors. Fields hold probabilities."""

    extent: BevExtent
    drivable: np.ndarray  # (rows, columns)
    occupancy: np.ndarray  # one such field for each of OCCUPANCY_TIMES_S
    signal: np.ndarray  # indexed by Signal
    stop_line_m: float  # along the route, from the ego's centre
    subscores: list[Subscores]  # one for each plan


@dataclass(frozen=True)
class Prediction:
    plans: list[Plan]
    confidences: np.ndarray
    scene: PredictedScene | None = None  # a blind policy has none
