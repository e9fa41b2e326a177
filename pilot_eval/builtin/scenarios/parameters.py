"""Reads a scenario's parameters for its script.

A script's arguments say which parameters its type has, and their defaults are scenario_runner's.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import carla

from pilot_core.route_files import Scenario

Span = tuple[float, float]
Attributes = Mapping[str, str]

TO_THE_RIGHT, TO_THE_LEFT = 1, -1
# No road has a use for more, and a scenario lays out every metre.
LONGEST_SETTING_M = 10_000.0
FASTEST_FLOW_MPS = 70.0


class Reader(NamedTuple):
    tag: str
    needs: str
    read: Callable[[Attributes], Any]  # raises KeyError or ValueError


def _within(text: str, least: float, most: float) -> float:
    if not least <= float(text) <= most:
        raise ValueError(text)
    return float(text)


def _number(tag: str, least: float, most: float = LONGEST_SETTING_M) -> Reader:
    needs = f"a value from {least:g} to {most:g}"
    return Reader(tag, needs, lambda given: _within(given["value"], least, most))


def _span(tag: str) -> Reader:
    def read(given: Attributes) -> Span:
        low_m = _within(given["from"], 1.0, LONGEST_SETTING_M)
        return low_m, _within(given["to"], low_m, LONGEST_SETTING_M)

    return Reader(tag, f"a `from` and a `to`, in order, from 1 to {LONGEST_SETTING_M:g}", read)


def _location(tag: str) -> Reader:
    def read(given: Attributes) -> carla.Location:
        return carla.Location(*(_within(given[axis], -math.inf, math.inf) for axis in "xyz"))

    return Reader(tag, "an x, a y and a z", read)


_SIDES = {"right": TO_THE_RIGHT, "left": TO_THE_LEFT}
# By the name of the argument that each fills.
READERS = {
    "distance_m": _number("distance", 0.0),
    "side": Reader("direction", "a value of left or right", lambda given: _SIDES[given["value"]]),
    "blocker": Reader("blocker_model", "a blueprint as its value", lambda given: given["value"]),
    "angle_deg": _number("crossing_angle", -90.0, 90.0),
    "traffic_kmh": _number("speed", 1.0, 250.0),
    "oncoming_gaps_m": _span("frequency"),
    "oncoming_gap_m": _number("frequency", 1.0),
    "bicycle_kmh": _number("bicycle_speed", 1.0, 100.0),
    "ride_m": _number("bicycle_drive_distance", 0.0),
    "invasion_m": _number("offset", -3.0, 3.0),
    "front_m": _number("front_vehicle_distance", 1.0),
    "behind_m": _number("behind_vehicle_distance", 1.0),
    "flow_gap_m": _number("flow_distance", 1.0),
    "flow_mps": _number("flow_speed", 1.0, FASTEST_FLOW_MPS),
    "flow_gaps_m": _span("source_dist_interval"),
    "source": _location("start_actor_flow"),
    "sink": _location("end_actor_flow"),
    "other_at": _location("other_actor_location"),
}


def arguments_for(script: Callable[..., object], scenario: Scenario) -> dict[str, Any]:
    """Raises ValueError with what the first bad or missing parameter needs."""
    found = {}
    for name, argument in inspect.signature(script).parameters.items():
        reader = READERS.get(name)
        if reader and (reader.tag in scenario.parameters or argument.default is argument.empty):
            try:
                found[name] = reader.read(scenario.parameters[reader.tag])
            except (KeyError, ValueError) as error:
                raise ValueError(f"it needs a <{reader.tag}> with {reader.needs}") from error
    return found
