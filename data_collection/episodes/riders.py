"""Carries an episode's background actors along their lanes, in place of physics."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

import carla
import numpy as np

from data_collection.dataset.records import BOX_KINDS
from data_collection.episodes import manners
from data_collection.episodes.changing_lanes import (
    LANE_CHANGE_S,
    SHORTEST_LANE_CHANGE_M,
    eased,
    has_room,
)
from data_collection.episodes.giving_way import IS_A_TURN_RAD
from data_collection.episodes.lanes import IN_JUNCTION, LANE_COLUMNS, YAW_RAD, LaneNet
from data_collection.episodes.local_actors import LocalActor
from data_collection.episodes.manners import FARTHEST_LOOK_M
from data_collection.episodes.rows import BODY_ROW, PLACING_COLUMNS, RIDER_ROW
from data_collection.episodes.tempers import Temper
from data_collection.routes.wandering import lanes_to_change_into
from pilot_core.clock import TICK_S
from pilot_eval.builtin.tracing import TracedRoute
from pilot_sim.scene.vehicles import Lamps
from pilot_sim.sensors.lighting import daylight
from pilot_sim.world.actors import Actor, Vehicle, Walker, WalkerControl
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.weather import Weather
from pilot_sim.world.world import World

TICKS_PER_DECISION = 5  # a driver's reaction time
LONGEST_WAY_M = 256
SHAKEN_FOR_S = 4.0  # after a collision it stands this long
REMOVED_IF_STUCK_S = 5.0  # behind a prop, where it would block its lane for good
WANTS_TO_PASS = 8.0  # a rider that is held up tries this many times as often to change lane
BLINKS_WITHIN_M = 25.0  # of a junction at which it turns
BRAKE_LAMPS_FROM_MPS2 = 0.5
TEMPER_COLUMNS = [name for name in Temper._fields if name in (RIDER_ROW.names or ())]
HEADLAMPS = int(Lamps.POSITION | Lamps.LOW_BEAM)
BRAKE_LAMPS, LEFT_BLINKER, RIGHT_BLINKER = map(
    int, (Lamps.BRAKE, Lamps.LEFT_BLINKER, Lamps.RIGHT_BLINKER)
)


@dataclass
class _Seat:
    actor: LocalActor
    onward: Iterator[np.ndarray]
    temper: Temper
    right_m: float  # of the lane's middle
    lift_m: float  # of its origin over the ground
    blinker: int = 0
    is_held: bool = False
    shaken_until_s: float = 0.0
    stuck_s: float = 0.0


class Riders:
    def __init__(
        self, world: World, lanes: LaneNet, ego: Vehicle, route: TracedRoute, most: int, seed: float
    ) -> None:
        self._world, self._lanes, self._ego, self._rng = world, lanes, ego, random.Random(seed)
        self._riders = np.zeros(most + 1, RIDER_ROW)
        self._ways = np.zeros((most + 1, LONGEST_WAY_M, LANE_COLUMNS))
        self._bodies = np.zeros(most + 1, BODY_ROW)
        self._seats: dict[int, _Seat] = {}  # by row
        self._route = _as_way(route)
        self._colours = np.zeros(len(lanes.lights) + 1, int)
        running = set(world.light_groups)
        self._lights = [(n, it) for n, it in enumerate(lanes.lights, 1) if it.group in running]
        self._resting, self._resting_changes = np.zeros(0, BODY_ROW), -1
        self._ticks = 0

    def add(
        self,
        actor: LocalActor,
        lane: carla.Waypoint,
        temper: Temper,
        right_m: float = 0.0,
        is_backwards: bool = False,
    ) -> None:
        """It goes on at the speed that it has. With no row free, it stays as it is."""
        row = next((n for n in range(1, len(self._riders)) if n not in self._seats), 0)
        if not row:
            return
        body, onward = actor.body, self._lanes.way_from(lane, self._rng, is_backwards)
        lift_m = body.half_size_m[2] - body.centre_m[2]
        self._seats[row] = _Seat(actor, onward, temper, right_m, lift_m)
        self._bodies[row], self._riders[row] = body_row(body), np.zeros((), RIDER_ROW)
        rider = self._riders[row]
        for name in TEMPER_COLUMNS:
            rider[name] = getattr(temper, name)
        rider["speed_mps"] = math.hypot(*body.velocity_mps[:2])
        rider["is_walker"], rider["obeyed_until_m"] = isinstance(body, Walker), -1e6
        self._world.carry(body)
        self._extend(row)

    def hold(self, actor: LocalActor, held: bool) -> None:
        for seat in self._seats.values():
            if seat.actor is actor:
                seat.is_held = held

    def advance(self, route_index: int) -> None:
        """Call it before each tick of the world."""
        for contact in self._world.contacts:
            for row, seat in self._seats.items():
                if seat.actor.body is contact.other:
                    seat.shaken_until_s = self._world.time_s + SHAKEN_FOR_S
                    self._riders["speed_mps"][row] *= 0.5
        if self._ticks % TICKS_PER_DECISION == 0:
            self._decide(route_index)
        self._ticks += 1
        manners.move(self._riders, self._ways, self._bodies, TICK_S)
        # As plain numbers, since NumPy is slow to unpack records.
        rows = self._bodies.view(float).reshape(len(self._bodies), -1)
        placed, degrees = (
            rows[: max(self._seats, default=0) + 1, :PLACING_COLUMNS].tolist(),
            math.degrees,
        )
        for row, seat in self._seats.items():
            x_m, y_m, z_m, yaw_rad, vx_mps, vy_mps, pitch_rad = placed[row]
            body = seat.actor.body
            body.earlier_pose, body.velocity_mps = body.pose, (vx_mps, vy_mps, 0.0)
            body.pose = Pose3d(x_m, y_m, z_m + seat.lift_m, degrees(pitch_rad), degrees(yaw_rad))
            body.tick_pose = body.pose

    def bodies(self) -> np.ndarray:
        """A BODY_ROW for each solid actor, the ego's first, among rows that are not in use."""
        world = self._world
        for row in [row for row, seat in self._seats.items() if not seat.actor.is_alive]:
            del self._seats[row]
            self._riders["way_m"][row] = self._bodies["half_height_m"][row] = 0
        if self._resting_changes != world.resting.changes:
            props = [body_row(prop) for prop in world.resting.props if prop.solid]
            self._resting, self._resting_changes = np.array(props, BODY_ROW), world.resting.changes
        self._bodies[0] = body_row(self._ego)
        awake = [body_row(a) for a in world.awake_actors.values() if a.solid and a is not self._ego]
        parts = self._bodies, self._resting, np.array(awake, BODY_ROW)
        # As plain numbers, since NumPy is slow to join records.
        return np.concatenate([part.view(float) for part in parts]).view(BODY_ROW)

    def _decide(self, route_index: int) -> None:
        riders, time_s, bodies = self._riders, self._world.time_s, self.bodies()
        ahead = self._route[route_index : route_index + LONGEST_WAY_M]
        self._ways[0, : len(ahead)], riders["way_m"][0] = ahead, len(ahead)
        riders["speed_mps"][0] = math.hypot(*self._ego.velocity_mps[:2])
        riders["obeyed_until_m"][0] = -1e6
        for number, light in self._lights:
            self._colours[number] = light.colour
        is_held = riders["is_held"]
        for row, seat in self._seats.items():
            is_held[row] = seat.is_held or time_s < seat.shaken_until_s
        for row in np.flatnonzero(riders["way_m"] - riders["along_m"] < FARTHEST_LOOK_M).tolist():
            if row in self._seats:
                self._extend(row)
        manners.decide(riders, self._ways, bodies, self._colours, self._ego.speed_limit_kmh / 3.6)
        self._show_and_wish(bodies)

    def _show_and_wish(self, bodies: np.ndarray) -> None:
        """Lamps, a walker's gait, and now and then a change of lane."""
        riders, step_s = self._riders, TICKS_PER_DECISION * TICK_S
        at_night = headlamps_in(self._world.weather)
        to_junction_m = riders["junction_m"][:, 0] - riders["along_m"]
        is_changing = (riders["changes_lane_until_m"] > riders["along_m"]).tolist()
        columns = ("acceleration_mps2", "speed_mps", "turn_rad", "is_held_up", "is_behind_a_prop")
        states = list(
            zip(*(riders[n].tolist() for n in columns), to_junction_m.tolist(), strict=True)
        )
        for row, seat in self._seats.items():
            change_mps2, speed_mps, turn_rad, is_held_up, is_behind_a_prop, junction_m = states[row]
            body = seat.actor.body
            if isinstance(body, Walker):
                body.walked_m += speed_mps * step_s
                body.control = WalkerControl(speed_mps=speed_mps)
                continue
            assert isinstance(body, Vehicle)
            seat.stuck_s = seat.stuck_s + step_s if is_behind_a_prop and speed_mps < 0.1 else 0.0
            if seat.stuck_s > REMOVED_IF_STUCK_S:
                seat.actor.destroy()
            if not is_changing[row]:
                turns = junction_m < BLINKS_WITHIN_M and abs(turn_rad) > IS_A_TURN_RAD
                seat.blinker = (RIGHT_BLINKER if turn_rad > 0 else LEFT_BLINKER) if turns else 0
                chance = seat.temper.lane_changes_per_s * (WANTS_TO_PASS if is_held_up else 1.0)
                if self._rng.random() < chance * step_s and not seat.is_held:
                    self._change_lane(row, seat, bodies)
            brakes = change_mps2 < -BRAKE_LAMPS_FROM_MPS2 or speed_mps < 0.1
            body.lamps = at_night | seat.blinker | (BRAKE_LAMPS if brakes else 0)
            change_mps2 = change_mps2 if speed_mps else 0.0
            cos, sin = body.pose.heading()
            body.acceleration_mps2 = (change_mps2 * cos, change_mps2 * sin, 0.0)

    def _extend(self, row: int) -> None:
        """Drop the way behind, and add to the way ahead. At a dead end, the rider is removed."""
        rider, way, seat = self._riders[row], self._ways[row], self._seats[row]
        passed, length = max(int(rider["along_m"]) - 4, 0), int(rider["way_m"])
        kept = way[passed:length]
        longer = _lengthened(kept, seat.onward, seat.right_m, FARTHEST_LOOK_M + 15)
        if len(longer) > len(kept):
            way[: len(longer)], rider["way_m"] = longer, len(longer)
            for name in ("along_m", "cleared_until_m", "obeyed_until_m", "changes_lane_until_m"):
                rider[name] -= passed
        elif length - rider["along_m"] < 2:
            seat.actor.destroy()

    def _change_lane(self, row: int, seat: _Seat, bodies: np.ndarray) -> None:
        rider, way = self._riders[row], self._ways[row]
        here = int(rider["along_m"])
        length = max(round(LANE_CHANGE_S * rider["speed_mps"]), SHORTEST_LANE_CHANGE_M)
        if rider["junction_m"][0] - here < length + 10 or rider["way_m"] - here < length:
            return
        if rider["gap_ahead_m"] + LANE_CHANGE_S * rider["leader_mps"] < length / 2:
            return  # it could not get by the car ahead, and would block both lanes
        lane = self._world.town.map.get_waypoint(carla.Location(*way[here, :3]))
        if not (options := list(lanes_to_change_into(lane))):
            return
        onward = self._lanes.way_from(self._rng.choice(options), self._rng)
        new = _lengthened(way[:0], onward, seat.right_m, length + FARTHEST_LOOK_M)
        if len(new) <= length or not has_room(row, self._riders, new, bodies):
            return
        old = way[here : here + length, :3]
        (dx_m, dy_m), yaw_rad = new[0, :2] - old[0, :2], new[0, YAW_RAD]
        right_m = dy_m * math.cos(yaw_rad) - dx_m * math.sin(yaw_rad)
        new[:length, :3] = old + eased(np.arange(length)[:, None] / length) * (
            new[:length, :3] - old
        )
        dx, dy = np.diff(new[: length + 1, :2], axis=0).T
        new[:length, YAW_RAD] = np.arctan2(dy, dx)
        way[: len(new)], rider["way_m"], seat.onward = new, len(new), onward
        rider["along_m"] -= here
        rider["cleared_until_m"], rider["obeyed_until_m"] = 0.0, -1e6
        rider["changes_lane_until_m"] = rider["change_length_m"] = length
        rider["change_right_m"] = right_m
        seat.blinker = RIGHT_BLINKER if right_m > 0 else LEFT_BLINKER


def headlamps_in(weather: Weather) -> int:
    return HEADLAMPS if daylight(weather) < 0.5 else 0


def body_row(actor: Actor) -> tuple[float, ...]:
    pose, (vx_mps, vy_mps, _), shape = actor.pose, actor.velocity_mps, actor.blueprint.shape
    kind = shape if shape in ("walker", "bicycle") else actor.blueprint.type_id.partition(".")[0]
    place_m = pose.x, pose.y, pose.z + actor.centre_m[2] - actor.half_size_m[2]
    motion = math.radians(pose.yaw_deg), vx_mps, vy_mps, math.radians(pose.pitch_deg)
    return *place_m, *motion, *actor.half_size_m, BOX_KINDS.index(kind)


def _as_way(route: TracedRoute) -> np.ndarray:
    """Other drivers know the ego's way through a junction, as they would from its indicators."""
    way = np.zeros((len(route.points_m), LANE_COLUMNS))
    way[:, :3], way[:, YAW_RAD] = route.points_m, np.arctan2(*route.headings[:, 1::-1].T)
    way[:, IN_JUNCTION] = [waypoint.is_junction for waypoint in route.waypoints]
    return way


def _lengthened(
    way: np.ndarray, onward: Iterator[np.ndarray], right_m: float, wanted_m: int
) -> np.ndarray:
    parts, length = [way], len(way)
    while length < wanted_m and (points := next(onward, None)) is not None:
        if right_m:
            points = points.copy()
            points[:, 0] -= right_m * np.sin(points[:, YAW_RAD])
            points[:, 1] += right_m * np.cos(points[:, YAW_RAD])
        parts.append(points)
        length += len(points)
    return np.concatenate(parts)[:LONGEST_WAY_M]
