"""Background cars, kept around the ego."""

import math
import random
from itertools import compress
from typing import NamedTuple

import carla
import numpy as np
from scipy.spatial.distance import cdist

from pilot_eval.builtin.ego import EgoState, ground_speed_mps
from pilot_eval.builtin.lane_graph import xyz
from pilot_eval.builtin.tracing import TracedRoute

BACKGROUND_CARS = 10  # more make busier streets and slower ticks

# Distances from the ego.
FIRST_SPAWN_M = (12.0, 70.0)  # before it moves, cars may appear close by
RESPAWN_M = (50.0, 75.0)  # later they appear far enough off for it to react
REMOVE_BEYOND_M = 90.0  # outside RESPAWN_M, or new cars would be removed at once

SPAWN_CLEARANCE_M = 10.0  # from other cars, so that none has to stop dead for a new one
REFRESH_S = 1.0  # cars move little in this time, so looking on every tick would be wasted

LEADER_CHANCE = 0.5  # so that drives start both behind a car and on an open road
LEADER_AHEAD_M = (14.0, 30.0)  # clear of the ego, yet near enough that it has to follow
FOLLOWING_GAP_M = (2.5, 6.0)  # drawn for each car, so that queues are not evenly spaced
IN_LANE_M = 1.8  # about half a lane, so that the next lane's cars are not on the route

# The Traffic Manager's cars sometimes wait for each other in a junction without end.
GRIDLOCK_S = 15.0
HELD_UP_BY_EGO_M = 10.0  # a car this near may be waiting for the ego, so it is not removed


class Models(NamedTuple):
    """The blueprints that an actor is drawn from."""

    pattern: str
    base_types: tuple[str, ...] = ()  # any, if there are none
    is_emergency: bool | None = None

    def found_in(self, world: carla.World) -> list[carla.ActorBlueprint]:
        named = world.get_blueprint_library().filter(self.pattern)
        return sorted(filter(self._has, named), key=lambda blueprint: blueprint.id)

    def _has(self, blueprint: carla.ActorBlueprint) -> bool:
        if self.base_types and blueprint.get_attribute("base_type").as_str() not in self.base_types:
            return False
        if self.is_emergency is None:
            return True
        special: str = blueprint.get_attribute("special_type").as_str()
        return self.is_emergency == (special == "emergency")


class Traffic:
    """Adds and removes the cars. A subclass has them driven."""

    def __init__(
        self,
        world: carla.World,
        route: TracedRoute,
        town: carla.Map,
        rng: random.Random,
        spawn_points: list[carla.Transform],
        count: int = BACKGROUND_CARS,
    ) -> None:
        self._world, self._route, self._rng = world, route, rng
        self._town, self._spawn_points, self._count = town, spawn_points, count
        self._waiting_since_s: dict[int, float] = {}
        self._spawn_points_m = np.array([xyz(point.location) for point in spawn_points]).reshape(
            -1, 3
        )
        self._blueprints = Models("vehicle.*", ("car", "van"), is_emergency=False).found_in(world)
        self._next_refresh_s = REFRESH_S
        self.cars: list[carla.Vehicle] = []
        if rng.random() < LEADER_CHANCE and count:
            self.add_leader(rng.uniform(*LEADER_AHEAD_M))
        self._fill(route.points_m[0], FIRST_SPAWN_M)

    def update(self, ego: EgoState) -> None:
        """Call first on every tick: the Traffic Manager destroys cars that are stuck for long."""
        self.cars = [car for car in self.cars if car.is_alive]
        if ego.time_s < self._next_refresh_s:
            return
        self._next_refresh_s += REFRESH_S
        for car in list(self.cars):
            distance_m = car.get_location().distance(ego.location)
            gridlocked = self._is_gridlocked(car, ego.time_s)
            if distance_m > REMOVE_BEYOND_M or (gridlocked and distance_m > HELD_UP_BY_EGO_M):
                self.remove(car)
        self._fill(np.array(xyz(ego.location)), RESPAWN_M)

    def _is_gridlocked(self, car: carla.Vehicle, time_s: float) -> bool:
        if ground_speed_mps(car) > 0.1:
            self._waiting_since_s.pop(car.id, None)
            return False
        has_stood_long = time_s - self._waiting_since_s.setdefault(car.id, time_s) > GRIDLOCK_S
        return has_stood_long and self._town.get_waypoint(car.get_location()).is_junction

    def speeds_mps(self) -> list[float]:
        return [ground_speed_mps(car) for car in self.cars if car.is_active]

    def on_route(self, start_m: float, end_m: float) -> list[carla.Vehicle]:
        return standing_on(self._stretch_m(start_m, end_m), self.cars)

    def keep_clear(self, start_m: float, end_m: float) -> None:
        """Background cars would queue behind an obstacle for ever."""
        self.keep_clear_of(self._stretch_m(start_m, end_m))

    def keep_clear_of(self, points_m: np.ndarray) -> None:
        """Remove the cars on (N, 3) points that lie about a metre apart, and add no more there."""
        for car in standing_on(points_m, self.cars):
            self.remove(car)
        is_on = (cdist(self._spawn_points_m, points_m) < IN_LANE_M).any(axis=1)
        self._spawn_points_m[is_on] = np.inf
        self.clear_roadside(points_m)

    def clear_roadside(self, points_m: np.ndarray) -> None:
        """As `keep_clear_of`, but only for parked cars and passers-by, if it has any."""

    def _stretch_m(self, start_m: float, end_m: float) -> np.ndarray:
        return self._route.points_m[self._route.index_at(start_m) : self._route.index_at(end_m) + 1]

    def add_leader(self, along_m: float) -> carla.Vehicle | None:
        return self.add_at(self._route.waypoints[self._route.index_at(along_m)])

    def add_at(self, waypoint: carla.Waypoint) -> carla.Vehicle | None:
        place = waypoint.transform
        return self._spawn(carla.Transform(place.location + carla.Location(z=0.3), place.rotation))

    def hold(self, car: carla.Vehicle, held: bool) -> None:
        """Have a car brake to a halt, or let it go on."""
        raise NotImplementedError

    def take_over(self, car: carla.Vehicle) -> None:
        """From now on it is a background car, and drives off along its lane."""
        self.cars.append(car)

    def remove(self, car: carla.Vehicle) -> None:
        self.cars.remove(car)
        car.destroy()

    def _fill(self, centre_m: np.ndarray, ring_m: tuple[float, float]) -> None:
        distances_m = np.linalg.norm(self._spawn_points_m - centre_m, axis=1)
        options = np.flatnonzero((distances_m > ring_m[0]) & (distances_m < ring_m[1])).tolist()
        self._rng.shuffle(options)
        taken_m = np.reshape([xyz(car.get_location()) for car in self.cars], (-1, 3))
        is_free = (cdist(self._spawn_points_m[options], taken_m) > SPAWN_CLEARANCE_M).all(axis=1)
        added_m: list[list[float]] = []
        for index in compress(options, is_free):
            if len(self.cars) >= self._count:
                break
            point_m = self._spawn_points_m[index].tolist()
            has_room = all(math.dist(point_m, at_m) > SPAWN_CLEARANCE_M for at_m in added_m)
            if has_room and self._spawn(self._spawn_points[index]):
                added_m.append(point_m)

    def _next_blueprint(self) -> carla.ActorBlueprint:
        return self._rng.choice(self._blueprints)

    def _spawn(self, transform: carla.Transform) -> carla.Vehicle | None:
        blueprint = self._next_blueprint()
        blueprint.set_attribute("role_name", "background")
        paint(blueprint, self._rng)
        if car := self._world.try_spawn_actor(blueprint, transform):
            self.take_over(car)
        return car


class ManagedTraffic(Traffic):
    """The Traffic Manager drives."""

    def __init__(
        self,
        world: carla.World,
        manager: carla.TrafficManager,
        route: TracedRoute,
        town: carla.Map,
        rng: random.Random,
    ) -> None:
        self._manager = manager
        super().__init__(world, route, town, rng, town.get_spawn_points())

    def take_over(self, car: carla.Vehicle) -> None:
        super().take_over(car)
        car.set_autopilot(True, self._manager.get_port())
        self._manager.auto_lane_change(car, False)
        self._manager.update_vehicle_lights(car, True)
        self._manager.distance_to_leading_vehicle(car, self._rng.uniform(*FOLLOWING_GAP_M))

    def hold(self, car: carla.Vehicle, held: bool) -> None:
        if car in self.cars:
            self._manager.vehicle_percentage_speed_difference(car, 100.0 if held else 0.0)


def standing_on(points_m: np.ndarray, actors: list[carla.Actor]) -> list[carla.Actor]:
    places_m = np.reshape([xyz(actor.get_location()) for actor in actors], (-1, 3))
    is_on = (cdist(places_m, points_m) < IN_LANE_M).any(axis=1)
    return [actors[index] for index in np.flatnonzero(is_on)]


def paint(blueprint: carla.ActorBlueprint, rng: random.Random) -> None:
    if blueprint.has_attribute("color"):
        colours = blueprint.get_attribute("color").recommended_values
        blueprint.set_attribute("color", rng.choice(colours))
