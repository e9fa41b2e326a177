"""One drive of one route, with traffic, scenarios and criteria, stepped in this process."""

import random
from collections import defaultdict
from typing import NamedTuple

import carla

from data_collection.episodes.grounds import Grounds
from data_collection.episodes.riders import Riders
from data_collection.episodes.stepping import Equipment, SteppedCar
from data_collection.episodes.street_life import MOST_PASSERS_BY, StreetLife
from pilot_core.route_files import Route
from pilot_eval.builtin.criteria import JUDGED_MOVING_MPS
from pilot_eval.builtin.ego import EgoState
from pilot_eval.builtin.route_drive import WARM_UP_TICKS, RouteDrive, spawn_ego
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.scoring.results import Record, scored
from pilot_eval.scoring.rules import Rules, penalty
from planner.control import Control

EPISODE_RULES = Rules.BENCH2DRIVE
# As in Bench2Drive, which is quicker to give up than the leaderboard's criteria are.
SHORT_ROUTE_S = 200.0
LONGEST_STAND_S = 60.0
SLOWEST_MEAN_MPS = 1.5  # a long route gets the time that it takes at this speed
OUT_OF_TIME = "The episode's time was up"
SPARE_RIDERS = 10  # for the cars that scenarios add to the traffic


class Setup(NamedTuple):
    """With a town's scenery and the driver's actions, it decides all that happens."""

    route: Route
    traced: TracedRoute
    seed: int
    cars: int
    max_game_s: float | None = None  # by default, it suits the route's length


class Episode(SteppedCar):
    def __init__(self, grounds: Grounds, setup: Setup, equipment: Equipment) -> None:
        """It ends any earlier episode on the same grounds."""
        route, traced, seed, cars, max_game_s = setup
        self.grounds, self.route = grounds, route
        rng = random.Random(f"{seed} {route.town} {route.id}")
        world = grounds.restart(traced, rng)
        car, most_riders = spawn_ego(world, route, traced), cars + MOST_PASSERS_BY + SPARE_RIDERS
        self.riders = Riders(
            world.inner, grounds.lanes, car.body, traced, most_riders, rng.random()
        )
        spawn_points = grounds.data.spawn_points_near(traced)
        self.traffic = StreetLife(world, self.riders, traced, rng, spawn_points, cars)
        self.skipped: list[str] = []  # the types of the scenarios that could not be set up
        self.drive = RouteDrive(
            car, world.get_map(), route, traced, self.traffic, rng, self._note_skip, is_varied=True
        )
        super().__init__(car, grounds.data.dense_route(traced), equipment, rng.randrange(2**31))
        self._max_game_s = max_game_s or max(SHORT_ROUTE_S, traced.along_m[-1] / SLOWEST_MEAN_MPS)
        self._moved_at_s = 0.0
        for _ in range(WARM_UP_TICKS):
            self._tick_world()
        self._next_tick()

    def driving_score(self) -> float:
        """As it would be if the drive ended now."""
        messages = defaultdict[str, list[str]](list)
        for key, message in self.drive.infractions():
            messages[key].append(message)
        return self.ego.completion_percent * penalty(messages, EPISODE_RULES)

    def record(self) -> Record:
        """Its result so far, in the leaderboard's layout."""
        record = self.drive.record(OUT_OF_TIME if self.is_out_of_time else "")
        return scored(record, EPISODE_RULES) | {
            "town_name": self.route.town,
            "route_sha256": self.route.sha256,
            "scenario_types": [scenario.kind for scenario in self.route.scenarios],
            "skipped_scenarios": len(self.skipped),
            "skipped_scenario_types": self.skipped,
        }

    def _act(self, control: Control) -> None:
        self.drive.act(carla.VehicleControl(**control._asdict()))
        self.is_over = self.drive.is_over

    def _move_on(self) -> EgoState:
        self._tick_world()
        ego = self.drive.look()
        if ego.speed_mps >= JUDGED_MOVING_MPS:
            self._moved_at_s = ego.time_s
        is_stuck = ego.time_s - self._moved_at_s > LONGEST_STAND_S
        self.is_out_of_time = bool(is_stuck or ego.time_s >= self._max_game_s)
        return ego

    def _tick_world(self) -> None:
        self.riders.advance(self.drive.ego.index)
        self.world.tick()

    def _note_skip(self, kind: str, reason: str) -> None:
        self.skipped.append(kind)
