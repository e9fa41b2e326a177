"""Finds where on a route a scenario starts."""

import math

import numpy as np

from pilot_core.route_files import Route, Scenario
from pilot_eval.builtin.tracing import TracedRoute

# How closely the leaderboard's route parser needs a trigger to match a point of the route.
TRIGGER_WITHIN_M = 2.0
TRIGGER_WITHIN_DEG = 10.0


def trigger_index(route: Route, traced: TracedRoute, scenario: Scenario) -> int:
    offsets_m = scenario.trigger_m - traced.points_m
    # A trigger may lie any way below the road.
    near = (np.hypot(*offsets_m[:, :2].T) < TRIGGER_WITHIN_M) & (offsets_m[:, 2] < TRIGGER_WITHIN_M)
    yaw_rad = math.radians(scenario.trigger_yaw_deg)
    off_rad = np.arctan2(traced.headings[:, 1], traced.headings[:, 0]) - yaw_rad
    matches = np.flatnonzero(near & (np.cos(off_rad) > math.cos(math.radians(TRIGGER_WITHIN_DEG))))
    if not len(matches):
        fault = "does not face along the route" if near.any() else "is not on the route"
        line = scenario.lines.get("trigger_point")
        raise route.refusal(f"the trigger of its {scenario.kind} {fault}", line)
    return int(matches[0])
