"""One route's traffic, scenarios, weather and criteria, tick by tick. Episodes use it too."""

import random
from collections.abc import Callable, Iterator

import carla

from pilot_core.clock import TICK_S
from pilot_core.errors import InputError
from pilot_core.route_files import Route
from pilot_eval.builtin import scenarios
from pilot_eval.builtin.ego import EgoState
from pilot_eval.builtin.referee import Referee
from pilot_eval.builtin.scenario_world import ScenarioWorld
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.builtin.traffic import Traffic
from pilot_eval.builtin.weather import weather_at
from pilot_eval.scoring import results

# As in the leaderboard.
EGO_BLUEPRINT = "vehicle.lincoln.mkz_2020"
EGO_DROP_M = 0.5  # spawned above the road, so that it does not start inside it
WARM_UP_TICKS = 10  # before the agent's first step, since some sensors miss their first ticks

TICKS_PER_WEATHER = 20  # weather changes slowly along a route, so a call each second is enough


def spawn_ego(world: carla.World, route: Route, traced: TracedRoute) -> carla.Vehicle:
    blueprint = world.get_blueprint_library().find(EGO_BLUEPRINT)
    blueprint.set_attribute("role_name", "hero")
    start = traced.waypoints[0].transform
    start.location.z += EGO_DROP_M
    if not (ego := world.try_spawn_actor(blueprint, start)):
        raise InputError(f"Route {route.id}: there is no room for the car at its start.")
    world.tick()
    return ego


class RouteDrive:
    """After each tick of the world, call `look` and then `act`."""

    def __init__(
        self,
        car: carla.Vehicle,
        town: carla.Map,
        route: Route,
        traced: TracedRoute,
        traffic: Traffic,
        rng: random.Random,
        on_skip: Callable[[str, str], None],
        is_varied: bool = False,
    ) -> None:
        self._route, self._tick, self.is_over = route, 0, False
        self._referee = Referee(
            car,
            town,
            traced,
            traffic.speeds_mps,
            lambda: self._stage.may_use_oncoming_lane,
            lambda: self._stage.excused_at_s,
        )
        world, at_start, control = car.get_world(), self._referee.look(0.0), carla.VehicleControl()
        world.set_weather(weather_at(route, 0.0))
        self._stage: ScenarioWorld = ScenarioWorld(
            world, town, car, traced, traffic, rng, at_start, control, on_skip, is_varied=is_varied
        )
        self._waiting = [(scenarios.trigger_index(route, traced, s), s) for s in route.scenarios]
        self._playing: list[Iterator[None]] = []
        self._play()  # a scenario at the very start may move the car before its driver looks

    @property
    def ego(self) -> EgoState:
        return self._stage.ego

    def look(self) -> EgoState:
        self._tick += 1
        self._stage.ego = ego = self._referee.look(self._tick * TICK_S)
        self._stage.traffic.update(ego)
        return ego

    def act(self, control: carla.VehicleControl) -> None:
        stage, ego = self._stage, self._stage.ego
        stage.control, found = control, self._referee.judge(ego)
        stage.infractions += found
        if any(infraction.key in results.ENDINGS for infraction in found):
            self.is_over = True
            return
        self._play()
        stage.car.apply_control(stage.control)
        if self._tick % TICKS_PER_WEATHER == 0 and len(self._route.weathers) > 1:
            stage.world.set_weather(weather_at(self._route, ego.completion_percent))
        self.is_over = ego.completion_percent >= 100

    def infractions(self) -> list[results.Infraction]:
        """As they would stand if the drive ended now."""
        return self._stage.infractions + self._referee.finish(self.ego)

    def record(self, failure: str = "", system_s: float = 0.0) -> results.Record:
        return results.route_record(
            f"RouteScenario_{self._route.id}_rep0",
            self.ego.completion_percent,
            self.infractions(),
            failure,
            length_m=float(self._stage.route.along_m[-1]),
            game_s=self.ego.time_s,
            system_s=system_s,
        )

    def _play(self) -> None:
        stage, index = self._stage, self.ego.index
        self._playing += [
            scenarios.SCENARIOS[s.kind](stage, s) for at, s in self._waiting if at <= index
        ]
        self._waiting = [(at, scenario) for at, scenario in self._waiting if at > index]
        self._playing = [script for script in self._playing if next(script, "ended") is None]
