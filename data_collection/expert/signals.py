"""Where lights and stop signs make the expert stop."""

import math

from data_collection.expert.snapshot import Body, StopLine
from planner.localisation import STANDSTILL_MPS
from planner.plan import WAITING_DISTANCE_M, Signal, can_stop_for_yellow

SEEN_WITHIN_M = 90.0  # a calm stop from the expert's top speed takes about 80 m
# The evaluators count a stop within 4 m of a sign's trigger, and the line is 3 m past that trigger.
STOP_COUNTS_WITHIN_M = 6.0
STAYS_ASTRIDE_BELOW_MPS = 2.5  # any faster, a stop could itself carry the tail over the line


class SignalKeeper:
    """It remembers only the last sign that the ego stopped for."""

    def __init__(self) -> None:
        self._obeyed_line_m = -math.inf

    def stop_m(self, lines: list[StopLine], ego: Body, progress_m: float) -> float:
        """How far the ego may go."""
        (half_length_m, _, _), speed_mps = ego.half_size_m, ego.speed_mps
        for line in lines:
            distance_m = line.along_m - progress_m
            if half_length_m < distance_m < SEEN_WITHIN_M and self._must_stop(
                line, distance_m, ego
            ):
                return distance_m - WAITING_DISTANCE_M[line.signal]
            # A light is run by the car's tail, so one that is held up astride the line stays.
            is_astride = -half_length_m - 1.0 < distance_m <= half_length_m
            if is_astride and line.signal == Signal.RED and speed_mps < STAYS_ASTRIDE_BELOW_MPS:
                return 0.0
        return math.inf

    def _must_stop(self, line: StopLine, distance_m: float, ego: Body) -> bool:
        if line.signal == Signal.STOP_SIGN:
            if ego.speed_mps < STANDSTILL_MPS and distance_m < STOP_COUNTS_WITHIN_M:
                self._obeyed_line_m = line.along_m
            return line.along_m != self._obeyed_line_m
        if line.signal == Signal.YELLOW:
            return can_stop_for_yellow(ego.speed_mps, distance_m)
        return line.signal == Signal.RED


def next_line(lines: list[StopLine], ego: Body, progress_m: float) -> StopLine | None:
    """Once the bumper is over a line, the cameras have passed its light."""
    bumper_m = progress_m + ego.half_size_m[0]
    return next((s for s in lines if bumper_m < s.along_m < progress_m + SEEN_WITHIN_M), None)
