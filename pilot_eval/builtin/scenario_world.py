"""What a scenario can see and do, under the built-in runner and in an episode."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import carla

from pilot_core.route_files import Scenario
from pilot_eval.builtin.ego import EgoState
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.builtin.traffic import Models, Traffic, paint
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
    is_varied: bool = False  # whether scenarios draw their numbers around scenario_runner's
    _blueprints: dict[Models, list[carla.ActorBlueprint]] = field(default_factory=dict)

    def about(self, value: float, share: float) -> float:
        return value * (1.0 + self.off_by(share))

    def off_by(self, most: float) -> float:
        return self.rng.uniform(-most, most) if self.is_varied else 0.0

    def spawn(self, models: Models, transform: carla.Transform) -> carla.Actor | None:
        if models not in self._blueprints:
            self._blueprints[models] = models.found_in(self.world)
        if not self._blueprints[models]:
            return None
        blueprint = self.rng.choice(self._blueprints[models])
        paint(blueprint, self.rng)
        return self.world.try_spawn_actor(blueprint, transform)

    def skip(self, scenario: Scenario, reason: str) -> None:
        self.on_skip(scenario.kind, reason)

    def lane_ahead(self, distance_m: float) -> carla.Waypoint:
        return self.route.waypoints[self.route.index_at(self.ego.along_m + distance_m)]

    def wait(self, duration_s: float) -> Iterator[None]:
        until_s = self.ego.time_s + duration_s
        while self.ego.time_s < until_s:
            yield
