"""A place where a scenario can be played."""

import random
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import carla

from data_collection.routes.network import Network, point_of
from pilot_core.lane_walks import Track

Setting: TypeAlias = str | float | tuple[float, float] | carla.Waypoint

RUN_UP_M = 4  # to the trigger: short, so that the route is scenario almost from its start


class Site(NamedTuple):
    legs: list[Track]  # joined by lane changes
    settings: dict[str, Setting]
    trigger_index: int = RUN_UP_M  # in the first leg


Finder = Callable[[Network, random.Random], Site | None]  # tries one random place


def parameter(setting: Setting) -> dict[str, str]:
    """A setting as a routes file holds it."""
    if isinstance(setting, tuple):
        return {"from": f"{setting[0]:g}", "to": f"{setting[1]:g}"}
    if isinstance(setting, carla.Waypoint):
        return {axis: f"{m:.2f}" for axis, m in zip("xyz", point_of(setting), strict=True)}
    return {"value": setting if isinstance(setting, str) else f"{setting:g}"}
