"""One drive of one route, stepped in this process."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import carla

from agent.base import pose_of
from agent.sensor_path import DenseRoute, SensorPath
from data_collection.dataset.records import FRAME_STEP_S, TICKS_PER_FRAME
from data_collection.episodes.grounds import Grounds
from data_collection.episodes.riders import Riders
from data_collection.episodes.sensing import LocalSensors
from data_collection.episodes.street_life import MOST_PASSERS_BY, StreetLife
from data_collection.expert.planning import TOP_SPEED_MPS, Expert, ExpertDecision
from data_collection.expert.snapshot import Snapshot
from data_collection.expert.world_reader import WorldReader
from pilot_core.frames import Pose
from pilot_core.route_files import Route
from pilot_eval.builtin.route_drive import WARM_UP_TICKS, RouteDrive, spawn_ego
from pilot_eval.builtin.tracing import TracedRoute
from planner.control import Control, ControlGains, Controller
from planner.plan import Plan
from policy.rig import Rig, SensorSpec

USUAL_CARS = 20
SPARE_RIDERS = 10  # for the cars that scenarios add to the traffic


@dataclass(frozen=True)
class Setup:
    """With a route and a town's scenery, it decides all that happens but the driver's actions."""

    seed: int
    cars: int = USUAL_CARS
    rig: Rig | None = None
    more_sensors: Sequence[SensorSpec] = ()
    also_observed_every: int = TICKS_PER_FRAME  # ticks, for a model that plans at another rate
    top_speed_mps: float = TOP_SPEED_MPS  # the expert's
    control: ControlGains | None = None


class Episode:
    """It stands at a tick on which the car has been looked at, and has not yet been driven."""

    def __init__(self, grounds: Grounds, route: Route, traced: TracedRoute, setup: Setup) -> None:
        self.grounds, self.route, self.traced, self.setup = grounds, route, traced, setup
        rng = random.Random(f"{setup.seed} {route.town} {route.id}")
        self.world = world = grounds.restart(traced, rng)
        self._restarts = world.inner.restarts
        self.car = spawn_ego(world, route, traced)
        most_riders = setup.cars + MOST_PASSERS_BY + SPARE_RIDERS
        self.riders = Riders(
            world.inner, grounds.lanes, self.car.body, traced, most_riders, str(rng.random())
        )
        spawn_points = grounds.data.spawn_points_near(traced)
        self.traffic = StreetLife(world, self.riders, traced, rng, spawn_points, setup.cars)
        self.skipped: list[str] = []  # why, for each scenario that could not be set up
        self.drive = RouteDrive(
            self.car,
            world.get_map(),
            route,
            traced,
            self.traffic,
            rng,
            self._note_skip,
            is_varied=True,
        )
        start = pose_of(traced.waypoints[0].transform)
        self.dense = DenseRoute(traced.points_m, traced.options, start, grounds.data.geo_reference)
        self.sensors = SensorPath(setup.rig, self.dense) if setup.rig else None
        specs = [*setup.rig.specs(), *setup.more_sensors] if setup.rig else []
        self._mounted = LocalSensors(self.car, specs, rng.randrange(2**31))
        self.controller = Controller(setup.control)
        self.ticks, self.blind_until_tick = -1, 0
        self._expert_view: tuple[int, Snapshot, ExpertDecision] | None = None
        for _ in range(WARM_UP_TICKS):
            self._tick_world()
        self._next_tick()

    @property
    def is_over(self) -> bool:
        return self.drive.is_over

    @property
    def time_s(self) -> float:
        return self.drive.ego.time_s

    @property
    def pose(self) -> Pose:
        """The true one."""
        at = self.car.body.pose
        return Pose(at.x, at.y, math.radians(at.yaw_deg))

    @property
    def speed_mps(self) -> float:
        return self.drive.ego.speed_mps

    @cached_property
    def reader(self) -> WorldReader:
        reader = WorldReader(self.world, self.dense)
        reader.meet_new_actors(self.world)
        return reader

    def expert(self) -> tuple[Snapshot, ExpertDecision]:
        """What it sees and plans now. It keeps time by these calls, so make one in every step."""
        if self._expert_view is None or self._expert_view[0] != self.ticks:
            seen = self.reader.snapshot(self.world.frame)
            self._expert_view = self.ticks, seen, self._expert.decide(seen)
        return self._expert_view[1:]

    def following(self, plan: Plan) -> Callable[[], Control]:
        """For `step`."""
        self.controller.follow(plan, self.pose, self.time_s)
        return lambda: self.controller.step(self.pose, self.speed_mps, self.time_s)

    def step(self, control_now: Callable[[], Control]) -> None:
        """One planning interval, or less if the drive ends. It asks for each tick's control."""
        if self._restarts != self.world.inner.restarts:
            raise RuntimeError("a later episode has taken over this one's town")
        for _ in range(TICKS_PER_FRAME):
            throttle, steer, brake = control_now()
            self.drive.act(carla.VehicleControl(throttle, steer, brake))
            if self.is_over:
                return
            self._next_tick()

    @cached_property
    def _expert(self) -> Expert:
        return Expert(self.reader.line, self.setup.top_speed_mps, FRAME_STEP_S)

    def _next_tick(self) -> None:
        self._tick_world()
        self.ticks += 1
        self.drive.look()
        if self.sensors:
            data = self._mounted.read(*map(self._is_observed, (self.ticks, self.ticks + 1)))
            self.sensors.update(data, self.time_s)

    def _tick_world(self) -> None:
        self.riders.advance(self.drive.ego.index)
        self.world.tick()

    def _is_observed(self, tick: int) -> bool:
        is_due = tick % TICKS_PER_FRAME == 0 or tick % self.setup.also_observed_every == 0
        return is_due and tick >= self.blind_until_tick

    def _note_skip(self, kind: str, reason: str) -> None:
        self.skipped.append(f"{kind}: {reason}")
