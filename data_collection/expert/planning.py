"""The expert's plan for one snapshot."""

import math
from typing import NamedTuple

import numpy as np

from data_collection.expert import signals
from data_collection.expert.course import Course
from data_collection.expert.detours import Detour, Placed
from data_collection.expert.options import best_option
from data_collection.expert.outlook import outlook_of
from data_collection.expert.reversing import way_back
from data_collection.expert.route import RouteLine
from data_collection.expert.sight import Seen, Sight
from data_collection.expert.snapshot import Snapshot, StopLine
from pilot_core.clock import TICK_S
from pilot_core.frames import Pose, arc_lengths_m, interpolate
from planner.localisation import STANDSTILL_MPS
from planner.plan import PATH_POINTS, PATH_STEP_M, WAYPOINTS, Plan

TOP_SPEED_MPS = 22.0  # caps its cruise; a stop from it takes 35 m at the hardest braking


class ExpertDecision(NamedTuple):
    plan: Plan
    progress_m: float
    stop_line: StopLine | None
    detours: list[Detour]


class Expert:
    """It keeps only what a policy has too: a few seconds of sight, and its last standstill."""

    def __init__(
        self,
        line: RouteLine,
        top_speed_mps: float = TOP_SPEED_MPS,
        step_s: float = TICK_S,
        start_m: float = 0.0,
    ) -> None:
        self.line, self._top_speed_mps, self._step_s = line, top_speed_mps, step_s
        self._sight, self._progress_m = Sight(step_s), start_m
        self._since_standstill_m = math.inf

    def decide(self, world: Snapshot) -> ExpertDecision:
        """Call it once in every `step_s`."""
        line, car = self.line, world.ego
        self._progress_m, right_m = line.progress_m(car.pose, self._progress_m)
        self._since_standstill_m += car.speed_mps * self._step_s
        if car.speed_mps < STANDSTILL_MPS:
            self._since_standstill_m = 0.0
        ego = Placed(Seen(car), self._progress_m, right_m, 1.0, *car.half_size_m[:2])
        stop_m = signals.stop_m(world.stop_lines, car, ego.along_m, self._since_standstill_m)
        sighted = self._sight.look(world)
        outlook = outlook_of(line, ego, sighted, world.stop_lines, stop_m, self._top_speed_mps)
        best = best_option(outlook)
        speeds_mps = best.timing.drive.speeds_mps[: WAYPOINTS + 1]
        way_on = best.course, (speeds_mps[:-1] + speeds_mps[1:]) / 2
        plan = _plan(car.pose, *(way_back(outlook, best) or way_on))
        next_line = signals.next_line(world.stop_lines, car, ego.along_m)
        return ExpertDecision(plan, ego.along_m, next_line, best.detours)


def _plan(pose: Pose, course: Course, speeds_mps: np.ndarray) -> Plan:
    path_m = pose.to_local(course.poses[: PATH_POINTS + 1, :2])
    steps_m = PATH_STEP_M * np.arange(1, PATH_POINTS + 1)
    return Plan.along(interpolate(steps_m, arc_lengths_m(path_m), path_m), speeds_mps)
