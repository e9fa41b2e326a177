"""One playing of one scenario: its actors, what goes on beside its script, and its end."""

from collections.abc import Callable, Iterable, Iterator

import carla
import numpy as np

from pilot_core.route_files import Scenario
from pilot_eval.builtin.scenario_world import ScenarioWorld
from pilot_eval.builtin.traffic import Models, standing_on
from pilot_eval.scoring.results import Infraction

Script = Iterator[None]  # each `yield` is a tick

SCENARIO_TIMEOUT_S = 240.0  # scenario_runner's
SWEEP_EVERY_S = 0.25  # a car that crosses a line in town is on it for longer
REACTION_SPREAD = 0.15  # in episodes, as a share of scenario_runner's time

ANY_CAR = Models("vehicle.*", base_types=("car",), is_emergency=False)
# Those of generation 2, whose lamps show and whose doors open.
MODERN_CAR = Models("vehicle.*_202?", base_types=("car",), is_emergency=False)
EMERGENCY_VEHICLE = Models("vehicle.*", is_emergency=True)
ANY_BICYCLE = Models("vehicle.*", base_types=("bicycle",))
ANY_WALKER = Models("walker.*")

BEACONS = carla.VehicleLightState(
    carla.VehicleLightState.Special1 | carla.VehicleLightState.Special2
)


class UnplayableError(Exception):
    """The place does not suit the scenario. The message says why."""


class Act:
    def __init__(self, stage: ScenarioWorld) -> None:
        self.stage = stage
        self._actors: list[carla.Actor] = []
        self._beside: list[Script] = []
        self._endings: list[Callable[[], None]] = []
        self._deadline_s: float | None = None

    def play(self, script: Script, scenario: Scenario) -> Script:
        """Nothing is tidied if the drive ends first, since its world may be gone by then."""
        stage = self.stage
        try:
            for _ in script:
                self._beside = [part for part in self._beside if next(part, "ended") is None]
                if self._deadline_s is not None:
                    stage.excused_at_s = stage.ego.time_s
                    if stage.ego.time_s > self._deadline_s:
                        message = "Agent timed out a scenario"
                        stage.infractions.append(Infraction("scenario_timeouts", message))
                        break
                yield
        except UnplayableError as error:
            stage.skip(scenario, str(error))
        for ending in self._endings:
            ending()
        for actor in self._actors:
            actor.destroy()

    def limit_time(self) -> None:
        """This limit takes the place of the one for being blocked."""
        self._deadline_s = self.stage.ego.time_s + SCENARIO_TIMEOUT_S

    def meanwhile(self, script: Script) -> None:
        self._beside.append(script)

    def at_end(self, ending: Callable[[], None]) -> None:
        self._endings.append(ending)

    def try_spawn(self, models: Models, place: carla.Transform) -> carla.Actor | None:
        """It is destroyed when the scenario ends."""
        if actor := self.stage.spawn(models, place):
            self._actors.append(actor)
        return actor

    def spawn(self, models: Models, *places: carla.Transform) -> carla.Actor:
        """At the first of the places that has room."""
        for place in places:
            if actor := self.try_spawn(models, place):
                return actor
        at = places[0].location
        raise UnplayableError(f"cannot spawn {models.pattern} at ({at.x:.0f}, {at.y:.0f})")

    def park(self, models: Models, *places: carla.Transform) -> carla.Vehicle:
        car = self.spawn(models, *places)
        car.apply_control(carla.VehicleControl(hand_brake=True))
        return car

    def set_props(self, name: str, places: Iterable[carla.Transform]) -> None:
        for place in places:
            self.spawn(Models(f"static.prop.{name}"), place).set_simulate_physics(False)

    def remove(self, actor: carla.Actor) -> None:
        self._actors.remove(actor)
        actor.destroy()

    def hand_over(self, car: carla.Vehicle) -> None:
        """It drives on as background traffic."""
        self._actors.remove(car)
        car.disable_constant_velocity()
        car.apply_control(carla.VehicleControl())
        self.stage.traffic.take_over(car)

    def reserve(self, points_m: np.ndarray) -> None:
        """Keep background cars off a line, since scripted ones would drive into them."""
        self.stage.traffic.keep_clear_of(points_m)
        self.meanwhile(self._sweep(lambda: points_m))

    def reserve_route(self, until_m: float) -> None:
        """Keep them off the route ahead of the ego, where they would meet the scenario first."""
        stage, last = self.stage, self.stage.route.index_at(until_m)
        stage.traffic.keep_clear(stage.ego.along_m, until_m)
        self.meanwhile(self._sweep(lambda: stage.route.points_m[stage.ego.index : last + 1]))

    def _sweep(self, points_m: Callable[[], np.ndarray]) -> Script:
        traffic = self.stage.traffic
        while True:
            yield from self.stage.wait(SWEEP_EVERY_S)
            for car in standing_on(points_m(), traffic.cars):
                traffic.remove(car)

    def until_past(self, along_m: float) -> Script:
        while self.stage.ego.along_m < along_m:
            yield

    def until_near(self, place: carla.Location, within_m: float, within_s: float = 0.0) -> Script:
        """The distance is for a crawling ego, which would never come within the time."""
        stage = self.stage
        within_s = stage.about(within_s, REACTION_SPREAD)
        while stage.ego.location.distance(place) > max(within_s * stage.ego.speed_mps, within_m):
            yield
