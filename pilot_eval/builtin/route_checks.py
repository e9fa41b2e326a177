"""Checks a route against its map, and against a benchmark's routes."""

import math
from collections.abc import Collection
from typing import NamedTuple

import carla
import numpy as np
from scipy.spatial import KDTree

from pilot_core.route_files import Route
from pilot_eval.builtin.scenarios import trigger_index
from pilot_eval.builtin.tracing import TracedRoute, trace
from pilot_eval.builtin.weather import weather_at

SAME_LANE_M = 2.0  # over the spacing of a route's points, and under a lane's width
HEADING_WEIGHT_M = 3.0  # makes headings 39 degrees apart count as SAME_LANE_M apart
REPEATS_FROM_SHARE = 0.8  # of the shorter route; lower, and one shared street makes a repeat
COMES_FROM_BEHIND = ("YieldToEmergencyVehicle",)  # so its distance is not along the route


class Overlap(NamedTuple):
    benchmark_id: str
    shared_m: float
    repeats: bool  # most of the shorter of the two lies along the other


def checked_trace(town: carla.Map, route: Route, scenario_types: Collection[str]) -> TracedRoute:
    """Raises InputError with the route's first fault."""
    traced = trace(town, route)
    weather_at(route, 0.0)
    for scenario in route.scenarios:
        if scenario.kind not in scenario_types:
            line = scenario.lines.get("scenario")
            raise route.refusal(f"the evaluator has no scenario {scenario.kind}", line)
        left_m = traced.along_m[-1] - traced.along_m[trigger_index(route, traced, scenario)]
        distance_m = float(scenario.value("distance", "0"))
        if not 0 <= distance_m <= (math.inf if scenario.kind in COMES_FROM_BEHIND else left_m):
            raise route.refusal(
                f"its {scenario.kind} is {distance_m:g} m from its trigger, and the route goes on "
                f"for {left_m:.0f} m",
                scenario.lines.get("distance"),
            )
    return traced


def overlaps(route: TracedRoute, benchmark: list[tuple[str, TracedRoute]]) -> list[Overlap]:
    """The stretches driven in the same lane and direction, longest first."""
    tree, found = KDTree(_places(route)), []
    for benchmark_id, other in benchmark:
        apart_m, _ = tree.query(_places(other), distance_upper_bound=SAME_LANE_M)
        if shared_m := float(np.diff(other.along_m)[np.isfinite(apart_m[1:])].sum()):
            shorter_m = min(route.along_m[-1], other.along_m[-1])
            found.append(
                Overlap(benchmark_id, shared_m, bool(shared_m > REPEATS_FROM_SHARE * shorter_m))
            )
    return sorted(found, key=lambda overlap: (overlap.repeats, overlap.shared_m), reverse=True)


def _places(route: TracedRoute) -> np.ndarray:
    return np.hstack([route.points_m, HEADING_WEIGHT_M * route.headings])
