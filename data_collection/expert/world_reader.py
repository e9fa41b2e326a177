"""Takes snapshots through the `carla` API, so the expert needs nothing from the evaluator."""

import math
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import carla
import numpy as np
from scipy.spatial import KDTree

from agent.base import pose_of
from agent.sensor_path import DenseRoute
from data_collection.expert.lane_reader import LaneReader, is_in_junction, lane_at
from data_collection.expert.level_cars import LevelCars
from data_collection.expert.route import RouteLine
from data_collection.expert.snapshot import MOVING_MPS, Body, Kind, Snapshot, StopLine
from data_collection.expert.teleports import Teleports
from pilot_core.actor_boxes import LocalBox, body_box, governed_lanes, xyz
from pilot_core.frames import Pose
from pilot_core.road_options import RoadOption
from planner.plan import Signal

SERVER_TIMEOUT_S = 60.0  # longer bears with a slower server, but is later to report a dead one

BODY_RANGE_M = 75.0  # just beyond where detours are planned; each body read costs time every tick
BODY_RANGE_S = 7.0  # of its own travel is added, since a fast car matters from farther off
DEEPEST_M = 15.0  # below the ego: leaves out scenarios' waiting actors, but not a road downhill
SIGNALS_WITHIN_M = 300.0  # of the route: a farther light holds no car that could reach it soon

FAR_PROP_FRAMES = 20  # a second between looks at the props that are too far off to matter
FAR_PROP_M = BODY_RANGE_M + 50.0  # the margin is more than the car drives in those frames

PAST_GOAL_M = 60  # more than a plan's path, which must still follow the road at the goal
# A signal has a trigger volume and no line. A light's line is put at the junction, if one is near.
TRIGGER_TO_LINE_M = 3.0
LONGEST_TRIGGER_TO_JUNCTION_M = 12.0
TRIGGER_REACH_M = (1.8, 4.0)  # along its lane and up; across, it is as wide as the lane

LAMPS_WITHIN_M = 200.0  # well before they are labelled, and well after a large map wakes them
# A large map gives lamps from an origin that moves in whole tiles, and does not say where that is.
# Any tile is a multiple of this, and no lamp hangs half so far from its pole.
ORIGIN_STEP_M = 100.0

KINDS: dict[str, Kind] = {"vehicle": "vehicle", "walker": "walker", "static": "static"}
WHEELED = ("vehicle", "bicycle")
LIGHT_SIGNALS = {
    carla.TrafficLightState.Red: Signal.RED,
    carla.TrafficLightState.Yellow: Signal.YELLOW,
}


class _Shape(NamedTuple):
    actor: carla.Actor
    is_emergency: bool
    kind: Kind


def _faces_m(light: carla.TrafficLight) -> tuple[tuple[float, float, float], ...]:
    boxes_m = np.reshape([xyz(box.location) for box in light.get_light_boxes()], (-1, 3))
    origin_m = ORIGIN_STEP_M * np.round((xyz(light.get_location()) - boxes_m) / ORIGIN_STEP_M)
    return tuple(map(tuple, (boxes_m + origin_m).tolist()))


def _is_near(there: carla.Location, speed_mps: float, here: carla.Location) -> bool:
    """Scenarios keep their actors far under the road until they are needed."""
    range_m = BODY_RANGE_M + BODY_RANGE_S * speed_mps
    return bool(there.distance(here) < range_m and here.z - there.z < DEEPEST_M)


def expert_client(address: tuple[str, int] | None) -> carla.Client:
    """The evaluator's where it has one, since another client parses the whole map again."""
    provider = sys.modules.get("srunner.scenariomanager.carla_data_provider")
    if provider and (shared := provider.CarlaDataProvider.get_client()):
        return shared
    assert address  # leaderboard 1.0 and the autopilot forks give none, but do share their client
    client = carla.Client(*address, 1)
    client.set_timeout(SERVER_TIMEOUT_S)
    return client


class WorldReader:
    def __init__(self, world: carla.World, route: DenseRoute) -> None:
        self._world = world
        self.map = self._world.get_map()
        beyond_m = self._past_goal(route.points_m[-1])
        options = route.options + [RoadOption.LANEFOLLOW] * len(beyond_m)
        self.line = RouteLine(
            np.vstack([route.points_m, *beyond_m]),
            options,
            partial(lane_at, self.map),
            partial(is_in_junction, self.map),
        )
        self._lanes = LaneReader(self.map)
        self._route_tree = KDTree(self.line.points_m[:, :2])
        self._shapes: dict[int, _Shape | None] = {}  # of every actor met, if it has a body
        self._boxes: dict[int, LocalBox] = {}  # read once an actor is near, and so not dormant
        self._level_cars = LevelCars(world, BODY_RANGE_M)
        self._teleports = Teleports()
        self._loose_ids: list[int] = []  # of those still there, but for the town's signals
        self._signal_count = 0
        self._far_ids: set[int] = set()
        self._far_until_frame = 0
        self._signals: list[tuple[StopLine, carla.Actor]] = []
        self._faceless: dict[carla.Actor, carla.Location] = {}  # lights, and their places
        self.ego: carla.Actor = None
        self.frame = 0  # of the last snapshot

    def snapshot(self, frame: int) -> Snapshot:
        state = self._state_at(frame)
        self.frame = state.frame
        self.meet_new_actors(state)
        ego_state = state.find(self.ego.id)
        ego_transform = ego_state.get_transform()
        here, ego = (
            ego_transform.location,
            self._body(self.ego.id, ego_transform, ego_state.get_velocity()),
        )
        if state.frame >= self._far_until_frame:
            self._far_ids = set(self._far_props(state, here))
            self._far_until_frame = state.frame + FAR_PROP_FRAMES
        others = []
        self._teleports.begin(state.frame)
        for actor_id in self._loose_ids:
            shape = self._shapes[actor_id]
            if actor_id in self._far_ids or not shape or actor_id == ego.id:
                continue
            actor = state.find(actor_id)
            transform, velocity = actor.get_transform(), actor.get_velocity()
            if shape.kind in WHEELED:
                velocity = self._teleports.velocity(actor_id, transform.location, velocity)
            if _is_near(transform.location, velocity.length(), here) and self._has_box(actor_id):
                others.append(self._body(actor_id, transform, velocity))
        others += self._level_cars.near(here, partial(self._actor_places_m, state))
        self._find_faces(here)
        return Snapshot(ego, others, self.stop_lines())

    def meet_new_actors(self, state: carla.WorldSnapshot) -> None:
        self._loose_ids = [actor_id for actor_id in self._loose_ids if state.has_actor(actor_id)]
        # A large town has thousands of signals, so all actors are read only when one is new.
        if len(state) != len(self._loose_ids) + self._signal_count:
            self._meet(sorted(actor.id for actor in state if actor.id not in self._shapes))
        if self.ego is None:
            raise RuntimeError("the expert found no vehicle with the role name 'hero'")

    def first_light_id(self) -> int | None:
        """That of the route's first light."""
        return next((it.id for line, it in self._signals if line.signal != Signal.STOP_SIGN), None)

    def stop_lines(self) -> list[StopLine]:
        """Those of the route, with their lights as they are now."""
        return [
            StopLine(line.along_m, LIGHT_SIGNALS.get(actor.state, Signal.GREEN), line.faces_m)
            if line.signal != Signal.STOP_SIGN
            else line
            for line, actor in self._signals
        ]

    def _has_box(self, actor_id: int) -> bool:
        shape = self._shapes[actor_id]
        if shape and actor_id not in self._boxes and not shape.actor.is_dormant:
            self._boxes[actor_id] = body_box(shape.actor)
        return actor_id in self._boxes

    def _actor_places_m(self, state: carla.WorldSnapshot) -> np.ndarray:
        bodies = (state.find(actor_id) for actor_id in self._loose_ids if self._shapes[actor_id])
        return np.array([xyz(body.get_transform().location) for body in bodies])

    def _find_faces(self, here: carla.Location) -> None:
        """A dormant light has no lamps to ask for."""
        for light, place in list(self._faceless.items()):
            if place.distance(here) < LAMPS_WITHIN_M and not light.is_dormant:
                del self._faceless[light]
                faces_m = _faces_m(light)
                self._signals = [
                    (replace(line, faces_m=faces_m) if signal is light else line, signal)
                    for line, signal in self._signals
                ]

    def _far_props(self, state: carla.WorldSnapshot, here: carla.Location) -> Iterator[int]:
        """A long route leaves thousands of parked meshes behind, too many to read on each tick."""
        for actor_id in self._loose_ids:
            if (shape := self._shapes[actor_id]) and shape.kind == "static":
                there = state.find(actor_id).get_transform().location
                if there.distance_2d(here) > FAR_PROP_M:
                    yield actor_id

    def _state_at(self, frame: int) -> carla.WorldSnapshot:
        # A client of our own has its own stream, which may be a moment behind the evaluator's.
        deadline_s = time.monotonic() + SERVER_TIMEOUT_S
        while (state := self._world.get_snapshot()).frame < frame:
            if time.monotonic() > deadline_s:
                raise TimeoutError(f"the server never sent frame {frame}")
            time.sleep(1e-4)
        return state

    def _meet(self, new_ids: list[int]) -> None:
        self._shapes |= dict.fromkeys(new_ids)
        for actor in self._world.get_actors(new_ids) if new_ids else ():
            if actor.type_id.startswith("traffic."):
                self._signal_count += 1
                self._meet_signal(actor)
                continue
            self._loose_ids.append(actor.id)
            if kind := KINDS.get(actor.type_id.split(".")[0]):
                attributes = actor.attributes
                kind = "bicycle" if attributes.get("base_type") == "bicycle" else kind
                is_emergency = attributes.get("special_type") == "emergency"
                self._shapes[actor.id] = _Shape(actor, is_emergency, kind)
                if attributes.get("role_name") == "hero":
                    self.ego, self._boxes[actor.id] = actor, body_box(actor)

    def _meet_signal(self, signal: carla.Actor) -> None:
        if signal.type_id not in ("traffic.traffic_light", "traffic.stop"):
            return
        place = signal.get_location()
        if self._route_tree.query((place.x, place.y))[0] > SIGNALS_WITHIN_M:
            return
        lanes = governed_lanes(self.map, signal)
        lines = self._stop_lines(signal, lanes)
        self._signals += [(line, signal) for line in lines]
        self._signals.sort(key=lambda entry: entry[0].along_m)
        if signal.type_id == "traffic.traffic_light":
            self._lanes.add_light(signal, lanes)
            if lines:
                self._faceless[signal] = place

    def _body(self, actor_id: int, transform: carla.Transform, velocity: carla.Vector3D) -> Body:
        shape = self._shapes[actor_id]
        assert shape
        box = self._boxes[actor_id]
        centre = transform.transform(carla.Location(*box.centre_m))
        has_wheels, is_moving = shape.kind in WHEELED, velocity.length() > MOVING_MPS
        follows_lanes = has_wheels and is_moving and actor_id != self.ego.id
        return Body(
            id=actor_id,
            kind=shape.kind,
            pose=Pose(centre.x, centre.y, math.radians(transform.rotation.yaw)),
            z_m=centre.z,
            half_size_m=box.half_size_m,
            velocity_mps=(velocity.x, velocity.y),
            paths=self._lanes.paths_at(actor_id, centre, shape.kind == "bicycle")
            if follows_lanes
            else (),
            is_emergency=shape.is_emergency,
        )

    def _stop_lines(self, signal: carla.Actor, lanes: list[carla.Waypoint]) -> list[StopLine]:
        """One line for each time that the route passes through a signal's trigger volume."""
        line, inside = self.line, set[int]()
        for lane in lanes:
            inside.update(self._points_on(lane))
        indices = np.array(sorted(inside), int)
        passes = np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1) if len(indices) else []
        triggers_m = [float(line.along_m[run].mean()) for run in passes]
        if signal.type_id == "traffic.stop":
            return [
                StopLine(along_m + TRIGGER_TO_LINE_M, Signal.STOP_SIGN) for along_m in triggers_m
            ]
        return [StopLine(self._junction_after(along_m), Signal.GREEN) for along_m in triggers_m]

    def _points_on(self, trigger: carla.Waypoint) -> list[int]:
        """Those of the route that lie on one lane's part of a trigger."""
        transform, (long_m, high_m) = trigger.transform, TRIGGER_REACH_M
        pose, reach_m = pose_of(transform), (long_m, trigger.lane_width / 2 + 0.1)
        if not (near := self._route_tree.query_ball_point(pose[:2], math.hypot(*reach_m))):
            return []
        points_m = self.line.points_m[near]
        inside = (np.abs(pose.to_local(points_m[:, :2])) < reach_m).all(axis=1)
        return list(
            compress(near, inside & (np.abs(points_m[:, 2] - transform.location.z) < high_m))
        )

    def _junction_after(self, trigger_m: float) -> float:
        window = self.line.window(trigger_m, trigger_m + LONGEST_TRIGGER_TO_JUNCTION_M)
        for point_m, along_m in zip(
            self.line.points_m[window], self.line.along_m[window], strict=True
        ):
            if is_in_junction(self.map, point_m):
                return float(along_m) - 0.25
        return trigger_m + TRIGGER_TO_LINE_M

    def _past_goal(self, goal_m: np.ndarray) -> list[tuple[float, float, float]]:
        """The road beyond the goal, so that plans keep their length to the end."""
        waypoint = self.map.get_waypoint(carla.Location(*goal_m))
        points_m: list[tuple[float, float, float]] = []
        while len(points_m) < PAST_GOAL_M and (onward := waypoint.next(1.0)):
            ahead = waypoint.transform.get_forward_vector()

            def straightness(option: carla.Waypoint, ahead: carla.Vector3D = ahead) -> float:
                later = (option.next(8.0) or [option])[0]
                return float(later.transform.get_forward_vector().dot(ahead))

            waypoint = max(onward, key=straightness)
            points_m.append(xyz(waypoint.transform.location))
        return points_m
