"""Keeps track of the expert's detours, and lays its course along them."""

import numpy as np

from data_collection.expert import detours
from data_collection.expert.conflicts import Course
from data_collection.expert.detours import Detour, Placed
from data_collection.expert.right_of_way import OVERSHOOT_M, Gate
from data_collection.expert.route import Beside, RouteLine

# A metre apart, as the speed caps must be. It holds a calm stop from top speed, with room to spare.
COURSE_AHEAD_M = np.arange(130.0)
REJOIN_M = 6.0  # the least road for easing back onto the line; less steers more sharply
ONCOMING_BERTH_M = 0.4  # extra room from moving bodies during a pass, where a clash is head-on

# Before it takes the oncoming lane it slows and looks, so that it sets off from a judged gap.
LOOKS_FOR_S = 1.0
LOOKS_FROM_M = 8.0  # before the detour: slow driving farther back than this is no look
OVER_THE_LINE_M = 0.35  # it looks first if its centre will come this near to the lane's edge

# By whether the blocker is parked. One that is not may be queueing, so it gets longer than a usual
# red light, but well under the 180 s after which the evaluators call the ego blocked.
GIVES_UP_AFTER_S = {True: 20.0, False: 70.0}
STUCK_BEHIND_M = 14.0  # centre to centre: reaches a bus just ahead, but not the rest of a queue


class Steering:
    def __init__(self, line: RouteLine) -> None:
        self._line = line
        self._begun: Detour | None = None
        self._given_up_on: set[int] = set()
        self._looked_s = 0.0
        self._is_making_way = False

    def start(self, ego: Placed) -> None:
        self._begun = detours.pulling_out(ego)

    def give_up_on_blockers(self, placed: list[Placed], ego: Placed, stood_s: float) -> None:
        """What has stood in the lane for long enough is passed, even in the middle of it."""
        for other in placed if stood_s else ():
            is_just_ahead = 0 < other.along_m - ego.along_m < STUCK_BEHIND_M
            if is_just_ahead and stood_s > GIVES_UP_AFTER_S[other.body.is_parked]:
                self._given_up_on.add(other.body.id)

    def detours(self, placed: list[Placed], ego: Placed, cruise_mps: float) -> list[Detour]:
        self._given_up_on -= {other.body.id for other in placed if other.body.is_moving}
        wanted = detours.detours_round(placed, ego, self._line, cruise_mps, self._given_up_on)
        begun = self._begun
        if begun and self._is_making_way:
            self._is_making_way = self._is_in_the_way(placed, ego)
            ahead_m = detours.LOOKS_AHEAD_M if self._is_making_way else 5.0
            begun = begun._replace(until_m=max(ego.along_m + ahead_m, begun.start_m + begun.ramp_m))
        if begun and ego.along_m > begun.end_m:
            begun, self._looked_s = None, 0.0
        for detour in [d for d in wanted if d.lane != Beside.NOTHING]:
            if begun and detour.start_m < begun.end_m and detour.right_m * begun.right_m > 0:
                right_m = max(begun.right_m, detour.right_m, key=abs)
                begun = begun._replace(until_m=detour.until_m, right_m=right_m)
                wanted.remove(detour)
            elif not begun and ego.along_m > detour.start_m + OVERSHOOT_M:
                begun = detour
                wanted.remove(detour)
        self._begun = begun
        return [begun, *wanted] if begun else wanted

    def ways_to_make_way(self, placed: list[Placed], ego: Placed) -> list[Detour]:
        is_needed = not self._begun and self._is_in_the_way(placed, ego)
        return detours.making_way(ego, self._line) if is_needed else []

    def _is_in_the_way(self, placed: list[Placed], ego: Placed) -> bool:
        return any(detours.needs_the_lane(other, ego, self._line) for other in placed)

    def make_way(self, detour: Detour) -> None:
        self._begun, self._is_making_way = detour, True

    def look_first_m(self, planned: list[Detour], ego: Placed, dt_s: float) -> float:
        """How far the ego may go before it has stopped to see whether the oncoming lane is free."""
        for detour in planned:
            half_lane_m = self._line.lane_at(detour.start_m).width_m / 2
            crosses = (
                detour.lane == Beside.ONCOMING and -detour.right_m > half_lane_m - OVER_THE_LINE_M
            )
            if crosses and detour is not self._begun:
                ahead_m = detour.start_m - ego.along_m
                is_looking = (
                    ahead_m < LOOKS_FROM_M and ego.body.speed_mps < 1.5 * detour.passed_mps + 1
                )
                self._looked_s += dt_s * is_looking
                return np.inf if self._looked_s > LOOKS_FOR_S else ahead_m
        return np.inf


def offsets_along(planned: list[Detour], along_m: np.ndarray) -> np.ndarray:
    """How far to the right of the route the detours lead."""
    offsets_m = np.array([0 * along_m, *(detour.offsets_m(along_m) for detour in planned)])
    right_m: np.ndarray = offsets_m.min(axis=0) + offsets_m.max(axis=0)
    for detour, offset_m in zip(planned, offsets_m[1:], strict=True):
        if detour.lane != Beside.NOTHING:  # it overrules a nudge the other way
            is_farther = (offset_m - right_m) * detour.right_m > 0
            right_m = np.where(is_farther & (offset_m != 0), offset_m, right_m)
    return right_m


def course_along(line: RouteLine, planned: list[Detour], ego: Placed) -> Course:
    """It starts at the car, and eases onto the route with its detours."""
    along_m = ego.along_m + COURSE_AHEAD_M
    right_m = offsets_along(planned, along_m)
    points = line.points_beside(along_m, right_m)
    error = complex(*ego.body.pose[:2]) - points[0]
    points += error * np.maximum(1 - COURSE_AHEAD_M / (REJOIN_M + 2 * abs(error)), 0) ** 2
    yaws_rad = np.unwrap(np.angle(np.gradient(points)))
    berth_m = np.zeros_like(COURSE_AHEAD_M)
    for detour in planned:
        if detour.lane == Beside.ONCOMING:
            berth_m[(along_m > detour.start_m + 2) & (along_m < detour.end_m)] = ONCOMING_BERTH_M
    return Course(COURSE_AHEAD_M, np.column_stack([points.real, points.imag, yaws_rad]), berth_m)


def gates_along(line: RouteLine, planned: list[Detour], progress_m: float) -> list[Gate]:
    """Nearest first, in metres from the ego."""
    gates = [Gate(*span_m) for span_m in line.crossings_m]
    for detour in planned:
        if detour.lane == Beside.ONCOMING:
            gates.append(Gate(detour.start_m, detour.end_m, is_urgent=True))
        elif detour.lane == Beside.SAME_WAY:
            gates.append(Gate(detour.start_m, detour.start_m + 3 * detour.ramp_m))
        elif detour.start_m == -np.inf:
            gates.append(Gate(detour.until_m, detour.end_m + 20))
    return sorted(
        Gate(gate.hold_m - progress_m, gate.until_m - progress_m, gate.is_urgent)
        for gate in gates
        if gate.until_m > progress_m and gate.hold_m < progress_m + COURSE_AHEAD_M[-1]
    )
