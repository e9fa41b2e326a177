"""A town that is loaded once, and in which one episode after another is played."""

import itertools
import math
import random
from functools import cached_property, lru_cache
from pathlib import Path

import carla
import numpy as np
from scipy.spatial import KDTree

from agent.base import pose_of
from agent.sensor_path import DenseRoute
from data_collection.episodes.lanes import LANE_COLUMNS, LaneId, LaneNet
from data_collection.episodes.local_world import LocalWorld
from data_collection.lane_survey import lane_pieces
from data_collection.routes.network import Network, point_of
from pilot_eval.builtin.agent_host import geo_reference_of
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.builtin.traffic import REMOVE_BEYOND_M
from pilot_sim.scene.scene import Scene
from pilot_sim.world.grid import CACHED_TILES, Cell, cell_of, cells_within
from pilot_sim.world.survey import NARROWEST_SPAWN_LANE_M
from pilot_sim.world.town import Town
from pilot_sim.world.world import World

LIVE_WITHIN_M = 170.0  # of the route. No sensor sees a farther light, and no car gets to one.
PARKED_WITHIN_M = 100.0  # beyond any label's reach, and the distance of a car from its road
SEARCHED_EVERY_POINTS = 15  # of the route, when looking for what lies near it
NEW_CARS_EVERY_M = 15.0  # at every third of the network's waypoints
CLEAR_OF_JUNCTION_M = 10.0
LONGEST_CYCLE_S = 60  # of four phases

# Lanes are gathered once for each cell of ground, from this far around its middle.
LANES_CELL_M = 16.0
LANES_WITHIN_M = 64.0
LANE_POINT_EVERY_M = 4


class TownData:
    """What does not change, and so is shared by all of a process's episodes."""

    def __init__(self, path: Path) -> None:
        self.town = town = Town(path)
        self.network = Network(town.map)
        self._geo_reference = geo_reference_of(town.opendrive)
        self._spawn_points = list(filter(_suits_a_new_car, self.network.waypoints))
        places_m = [point_of(waypoint)[:2] for waypoint in self._spawn_points]
        self._spawn_tree = KDTree(np.reshape(places_m, (-1, 2)))

    def spawn_points_near(self, route: TracedRoute) -> list[carla.Transform]:
        near = _near(self._spawn_tree, route, REMOVE_BEYOND_M)
        return [self._spawn_points[index].transform for index in near]

    def dense_route(self, traced: TracedRoute) -> DenseRoute:
        """As an evaluator gives it to an agent."""
        start = pose_of(traced.waypoints[0].transform)
        return DenseRoute(traced.points_m, traced.options, start, self._geo_reference)

    @cached_property
    def lanes(self) -> np.ndarray:
        """As a dataset has them."""
        return lane_pieces(self.town.map)


town_data = lru_cache(maxsize=16)(TownData)


class Grounds:
    def __init__(self, data: TownData, scenery_seed: int) -> None:
        """It looks as the embedded server does with that seed."""
        self.data, self.scenery_seed = data, scenery_seed
        self.world = world = World(data.town, scenery_seed, itertools.count(1))
        self.scene, self.lanes = Scene(world), LaneNet(data.town, world.signals)
        self._lane_points = lru_cache(CACHED_TILES)(self._find_lane_points)
        places_m = [(signal.pose.x, signal.pose.y) for signal in world.signals]
        self._signal_tree = KDTree(np.reshape(places_m, (-1, 2)))
        self._durations_s = {light: dict(light.durations_s) for light in world.lights}

    def lane_points_near(self, x_m: float, y_m: float) -> np.ndarray:
        """Rows of `lanes.LANE_COLUMNS`, of every driving lane in sight."""
        return self._lane_points(cell_of(x_m, y_m, LANES_CELL_M))

    def _find_lane_points(self, cell: Cell) -> np.ndarray:
        town, (x_m, y_m) = self.data.town, (np.add(cell, 0.5) * LANES_CELL_M).tolist()
        pieces = [
            self.lanes.piece(LaneId(stretch, lane)).points[::LANE_POINT_EVERY_M]
            for tile in cells_within(x_m, y_m, LANES_WITHIN_M)
            for stretch in town.stretches.in_cell(tile)
            if min(math.dist(at, (x_m, y_m)) for at in town.surveys_m[stretch][:, :2].tolist())
            < LANES_WITHIN_M
            for lane, kind in stretch.kinds
            if kind == "driving"
        ]
        return np.concatenate([np.zeros((0, LANE_COLUMNS)), *pieces])

    def restart(self, route: TracedRoute, rng: random.Random | None) -> LocalWorld:
        """Only the lights near the route run, each junction's from a random point of its cycle.

        With no `rng` they start from the beginning, as they do under an evaluator.
        """
        world = self.world
        world.restart()
        signals = [world.signals[i] for i in _near(self._signal_tree, route, LIVE_WITHIN_M)]
        lights = (light for light in signals if light in self._durations_s)
        world.light_groups = list(dict.fromkeys(light.group for light in lights))
        for group in world.light_groups:
            for light in group.lights:
                light.durations_s = dict(self._durations_s[light])
            group.frozen = False
            group.reset()
            for _ in range(rng.randrange(LONGEST_CYCLE_S) if rng else 0):
                group.advance(1.01)
        places_m = route.points_m[::SEARCHED_EVERY_POINTS, :2].tolist()
        tiles = {tile for x, y in places_m for tile in cells_within(x, y, PARKED_WITHIN_M)}
        return LocalWorld(world, self.scene, signals, sorted(tiles))


def _suits_a_new_car(waypoint: carla.Waypoint) -> bool:
    """The town's own spawn points are too few for busy streets, and some lie past a stop line."""
    is_spaced = waypoint.s % NEW_CARS_EVERY_M < NEW_CARS_EVERY_M / 3
    if not is_spaced or waypoint.lane_width < NARROWEST_SPAWN_LANE_M:
        return False
    around = [*waypoint.next(CLEAR_OF_JUNCTION_M), *waypoint.previous(CLEAR_OF_JUNCTION_M / 2)]
    return len(around) == 2 and not any(other.is_junction for other in around)


def _near(tree: KDTree, route: TracedRoute, reach_m: float) -> list[int]:
    found = tree.query_ball_point(route.points_m[::SEARCHED_EVERY_POINTS, :2], reach_m)
    return sorted(set(itertools.chain.from_iterable(found)))
