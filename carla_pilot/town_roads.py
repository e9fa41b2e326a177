"""The roads of the towns that runs were driven in, for the report's views from above."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from carla_pilot.console import console
from pilot_core.errors import InputError
from pilot_core.road_shapes import RoadShapes
from pilot_eval.report.animation import RoadFinder
from pilot_eval.runs.world_log import Venue
from pilot_sim.scene.plan_view import roads_around
from pilot_sim.towns import Towns
from pilot_sim.world.town import Town


def town_of(venue: Venue, maps: list[Path]) -> Town:
    return _read_town(town_file(venue, maps))


def town_file(venue: Venue, maps: list[Path]) -> Path:
    """The run's own --maps are searched too, where they are still there."""
    folders = [*maps, *(folder for folder in venue.maps if folder.is_dir())]
    return Towns(folders).file(venue.town)


@lru_cache(maxsize=1)  # a large one takes gigabytes
def _read_town(path: Path) -> Town:
    return Town(path)


def road_finder(maps: list[Path]) -> RoadFinder:
    lacking = set[str]()

    def find_roads(venue: Venue, points_m: np.ndarray, reach_m: float) -> RoadShapes | None:
        if venue.town in lacking:
            return None
        try:
            return roads_around(town_of(venue, maps), points_m, reach_m)
        except InputError as error:
            lacking.add(venue.town)
            console.print(f"The views from above have no roads in {venue.town}. {error}")
            return None

    return find_roads
