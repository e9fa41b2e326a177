"""What a policy hands to the reranker."""

from dataclasses import dataclass, field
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
    """A model's plans, among which the reranker chooses."""

    plans: list[Plan]
    # The probability of each. A lone plan needs none.
    confidences: np.ndarray = field(default_factory=lambda: np.ones(1))
    scene: PredictedScene | None = None  # without one, the gates that need it are off
