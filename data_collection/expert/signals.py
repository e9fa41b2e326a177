"""Where lights and stop signs make the expert stop."""

import math

from data_collection.expert.snapshot import Body, StopLine
from planner.plan import WAITING_DISTANCE_M, Signal, can_stop_for_yellow

SEEN_WITHIN_M = 90.0  # a calm stop from the expert's top speed takes about 80 m
# The evaluators count a stop within 4 m of a sign's trigger, and the line is 3 m past that trigger.
STOP_COUNTS_WITHIN_M = 6.0
STAYS_ASTRIDE_BELOW_MPS = 2.5  # any faster, a stop could itself carry the tail over the line


def stop_m(lines: list[StopLine], ego: Body, progress_m: float, since_standstill_m: float) -> float:
    """How far the ego may go. Its last standstill tells whether it has obeyed a sign."""
    (half_length_m, _, _), speed_mps = ego.half_size_m, ego.speed_mps
    for line in lines:
        distance_m = line.along_m - progress_m
        if line.signal == Signal.STOP_SIGN:
            must_stop = distance_m + since_standstill_m > STOP_COUNTS_WITHIN_M
        elif line.signal == Signal.YELLOW:
            must_stop = can_stop_for_yellow(speed_mps, distance_m)
        else:
            must_stop = line.signal == Signal.RED
        if must_stop and half_length_m < distance_m < SEEN_WITHIN_M:
            return distance_m - WAITING_DISTANCE_M[line.signal]
        # A light is run by the car's tail, so one that is held up astride the line stays.
        is_astride = -half_length_m - 1.0 < distance_m <= half_length_m
        if is_astride and line.signal == Signal.RED and speed_mps < STAYS_ASTRIDE_BELOW_MPS:
            return 0.0
    return math.inf


def next_line(lines: list[StopLine], ego: Body, progress_m: float) -> StopLine | None:
    """Once the bumper is over a line, the cameras have passed its light."""
    bumper_m = progress_m + ego.half_size_m[0]
    return next((s for s in lines if bumper_m < s.along_m < progress_m + SEEN_WITHIN_M), None)
