"""An episode's own traffic, with its walkers, cyclists and parked cars."""

from __future__ import annotations  # the classes of `carla` have no `|`

import math
import random

import carla
import numpy as np

from data_collection.episodes import tempers
from data_collection.episodes.local_actors import LocalActor
from data_collection.episodes.local_world import LocalWorld
from data_collection.episodes.manners import EASY_BRAKING_MPS2
from data_collection.episodes.riders import Riders
from pilot_eval.builtin.ego import EgoState
from pilot_eval.builtin.lane_graph import xyz
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.builtin.traffic import IN_LANE_M, REMOVE_BEYOND_M, Traffic, standing_on
from pilot_sim.world.catalogue import MESH_PROP, PARKED_CARS
from pilot_sim.world.grid import cells_within
from pilot_sim.world.town import STRETCH_REACH_M

# Most vehicles are cars and vans. The trucks are those that fit a lane.
OTHER_VEHICLES = (
    "vehicle.carlamotors.carlacola",
    "vehicle.tesla.cybertruck",
    "vehicle.harley-davidson.low_rider",
    "vehicle.kawasaki.ninja",
    "vehicle.vespa.zx125",
    "vehicle.yamaha.yzf",
)
BICYCLES = ("vehicle.bh.crossbike", "vehicle.diamondback.century", "vehicle.gazelle.omafiets")
OTHER_VEHICLE_CHANCE = 0.14
BICYCLE_CHANCE = 0.04

# The roadside is filled in steps along the route. Each episode draws its own chances, up to these.
ROADSIDE_STEP_M = 7.0  # a parked car and a gap
FILLED_AHEAD_M = 80.0
ROADSIDE_WITHIN_M = 9.0  # of a point beside the route
ROADSIDE_CHANCES = {
    carla.LaneType.Parking: 0.8,
    carla.LaneType.Sidewalk: 0.5,
    carla.LaneType.Biking: 0.2,
}
ROOM_M = {carla.LaneType.Parking: 6.0, carla.LaneType.Sidewalk: 1.0, carla.LaneType.Biking: 3.0}
MOST_PASSERS_BY = 12
NARROWEST_PARKING_M = 2.2
PARKED_SCALE = "0.9"  # the leaderboard's


class StreetLife(Traffic):
    def __init__(
        self,
        world: LocalWorld,
        riders: Riders,
        route: TracedRoute,
        rng: random.Random,
        spawn_points: list[carla.Transform],
        count: int,
    ) -> None:
        """With no cars, the roadside is empty too."""
        self._riders, self._filled_m = riders, 0.0
        self._roadside: list[LocalActor] = []
        self._kept_clear_m = np.full((1, 3), np.inf)
        self._chances = {k: rng.uniform(0, most) for k, most in ROADSIDE_CHANCES.items() if count}
        super().__init__(world, route, world.get_map(), rng, spawn_points, count)
        self._fill_roadside(0.0)

    def update(self, ego: EgoState) -> None:
        super().update(ego)
        if ego.along_m + FILLED_AHEAD_M > self._filled_m:
            for actor in self._roadside:
                if actor.get_location().distance(ego.location) > REMOVE_BEYOND_M:
                    actor.destroy()
            self._roadside = [actor for actor in self._roadside if actor.is_alive]
            self._fill_roadside(ego.along_m)

    def speeds_mps(self) -> list[float]:
        return [math.hypot(*car.body.velocity_mps) for car in self.cars]

    def clear_roadside(self, points_m: np.ndarray) -> None:
        self._kept_clear_m = np.concatenate([self._kept_clear_m, points_m])
        for actor in standing_on(points_m, self._roadside):
            actor.destroy()

    def hold(self, car: carla.Vehicle, held: bool) -> None:
        self._riders.hold(car, held)

    def take_over(self, car: carla.Vehicle) -> None:
        super().take_over(car)
        temper = tempers.cyclist if car.type_id in BICYCLES else tempers.driver
        self._riders.add(car, self._town.get_waypoint(car.get_location()), temper(self._rng))

    def _fill(self, centre_m: np.ndarray, ring_m: tuple[float, float]) -> None:
        if len(self.cars) < self._count:
            super()._fill(centre_m, ring_m)

    def _spawn(self, transform: carla.Transform) -> carla.Vehicle | None:
        """Not where a car that is coming would have to brake hard."""
        at = transform.location
        for body in (car.body for car in self.cars):
            ahead_m, right_m = body.pose.to_local_xy(at.x, at.y)
            speed_mps = math.hypot(*body.velocity_mps)
            stopping_m = speed_mps * (1 + speed_mps / (2 * EASY_BRAKING_MPS2))
            if 0 < ahead_m < stopping_m + 5 and abs(right_m) < IN_LANE_M + 0.15 * ahead_m:
                return None
        return super()._spawn(transform)

    def _next_blueprint(self) -> carla.ActorBlueprint:
        draw = self._rng.random()
        if draw > OTHER_VEHICLE_CHANCE + BICYCLE_CHANCE:
            return super()._next_blueprint()
        type_ids = BICYCLES if draw < BICYCLE_CHANCE else OTHER_VEHICLES
        return self._world.get_blueprint_library().find(self._rng.choice(type_ids))

    def _fill_roadside(self, along_m: float) -> None:
        while self._filled_m < along_m + FILLED_AHEAD_M:
            self._filled_m += ROADSIDE_STEP_M
            if self._filled_m > self._route.along_m[-1]:
                continue
            road = self._route.waypoints[self._route.index_at(self._filled_m)].transform
            for kind, chance in self._chances.items():
                side = self._rng.choice((-1, 1, 1))
                if self._rng.random() < chance:
                    self._add_beside(road.transform(carla.Location(y=side * 6.0)), kind)

    def _add_beside(self, near: carla.Vector3D, kind: carla.LaneType) -> None:
        # A large map is slow to search for a kind of lane that is not there.
        tiles = cells_within(near.x, near.y, ROADSIDE_WITHIN_M + STRETCH_REACH_M)
        stretches = (s for tile in tiles for s in self._world.inner.town.stretches.in_cell(tile))
        if kind.name.lower() not in {name for stretch in stretches for _, name in stretch.kinds}:
            return
        lane = self._town.get_waypoint(carla.Location(near), True, kind)
        if not lane or lane.is_junction:
            return
        place, rng, library = lane.transform, self._rng, self._world.get_blueprint_library()
        is_kept_clear = (
            np.abs(self._kept_clear_m - xyz(place.location)).max(axis=1).min() < IN_LANE_M
        )
        if is_kept_clear or place.location.distance(carla.Location(near)) > ROADSIDE_WITHIN_M:
            return
        taken = (actor.get_location() for actor in self._roadside if actor.is_alive)
        if any(at.distance(place.location) < ROOM_M[kind] for at in taken):
            return
        if kind == carla.LaneType.Parking:
            self._park(lane)
            return
        if sum(actor.type_id != MESH_PROP for actor in self._roadside) >= MOST_PASSERS_BY:
            return
        is_walker = kind == carla.LaneType.Sidewalk
        blueprint = rng.choice(library.filter("walker.*" if is_walker else rng.choice(BICYCLES)))
        self._roadside.append(actor := self._world.place(blueprint, place))
        if is_walker:  # each keeps to its right, so that two can pass
            right_m = rng.uniform(0.1, 0.3) * lane.lane_width
            self._riders.add(actor, lane, tempers.walker(rng), right_m, rng.random() < 0.5)
        else:
            self._riders.add(actor, lane, tempers.cyclist(rng))

    def _park(self, lane: carla.Waypoint) -> None:
        """As a mesh, which is how the leaderboard parks its cars."""
        ends = [*lane.next(ROADSIDE_STEP_M), *lane.previous(ROADSIDE_STEP_M)]
        is_clear = len(ends) == 2 and not any(end.is_junction for end in ends)  # of turning cars
        if is_clear and min(at.lane_width for at in (lane, *ends)) >= NARROWEST_PARKING_M:
            mesh = self._world.get_blueprint_library().find(MESH_PROP)
            mesh.set_attribute("mesh_path", f"/ParkedVehicles/{self._rng.choice([*PARKED_CARS])}/")
            mesh.set_attribute("scale", PARKED_SCALE)
            self._roadside.append(self._world.place(mesh, lane.transform))
