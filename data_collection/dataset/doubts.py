"""Which frames of a route are unfit to learn from, because of what went wrong near them."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from scipy.ndimage import find_objects, label

from data_collection.dataset.records import FRAME_STEP_S
from data_collection.dataset.route_folder import RouteFolder
from pilot_core.infractions import MINIMUM_SPEED, place_in
from planner.plan import WAYPOINT_TIMES_S

DriverKind = Literal["expert", "disturbed", "learned", "posed"]

PLAN_S = float(WAYPOINT_TIMES_S[-1])  # a plan from this long before a fault may have led to it
# The expert's plan says how a learner could have missed its crash, which is worth most of all.
TOO_LATE_S = 1.0
SETTLES_S = 2.0  # after a collision. The car may still be skidding.
CLEAR_OF_CRASH_M = 10.0  # nearer, it may be touching or pushing what it hit
AT_PLACE_M = 0.5  # with a frame's drive added
SIGNAL_REACH_M = 40.0  # a message gives the place of the pole, which may be across the junction
OFF_LINE_M = 1.25  # of the route's point 2.5 m ahead: more than the tightest turn explains
STUCK_BELOW_MPS = 0.5  # with room for the twitches of a car that is stuck
STUCK_FOR_S = 55.0  # longer than any red light, and short of the 60 s that Bench2Drive allows

STANDS = ("vehicle_blocked", "route_timeout", "scenario_timeouts", "unfinished")
SIGNALS = ("red_light", "stop_infraction")
STRAYS = ("outside_route_lanes", "route_dev")


def faults_in(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The kind and the message of each infraction but minimum speed, and of not finishing."""
    for kind, messages in record["infractions"].items():
        yield from ((kind, message) for message in messages if kind != MINIMUM_SPEED)
    if record["scores"]["score_route"] < 100:
        yield "unfinished", ""


def doubts_about(route: RouteFolder, driver: DriverKind) -> np.ndarray:
    """For each frame, the kind of fault that rules it out, or an empty text."""
    doubts = np.full(route.frame_count(), "", object)
    faults = [fault for fault in faults_in(route.result()) if _casts_doubt(fault[0], driver)]
    if faults and len(doubts):
        drive = _Drive(route)
        for kind, message in faults:
            frames = drive.frames_near(kind, message, TOO_LATE_S if driver == "learned" else PLAN_S)
            # A fault that cannot be placed may be anywhere.
            doubts[(doubts == "") & (True if frames is None else frames)] = kind
    return doubts


def _casts_doubt(kind: str, driver: DriverKind) -> bool:
    """The label is the expert's plan, which stays right when another driver breaks a rule."""
    is_crash = kind.startswith("collisions")
    return is_crash or driver == "expert" or (driver == "disturbed" and kind in STANDS)


class _Drive:
    def __init__(self, route: RouteFolder) -> None:
        stored = map(route.measurement, range(route.frame_count()))
        rows = np.array([(*m.pose[:2], abs(m.speed), m.route_original[0][1]) for m in stored])
        self._positions_m, self._speeds_mps, self._off_line_m = rows[:, :2], rows[:, 2], rows[:, 3]

    def frames_near(self, kind: str, message: str, lead_s: float) -> np.ndarray | None:
        if kind in STANDS:
            stuck = self._stuck()
            # A drive may also end because its time is up, with nothing wrong in any frame.
            means_a_stand = kind in ("vehicle_blocked", "scenario_timeouts")
            return None if means_a_stand and not stuck.any() else _led(stuck, lead_s)
        if kind in STRAYS:  # on its line, the car is where the route itself leads
            return _led(np.abs(self._off_line_m) > OFF_LINE_M, lead_s)
        if not (place_m := place_in(message)):
            return None
        apart_m = np.linalg.norm(self._positions_m - place_m, axis=1)
        if apart_m.min() > SIGNAL_REACH_M:
            return None
        if kind in SIGNALS:
            return _led(apart_m < SIGNAL_REACH_M, lead_s)
        return _led(self._crash_and_after(apart_m), lead_s)

    def _stuck(self) -> np.ndarray:
        stuck = np.zeros(len(self._speeds_mps), bool)
        for (stand,) in find_objects(label(self._speeds_mps < STUCK_BELOW_MPS)[0]):
            stuck[stand] = (stand.stop - stand.start) * FRAME_STEP_S > STUCK_FOR_S
        return stuck

    def _crash_and_after(self, apart_m: np.ndarray) -> np.ndarray:
        """A message gives no time, so every pass through its place is taken for the crash."""
        reach_m = np.maximum(AT_PLACE_M + self._speeds_mps * FRAME_STEP_S, apart_m.min())
        frames, left = np.zeros(len(apart_m), bool), 0
        for index, distance_m in enumerate(apart_m):
            if distance_m <= reach_m[index]:
                left = round(SETTLES_S / FRAME_STEP_S) + 1
            frames[index] = left > 0 or (frames[index - 1] and distance_m < CLEAR_OF_CRASH_M)
            left -= 1
        return frames


def _led(frames: np.ndarray, lead_s: float) -> np.ndarray:
    """With those that come up to `lead_s` before any of them."""
    lead = round(lead_s / FRAME_STEP_S)
    return np.asarray(np.convolve(frames, np.ones(lead + 1))[lead:] > 0)
