"""The expert's plan for one snapshot."""

import math
from typing import NamedTuple

import numpy as np

from data_collection.expert import right_of_way
from data_collection.expert.conflicts import Blocks, Course, blocks_on
from data_collection.expert.cruising import careful_mps
from data_collection.expert.detours import Detour, Placed, place
from data_collection.expert.habits import Habits
from data_collection.expert.right_of_way import Choice
from data_collection.expert.route import Beside, RouteLine
from data_collection.expert.signals import SignalKeeper, next_line
from data_collection.expert.snapshot import Body, Snapshot, StopLine
from data_collection.expert.speed import CALM, Manner, Rollout, roll_out, speed_caps_mps
from data_collection.expert.steering import Steering, course_along, gates_along
from pilot_core.clock import TICK_S
from pilot_core.frames import arc_lengths_m, interpolate
from planner.localisation import STANDSTILL_MPS
from planner.plan import PATH_POINTS, PATH_STEP_M, WAYPOINTS, Plan

TOP_SPEED_MPS = 22.0  # caps the speed limit; a stop from it takes 35 m at the hardest braking
SIGNAL_SPEED_MPS = 14.0  # too near to stop for a yellow, it is through within the 3 s of one
BRISK_OVER_CRUISE_MPS = 3.0  # or hurrying would gain nothing once the ego is at its cruise
FASTEST_MERGE_MPS = 25.0  # to join traffic it may match its speed, but only up to this

DRIVEN_OVER_HALF_HEIGHT_M = 0.12  # flat props, such as debris, are no obstacle
ON_ROUTES_LEVEL_WITHIN_M = 3.5  # keeps a tall vehicle's centre, but not traffic on a bridge above

SEEKING_A_GAP_SHARE = 0.5  # of its cruise, so that the next lane's cars pass and a gap comes by
HELD_BY_SIGNAL_WITHIN_M = 8.0  # a wait this near a stop is the signal's, and builds no impatience
ASSERTS_AFTER_S = 6.0  # sooner forces cars to brake where a gap would have come; later loses time
ASSERTS_FOR_M = 15.0  # it outlasts the wait, or the ego would lose its nerve half way out
WAIT_ENDS_ABOVE_MPS = 3.0  # so that edging forward does not reset the wait


class ExpertDecision(NamedTuple):
    plan: Plan
    progress_m: float
    stop_line: StopLine | None
    detours: list[Detour]


class Expert:
    def __init__(
        self,
        line: RouteLine,
        top_speed_mps: float = TOP_SPEED_MPS,
        step_s: float = TICK_S,
        start_m: float = 0.0,
    ) -> None:
        self.line, self._top_speed_mps, self._step_s = line, top_speed_mps, step_s
        self._steering, self._signals, self._habits = Steering(line), SignalKeeper(), Habits(step_s)
        self._progress_m, self._stood_s, self._waited_s = start_m, 0.0, 0.0
        self._assertive_until_m = -math.inf
        self._last: Choice | None = None

    def decide(self, world: Snapshot) -> ExpertDecision:
        """Call it once in every `step_s`."""
        line, steering, car = self.line, self._steering, world.ego
        self._progress_m, right_m = line.progress_m(car.pose, self._progress_m)
        ego = Placed(car, self._progress_m, right_m, 1.0, *car.half_size_m[:2])
        if self._last is None:
            steering.start(ego)
        placed = [p for p in place(world.others, line, ego.along_m) if self._matters(p)]
        self._habits.watch(car, [other.body for other in placed], self._waited_s > 0)
        others = [self._habits.expected(other.body) for other in placed]
        stop_m = self._signals.stop_m(world.stop_lines, car, ego.along_m)
        is_held_up = car.speed_mps < STANDSTILL_MPS and math.isinf(stop_m)
        self._stood_s = self._stood_s + self._step_s if is_held_up else 0.0
        steering.give_up_on_blockers(placed, ego, self._stood_s)
        cruise_mps = min(world.speed_limit_mps, self._top_speed_mps)
        planned = steering.detours(placed, ego, cruise_mps)
        cruise_mps = min(cruise_mps, careful_mps(placed, ego, line))
        stop_m = min(stop_m, steering.look_first_m(planned, ego, self._step_s))
        # Traffic that never leaves a gap lets in a car that edges forward, but not one head-on.
        if self._waited_s > ASSERTS_AFTER_S:
            self._assertive_until_m = ego.along_m + ASSERTS_FOR_M
        is_assertive = ego.along_m < self._assertive_until_m
        is_assertive &= all(detour.lane != Beside.ONCOMING for detour in planned)

        def attempt(detours: list[Detour], cruise_mps: float) -> tuple[Course, Choice]:
            course = course_along(line, detours, ego)
            limits_mps = self._limits_mps(course, world.stop_lines)
            blocks = blocks_on(course, car, others, is_assertive)
            return course, self._choose(
                course, blocks, detours, car, cruise_mps, limits_mps, stop_m
            )

        ways = steering.ways_to_make_way(placed, ego)
        for way in ways:
            course, choice = attempt([*planned, way], cruise_mps)
            if not choice.gives_way:
                steering.make_way(way)
                planned.append(way)
                break
        else:
            course, choice = attempt(planned, cruise_mps * (SEEKING_A_GAP_SHARE if ways else 1.0))
        self._last = choice
        is_waiting = choice.gives_way and car.speed_mps < 1.0 and stop_m > HELD_BY_SIGNAL_WITHIN_M
        self._waited_s += self._step_s * is_waiting
        self._waited_s *= car.speed_mps < WAIT_ENDS_ABOVE_MPS
        path_m = car.pose.to_local(course.poses[:, :2])
        steps_m = PATH_STEP_M * np.arange(1, PATH_POINTS + 1)
        path_m = interpolate(steps_m, arc_lengths_m(path_m), path_m)
        plan = Plan.along(path_m, choice.drive.speeds_mps[1 : WAYPOINTS + 1])
        return ExpertDecision(
            plan, ego.along_m, next_line(world.stop_lines, car, ego.along_m), planned
        )

    def _matters(self, other: Placed) -> bool:
        body = other.body
        is_level = abs(body.z_m - self.line.height_m(other.along_m)) < ON_ROUTES_LEVEL_WITHIN_M
        return is_level and body.half_size_m[2] > DRIVEN_OVER_HALF_HEIGHT_M

    def _limits_mps(self, course: Course, lines: list[StopLine]) -> np.ndarray:
        """A light is met slowly enough to stop for its yellow, or to be through before its red."""
        limits_mps = np.full(len(course.ahead_m), FASTEST_MERGE_MPS)
        for line in lines:
            before_m = line.along_m - self._progress_m - course.ahead_m
            limits_mps[(before_m > 0) & (before_m < 2.5 * SIGNAL_SPEED_MPS)] = SIGNAL_SPEED_MPS
        return limits_mps

    def _choose(
        self,
        course: Course,
        blocks: Blocks,
        planned: list[Detour],
        car: Body,
        cruise_mps: float,
        limits_mps: np.ndarray,
        stop_m: float,
    ) -> Choice:
        traffic_mps = blocks.along_mps.max(initial=0.0)
        hurry_mps = max(cruise_mps + BRISK_OVER_CRUISE_MPS, traffic_mps + 1.0)
        curvature = self.line.curvature_at(self._progress_m + course.ahead_m)
        for detour in planned:
            along_m = self._progress_m + course.ahead_m
            bending = np.abs(np.diff(detour.offsets_m(along_m), 2, prepend=np.nan, append=np.nan))
            curvature = np.fmax(curvature, 0.4 * bending)

        def roll(manner: Manner, hold_m: float, blocks: Blocks) -> Rollout:
            top_mps = np.minimum(limits_mps, cruise_mps if manner == CALM else hurry_mps)
            top_mps = np.minimum(top_mps, np.sqrt(manner.cornering_mps2 / (curvature + 1e-6)))
            caps_mps = speed_caps_mps(course.ahead_m, top_mps, manner)
            return roll_out(car.speed_mps, manner, caps_mps, min(stop_m, hold_m), blocks)

        gates = gates_along(self.line, planned, self._progress_m)
        return right_of_way.choose(roll, car.speed_mps, blocks, gates, self._last, self._waited_s)
