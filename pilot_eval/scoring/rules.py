"""How each evaluator turns a route's infractions into its penalty."""

import math
import re
from collections.abc import Mapping
from enum import Enum

from pilot_core.infractions import MINIMUM_SPEED

Infractions = Mapping[str, list[str]]
OUTSIDE_LANES = "outside_route_lanes"

# For each kind: the factor that it costs before leaderboard 2.1, and its weight in 2.1.
COSTS = {
    "collisions_pedestrian": (0.5, 1.0),
    "collisions_vehicle": (0.6, 0.7),
    "collisions_layout": (0.65, 0.6),
    "red_light": (0.7, 0.4),
    "stop_infraction": (0.8, 0.25),
    "scenario_timeouts": (0.7, 0.4),
    "yield_emergency_vehicle_infractions": (0.7, 0.4),
    MINIMUM_SPEED: (0.7, 0.4),
}
_PERCENTAGE = re.compile(r"(\d[\d.]{0,20})%")


class Rules(str, Enum):
    V1 = "leaderboard 1.0"
    LONGEST6_V1 = "Longest6 v1"
    V2_0 = "leaderboard 2.0"
    V2_1 = "leaderboard 2.1"
    BENCH2DRIVE = "Bench2Drive"


# The one kind of infraction that these rules record but do not charge for.
_UNPENALISED = {Rules.LONGEST6_V1: "stop_infraction", Rules.BENCH2DRIVE: MINIMUM_SPEED}


def percentages(messages: list[str]) -> list[float]:
    return [float(found[1]) for message in messages if (found := _PERCENTAGE.search(message))]


def penalty(infractions: Infractions, rules: Rules) -> float:
    """Messages round their percentages, so this is within about 1e-4 of the evaluator's own."""
    costs = []
    for key, (factor, weight) in COSTS.items():
        if key != _UNPENALISED.get(rules) and (messages := infractions.get(key)):
            shares = [1.0] * len(messages)
            if key == MINIMUM_SPEED:
                shares = [max(1 - percent / 100, 0.0) for percent in percentages(messages)]
            costs += [(1 - (1 - factor) * share, weight * share) for share in shares]
    inside = math.prod(1 - p / 100 for p in percentages(infractions.get(OUTSIDE_LANES, [])))
    if rules == Rules.V2_1:
        return inside / (1 + sum(weight for _, weight in costs))
    return inside * math.prod(factor for factor, _ in costs)
