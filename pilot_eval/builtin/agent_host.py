"""Loads a leaderboard agent from its file and gives it what the leaderboard would."""

import math
import re
import sys
from pathlib import Path
from typing import Any

import carla

from pilot_core.gnss import GeoReference
from pilot_core.module_names import prefer_users_modules
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.hosted import large_towns
from pilot_eval.hosted.blame import Blame
from pilot_eval.runs.processes import PLANNER_CACHE

FALLBACK_ORIGIN_DEG = {"lat": 42.0, "lon": 2.0}  # the leaderboard's, for a map that names none


def load_agent_class(path: Path, blame: Blame) -> Any:
    sys.path.insert(0, str(path.parent))
    prefer_users_modules()
    sys.modules.pop(path.stem, None)  # its name may be that of a module which we have imported
    module = blame.import_agent(path.stem)
    return getattr(module, module.get_entry_point())


def geo_reference_of(opendrive: str) -> GeoReference:
    origin_deg = FALLBACK_ORIGIN_DEG | dict(re.findall(r"\+(lat|lon)_0=([-+.\deE]+)", opendrive))
    return GeoReference(*(math.radians(float(origin_deg[axis])) for axis in ("lat", "lon")))


def give_plan(agent: Any, town: carla.Map, route: TracedRoute) -> None:
    reference = geo_reference_of(town.to_opendrive())
    navigation = sys.modules.get("agents.navigation.local_planner")
    options = [navigation.RoadOption(o.value) if navigation else o for o in route.options]
    fixes = [
        dict(zip(("lat", "lon", "z"), (*reference.plan_degrees(x, y), z), strict=True))
        for x, y, z in route.points_m.tolist()
    ]
    transforms = [waypoint.transform for waypoint in route.waypoints]
    agent.set_global_plan(
        list(zip(fixes, options, strict=True)), list(zip(transforms, options, strict=True))
    )


class SharedState:
    """scenario_runner's globals, kept current for agents that have imported them."""

    def __init__(self, client: carla.Client, world: carla.World, ego: carla.Vehicle) -> None:
        provider = sys.modules.get("srunner.scenariomanager.carla_data_provider")
        timer = sys.modules.get("srunner.scenariomanager.timer")
        self._provider = provider.CarlaDataProvider if provider else None
        self._clock = timer.GameTime if timer else None
        if self._provider:
            large_towns.speed_up(PLANNER_CACHE)  # `set_world` builds a route planner
            self._provider.set_client(client)
            self._provider.set_world(world)
            self._provider.register_actor(ego, ego.get_transform())
            self._provider._carla_actor_pool[ego.id] = ego  # where get_hero_actor() looks

    def on_tick(self, timestamp: carla.Timestamp) -> None:
        if self._clock:
            self._clock.on_carla_tick(timestamp)
        if self._provider:
            self._provider.on_carla_tick()
