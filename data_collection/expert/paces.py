"""How fast each manner may take a course, whatever else is on it."""

import math

import numpy as np

from data_collection.expert.conflicts import Blocks
from data_collection.expert.course import COURSE_POINTS, Course
from data_collection.expert.cruising import WARY_FOR_M, WARY_MPS
from data_collection.expert.outlook import Outlook
from data_collection.expert.speed import BRISK, CALM, DASH, Pace, speed_caps_mps
from planner.plan import Signal

FASTEST_MERGE_MPS = 25.0  # to join traffic it may match its speed, but only up to this
SIGNAL_SPEED_MPS = 14.0  # too near to stop for a yellow, it is through within the 3 s of one
SIGNAL_APPROACH_M = 35
HURRIES_OVER_CRUISE_MPS = 3.0  # or hurrying would gain nothing once the ego is at its cruise
HURRIES_OVER_TRAFFIC_MPS = 1.0


def paces_on(course: Course, blocks: Blocks, outlook: Outlook) -> tuple[Pace, ...]:
    """The calm one is first."""
    limits_mps = np.full(COURSE_POINTS, FASTEST_MERGE_MPS)
    for line in outlook.stop_lines:
        if line.signal != Signal.STOP_SIGN:
            line_m = int(course.ahead_m(line.along_m))
            limits_mps[max(line_m - SIGNAL_APPROACH_M, 0) : line_m] = SIGNAL_SPEED_MPS
    wary_mps, from_m = limits_mps.copy(), outlook.wary_from_m
    if from_m < math.inf:
        wary_mps[max(int(from_m), 0) : int(from_m + WARY_FOR_M)] = WARY_MPS
    hurry_mps = max(
        outlook.cruise_mps + HURRIES_OVER_CRUISE_MPS,
        blocks.along_mps.max(initial=0.0) + HURRIES_OVER_TRAFFIC_MPS,
    )
    yaws_rad = course.poses[:, 2]
    return (
        Pace(CALM, outlook.cruise_mps, speed_caps_mps(yaws_rad, wary_mps, CALM)),
        Pace(BRISK, hurry_mps, speed_caps_mps(yaws_rad, limits_mps, BRISK)),
        Pace(DASH, hurry_mps, speed_caps_mps(yaws_rad, limits_mps, DASH)),
    )
