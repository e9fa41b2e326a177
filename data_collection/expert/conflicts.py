"""Turns other bodies' futures into the stretches of the ego's path that they block, by time."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from data_collection.expert.forecast import FORECAST_STEPS, futures
from data_collection.expert.snapshot import Body
from planner.plan import WAYPOINT_STEP_S

# Room beside the ego. More makes it brake for what it could pass, so most goes to the vulnerable.
SIDE_MARGIN_M = {"vehicle": 0.25, "static": 0.1, "bicycle": 0.35, "walker": 0.8}
STANDING_MARGIN_SHARE = 0.5  # where a body stands is known, and not forecast
FULL_MARGIN_FROM_M = 4.0  # what is already alongside is not avoided by braking

SAME_WAY_COS = 0.6  # 53 degrees: wide enough that a car which cuts in is followed, not crossed
OWN_TRACK_M = 1.7  # half a lane, so that a car which overtakes in the next one is no follower

# A car that holds its speed, and is not just crawling, shows no sign of reacting to the ego.
STEADY_MPS2 = 0.15
PRESSES_ON_ABOVE_MPS = 4.0


class Course(NamedTuple):
    """The path that the ego will take, from where it is."""

    ahead_m: np.ndarray  # (N,) along the route
    poses: np.ndarray  # (N, 3) x, y and yaw
    berth_m: np.ndarray  # (N,) more room to give to moving bodies


class Blocks(NamedTuple):
    """By future and time step. The ego's centre must not be between `near_m` and `far_m`."""

    near_m: np.ndarray  # infinite while the path is clear
    far_m: np.ndarray
    along_mps: np.ndarray  # the body's speed along the path
    same_way: np.ndarray
    is_standing: np.ndarray  # by future alone, as are the rest
    is_follower: np.ndarray
    is_vulnerable: np.ndarray
    is_steady: np.ndarray  # neither braking nor speeding up

    def select(self, kept: np.ndarray) -> "Blocks":
        return Blocks(*(column[kept] for column in self))


def blocks_on(course: Course, ego: Body, others: list[Body], is_assertive: bool) -> Blocks:
    """An assertive ego expects a car to stop for it, unless that is keeping up a steady pace."""

    def will_yield(body: Body) -> bool:
        presses_on = (
            abs(body.acceleration_mps2) < STEADY_MPS2 and body.speed_mps > PRESSES_ON_ABOVE_MPS
        )
        return is_assertive and body.kind == "vehicle" and not (presses_on or body.is_emergency)

    cases = [(body, future) for body in others for future in futures(body, will_yield(body))]
    near_m, far_m = np.full((2, len(cases), FORECAST_STEPS + 1), np.inf)
    along_mps, same_way = np.zeros_like(near_m), np.zeros(near_m.shape, bool)
    is_follower = np.zeros(len(cases), bool)
    ego_half_m, directions = ego.half_size_m[:2], np.exp(1j * course.poses[:, 2])
    for row, (body, future) in enumerate(cases):
        margin_m = SIDE_MARGIN_M[body.kind] * (1.0 if body.is_moving else STANDING_MARGIN_SHARE)
        rows = near_m[row], far_m[row], along_mps[row], same_way[row]
        is_follower[row] = _sweep(
            *course, directions, ego_half_m, future, body.half_size_m[:2], margin_m, *rows
        )
    is_standing = np.array([not body.is_moving for body, _ in cases], bool)
    is_vulnerable = np.array([body.kind in ("walker", "bicycle") for body, _ in cases], bool)
    is_steady = np.array([abs(body.acceleration_mps2) < STEADY_MPS2 for body, _ in cases], bool)
    kinds = is_standing, is_follower, is_vulnerable, is_steady
    blocks = Blocks(near_m, far_m, along_mps, same_way, *kinds)
    return blocks.select(np.isfinite(near_m).any(axis=1) & ~(is_standing & is_follower))


@njit(cache=True, fastmath={"contract", "reassoc"})
def _sweep(
    ahead_m: np.ndarray,
    poses: np.ndarray,
    berth_m: np.ndarray,
    directions: np.ndarray,
    ego_half_m: tuple[float, float],
    future: np.ndarray,
    half_m: tuple[float, float],
    margin_m: float,
    near_m: np.ndarray,
    far_m: np.ndarray,
    along_mps: np.ndarray,
    same_way: np.ndarray,
) -> bool:
    """Fill one future's rows, and say whether the body comes up from behind in the ego's track."""
    (ego_long, ego_wide), (long, wide) = ego_half_m, half_m
    reach_m = math.hypot(ego_long, ego_wide) + math.hypot(long, wide) + margin_m + 0.5
    offsets = (future[:, 0] - poses[0, 0] + 1j * (future[:, 1] - poses[0, 1])) / directions[0]
    is_moving, is_behind, is_follower = len(future) > 1, offsets[0].real < 0, False
    for step in range(len(future)):
        x, y, yaw = future[step]
        heading = complex(math.cos(yaw), math.sin(yaw))
        clear_until = 0
        if is_behind and abs(offsets[step].real) < 3.0 and abs(offsets[step].imag) < OWN_TRACK_M:
            is_follower |= (heading / directions[0]).real > SAME_WAY_COS
        for index in range(len(poses)):
            if index < clear_until:
                continue
            apart = complex(x - poses[index, 0], y - poses[index, 1])
            spare_m = math.sqrt(apart.real**2 + apart.imag**2) - reach_m
            if spare_m > 0:
                clear_until = index + int(0.7 * spare_m)
                continue
            at, turn = (
                apart * directions[index].conjugate(),
                heading * directions[index].conjugate(),
            )
            seen, cos, sin = apart * heading.conjugate(), abs(turn.real), abs(turn.imag)
            side_m = ego_wide + margin_m * min(0.2 + ahead_m[index] / FULL_MARGIN_FROM_M, 1.0)
            side_m += berth_m[index] * is_moving
            depth_m = ego_long + long * cos + wide * sin - abs(at.real)
            if (
                depth_m > 0
                and abs(at.imag) < side_m + long * sin + wide * cos
                and abs(seen.real) < long + ego_long * cos + side_m * sin
                and abs(seen.imag) < wide + ego_long * sin + side_m * cos
            ):
                if math.isinf(near_m[step]):
                    back_m = min(depth_m, 1.0) if index else ego_long + long - at.real
                    near_m[step] = ahead_m[index] - back_m
                    if is_moving:
                        first = min(step, len(future) - 2)
                        move = future[first + 1] - future[first]
                        moved_m = (complex(move[0], move[1]) * directions[index].conjugate()).real
                        along_mps[step] = moved_m / WAYPOINT_STEP_S
                        same_way[step] = turn.real > SAME_WAY_COS
                far_m[step] = ahead_m[index] + min(depth_m, 1.0)
    if not is_moving:
        near_m[:], far_m[:] = near_m[0], far_m[0]
        return bool(offsets[0].real < 0.5 * ego_long and near_m[0] < 0)
    return is_follower
