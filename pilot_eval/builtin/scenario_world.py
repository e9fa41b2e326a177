"""What a scenario can see and do, under the built-in runner and in an episode."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import carla

from pilot_core.route_files import Scenario
from pilot_eval.builtin.ego import EgoState
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.builtin.traffic import Traffic
from pilot_eval.scoring.results import Infraction


@dataclass
class ScenarioWorld:
    """What scenarios read and change. `RouteDrive` refreshes `ego` and `control` on each tick."""

    world: carla.World
    town: carla.Map
    car: carla.Vehicle  # the ego
    route: TracedRoute
    traffic: Traffic
    rng: random.Random
    ego: EgoState
    control: carla.VehicleControl
    on_skip: Callable[[str, str], None]  # gets the type and the reason
    infractions: list[Infraction] = field(default_factory=list)
    may_use_oncoming_lane: bool = False
    excused_at_s: float = 0.0  # when a scenario last gave the ego a reason to stand

    def spawn(self, pattern: str, transform: carla.Transform) -> carla.Actor | None:
        blueprints = sorted(self.world.get_blueprint_library().filter(pattern), key=lambda b: b.id)
        return (
            self.world.try_spawn_actor(self.rng.choice(blueprints), transform)
            if blueprints
            else None
        )

    def skip(self, scenario: Scenario, reason: str) -> None:
        self.on_skip(scenario.kind, reason)

    def lane_ahead(self, distance_m: float) -> carla.Waypoint:
        return self.route.waypoints[self.route.index_at(self.ego.along_m + distance_m)]

    def wait(self, duration_s: float) -> Iterator[None]:
        until_s = self.ego.time_s + duration_s
        while self.ego.time_s < until_s:
            yield
