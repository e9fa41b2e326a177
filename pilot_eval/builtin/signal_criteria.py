"""The leaderboard 2.x criteria for red lights and stop signs."""

import math
from functools import cache
from typing import NamedTuple

import carla
from shapely import LineString

from pilot_core.actor_boxes import governed_lanes
from pilot_eval.builtin.criteria import JUDGED_MOVING_MPS, Criterion, place
from pilot_eval.builtin.ego import EgoState
from pilot_eval.scoring.results import Infraction


def _at(frame: carla.Transform, forward_m: float, right_m: float = 0.0) -> carla.Location:
    return carla.Location(frame.transform(carla.Location(forward_m, right_m, 0.0)))


def _segment(*ends: carla.Location) -> LineString:
    return LineString([(end.x, end.y) for end in ends])


def _trigger_centre(signal: carla.Actor) -> carla.Location:
    return carla.Location(signal.get_transform().transform(signal.trigger_volume.location))


class _Line(NamedTuple):
    lane: tuple[int, int]  # road and lane
    frame: carla.Transform
    across: LineString


class _Signals:
    """Signals with their triggers' centres. Looking at all of them on each tick would be slow."""

    MARGIN_M = 10.0

    def __init__(self, signals: list[carla.Actor], reach_m: float) -> None:
        self._all = [(signal, _trigger_centre(signal)) for signal in signals]
        self._reach_m, self._chosen_at = reach_m + self.MARGIN_M, carla.Location(x=math.inf)

    def near(self, here: carla.Location) -> list[tuple[carla.Actor, carla.Location]]:
        """All within reach, and some that are not."""
        if here.distance(self._chosen_at) > self.MARGIN_M:
            self._near = [entry for entry in self._all if entry[1].distance(here) < self._reach_m]
            self._chosen_at = carla.Location(here)
        return self._near


class RedLights(Criterion):
    """A light is run when the car's tail, not its nose, crosses the line on red.

    Every lane that it governs is judged. The leaderboard can miss the outer lanes of three or more.
    """

    RANGE_M = 15.0  # the leaderboard tests no light that is farther off
    LINE_HALF_LANES = 0.6  # the line reaches a little past its lane, on both sides
    LINE_WITHIN_M = 6.0  # a tail that is farther from its middle cannot touch it
    LONGEST_APPROACH_STEPS = 200  # ends the search where no junction follows

    def __init__(self, town: carla.Map, lights: list[carla.Actor], half_length_m: float) -> None:
        self._town, self._half_length_m = town, half_length_m
        self._lights = _Signals(lights, self.RANGE_M)
        self._lines_of, self._last_run_id = cache(self._find_lines), 0

    def update(self, ego: EgoState) -> list[Infraction]:
        for light, centre in self._lights.near(ego.location):
            if light.id == self._last_run_id or centre.distance(ego.location) > self.RANGE_M:
                continue
            if light.state == carla.TrafficLightState.Red and self._tail_on_line(ego, light):
                self._last_run_id = light.id
                return [
                    Infraction(
                        "red_light",
                        f"Agent ran a red light {light.id} at {place(light.get_location())}",
                    )
                ]
        return []

    def _tail_on_line(self, ego: EgoState, light: carla.Actor) -> bool:
        behind = _at(ego.transform, -self._half_length_m - 1.0)
        near = [
            line
            for line in self._lines_of(light)
            if line.frame.location.distance_2d(behind) < self.LINE_WITHIN_M
        ]
        if not near:
            return False
        tail = _segment(_at(ego.transform, -0.8 * self._half_length_m), behind)
        tail_lane = self._town.get_waypoint(behind)
        forward = ego.transform.get_forward_vector()
        return any(
            frame.get_forward_vector().dot(forward) > 0 and tail.intersects(line)
            for lane, frame, line in near
            if lane == (tail_lane.road_id, tail_lane.lane_id)
        )

    def _find_lines(self, light: carla.Actor) -> list[_Line]:
        lines = []
        for lane in governed_lanes(self._town, light):
            end = self._before_junction(lane)
            half_m, frame = self.LINE_HALF_LANES * end.lane_width, end.transform
            line = _segment(_at(frame, 0, -half_m), _at(frame, 0, half_m))
            lines.append(_Line((end.road_id, end.lane_id), frame, line))
        return lines

    def _before_junction(self, lane: carla.Waypoint) -> carla.Waypoint:
        for _ in range(self.LONGEST_APPROACH_STEPS):
            onward = lane.next(0.5)
            if lane.is_junction or not onward or onward[0].is_junction:
                break
            lane = onward[0]
        return lane


class StopSigns(Criterion):
    """The car must stand still at some tick while it is within reach of the sign's volume."""

    # A sign governs a car whose lane enters its enlarged box within this reach.
    REACH_M = 4.0
    STEP_M = 0.5
    BOX_SCALE = 1.2
    SIGNS_WITHIN_M = 20.0  # of the car. A farther one could govern it only far out in the fields.
    AGAINST_LANE = -0.17  # the cosine of 100°: a car that faces farther round is exempt

    def __init__(self, town: carla.Map, signs: list[carla.Actor]) -> None:
        self._town = town
        self._signs = {sign.id: (sign, _trigger_centre(sign)) for sign in signs}
        self._around = _Signals(signs, self.SIGNS_WITHIN_M)
        self._armed_id = self._last_run_id = 0
        self._has_stopped = False

    def update(self, ego: EgoState) -> list[Infraction]:
        near = self._around.near(here := ego.location)
        if not (self._armed_id or any(at.distance(here) < self.SIGNS_WITHIN_M for _, at in near)):
            return []
        lane = self._town.get_waypoint(ego.location)
        if not self._armed_id:
            along = lane.transform.get_forward_vector().dot(ego.transform.get_forward_vector())
            if along >= self.AGAINST_LANE:
                self._armed_id = next((s.id for s, _ in near if self._reaches(s.id, lane)), 0)
            self._has_stopped = False
            return []
        self._has_stopped |= ego.speed_mps < JUDGED_MOVING_MPS
        if self._reaches(self._armed_id, lane):
            return []
        (sign, _), self._armed_id = self._signs[self._armed_id], 0
        if self._has_stopped or sign.id == self._last_run_id:
            return []
        self._last_run_id = sign.id
        message = f"Agent ran a stop with id={sign.id} at {place(sign.get_location())}"
        return [Infraction("stop_infraction", message)]

    def _reaches(self, sign_id: int, lane: carla.Waypoint) -> bool:
        sign, centre = self._signs[sign_id]
        if centre.distance(lane.transform.location) > self.REACH_M:
            return False
        reach = sign.trigger_volume.extent * self.BOX_SCALE  # on the world's axes, as officially
        for _ in range(round(self.REACH_M / self.STEP_M) + 1):
            offset = lane.transform.location - centre
            if abs(offset.x) < reach.x and abs(offset.y) < reach.y:
                return True
            lane = (lane.next(self.STEP_M) or [lane])[0]
        return False
