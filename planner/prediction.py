"""What a policy hands to the reranker."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

import numpy as np

from planner.bev import BevExtent
from planner.plan import Plan

ScenePart = Literal["drivable", "occupancy", "signal"]
SCENE_PARTS: frozenset[ScenePart] = frozenset(get_args(ScenePart))


class Subscores(NamedTuple):
    """What the scorer expects of a plan's next 3 s, each from 0 to 1. These are a brake's."""

    collision: float = 0.0
    on_road: float = 1.0
    progress: float = 0.0  # as a share of the expert's
    comfort: float = 0.0


def _not_given() -> np.ndarray:
    return np.zeros(0)


@dataclass(frozen=True)
class PredictedScene:
    """What a network makes of its sensors, as probabilities. It may leave out any part."""

    extent: BevExtent
    drivable: np.ndarray = field(default_factory=_not_given)  # (rows, columns)
    occupancy: np.ndarray = field(default_factory=_not_given)  # one for each of OCCUPANCY_TIMES_S
    signal: np.ndarray = field(default_factory=_not_given)  # indexed by Signal
    stop_line_m: float = 0.0  # of that signal, along the route from the ego's centre
    subscores: list[Subscores] = field(default_factory=list)  # one for each plan
    lacks: frozenset[ScenePart] = frozenset()  # the parts that were filled in as all clear


@dataclass(frozen=True)
class Prediction:
    """A model's plans, among which the reranker chooses."""

    plans: list[Plan]
    # The probability of each. A lone plan needs none.
    confidences: np.ndarray = field(default_factory=lambda: np.ones(1))
    scene: PredictedScene | None = None  # without one, the gates that need it are off
