"""Turns other bodies' futures into the stretches of the ego's path that they block, by time."""

import math
from typing import NamedTuple

import numpy as np

from data_collection.expert.course import Course
from data_collection.expert.forecast import FORECAST_STEPS, STREAMS_FROM_MPS, Future
from data_collection.expert.sight import Seen
from data_collection.expert.snapshot import Body
from pilot_core.compiling import compiled
from planner.plan import WAYPOINT_STEP_S

# Room beside the ego. More makes it brake for what it could pass, so most goes to the vulnerable.
SIDE_MARGIN_M = {"vehicle": 0.25, "static": 0.1, "bicycle": 0.35, "walker": 0.8}
MERGING_MARGIN_M = 0.9  # beside a car whose way joins the ego's, since when it does is so uncertain
STANDING_MARGIN_SHARE = 0.5  # where a body stands is known, and not forecast
FULL_MARGIN_FROM_M = 3.0  # what is already alongside is not avoided by braking

SAME_WAY_COS = 0.6  # 53 degrees: wide enough that a car which cuts in is followed, not crossed
LEADS_FROM_LIKELIHOOD = 0.1
PICKS_ITS_WAY_BELOW_MPS = 8.5
GAINS_MPS = 3.0  # before it sees the need to stop
# The evaluators' streams at a town's junctions end soon after the ego has left the junction.
HEEDS_IN_TOWN_AFTER_M = 20.0
MAKES_ROOM_STEPS = 20
OWN_TRACK_M = 1.7  # half a lane, so that a car which overtakes in the next one is no follower

# The columns of a future's traits.
HALF_LENGTH, HALF_WIDTH, MARGIN = range(3)
IS_STANDING, IS_VULNERABLE, IS_STEADY, LIKELIHOOD = range(3, 7)
YIELDING, HEEDS_AFTER, BODY_ID = range(7, 10)


class Blocks(NamedTuple):
    """By future and time step. The ego's centre must not be between `near_m` and `far_m`."""

    near_m: np.ndarray  # infinite while the path is clear
    far_m: np.ndarray
    along_mps: np.ndarray  # the body's speed along the path
    same_way: np.ndarray
    # The ego follows a body while it is short of `follows_before_m`, and keeps behind `lead_m`.
    follows_before_m: np.ndarray
    lead_m: np.ndarray
    is_follower: np.ndarray  # by future alone, as are the rest
    is_passing: np.ndarray  # it comes from behind in another lane, which the course then joins
    enters: np.ndarray  # the first step at which it blocks
    is_standing: np.ndarray
    is_vulnerable: np.ndarray
    is_steady: np.ndarray
    likelihood: np.ndarray
    yielding_mps: (
        np.ndarray
    )  # the speed that it must shed to give way, or infinity if it never would
    heeds_after_m: np.ndarray  # of being led by the ego, even if it keeps a steady pace
    body_id: np.ndarray  # the futures of one body are next to each other
    future: np.ndarray  # its number among the forecasts' futures


class Forecasts:
    """Packed once, to be swept along several courses."""

    def __init__(self, futures: list[Future], is_in_town: bool) -> None:
        self.futures, self._poses = futures, np.empty((len(futures), FORECAST_STEPS + 1, 3))
        rows, heeds_after_m = [], HEEDS_IN_TOWN_AFTER_M if is_in_town else math.inf
        for row, (seen, poses, likelihood) in enumerate(futures):
            self._poses[row], body, is_standing = poses, seen.body, len(poses) == 1
            margin_m = SIDE_MARGIN_M[body.kind] * (STANDING_MARGIN_SHARE if is_standing else 1.0)
            kinds = is_standing, body.kind in ("walker", "bicycle"), seen.is_steady
            is_likely = likelihood > LEADS_FROM_LIKELIHOOD
            conduct = _yielding_mps(seen), heeds_after_m if is_likely else math.inf
            rows.append((*body.half_size_m[:2], margin_m, *kinds, likelihood, *conduct, body.id))
        self._traits = np.array(rows, float).reshape(-1, 10)

    def blocks_on(self, course: Course, ego: Body) -> Blocks:
        ego_half_m = ego.half_size_m[:2]
        return _blocks_on(course.poses, course.berth_m, ego_half_m, self._poses, self._traits)


def _yielding_mps(seen: Seen) -> float:
    """A slow car that is picking its way through a junction will stop for what is in its path."""
    body = seen.body
    is_careful = body.speed_mps < (STREAMS_FROM_MPS if seen.is_steady else PICKS_ITS_WAY_BELOW_MPS)
    if is_careful and body.kind == "vehicle" and not body.is_emergency:
        return min(body.speed_mps + GAINS_MPS, PICKS_ITS_WAY_BELOW_MPS)
    return math.inf


@compiled()
def _blocks_on(
    poses: np.ndarray,
    berth_m: np.ndarray,
    ego_half_m: tuple[float, float],
    futures: np.ndarray,
    traits: np.ndarray,
) -> Blocks:
    shape, directions = futures.shape[:2], np.exp(1j * poses[:, 2])
    xy_m, origin = poses[:, :2].T.copy(), complex(poses[0, 0], poses[0, 1])
    is_passing = np.zeros(len(futures), np.bool_)
    near_m, far_m, along_mps = np.full(shape, np.inf), np.full(shape, np.inf), np.zeros(shape)
    same_way, is_follower = np.zeros(shape, np.bool_), np.zeros(len(futures), np.bool_)
    matters, enters = np.zeros(len(futures), np.bool_), np.zeros(len(futures), np.int64)
    for row, trait in enumerate(traits):
        is_standing = trait[IS_STANDING] > 0
        future = futures[row, :1] if is_standing else futures[row]
        bodies = ego_half_m, future, (trait[HALF_LENGTH], trait[HALF_WIDTH])
        rows = near_m[row], far_m[row], along_mps[row], same_way[row]
        is_follower[row] = _sweep(xy_m, berth_m, directions, *bodies, trait[MARGIN], *rows)
        is_joining = same_way[row, np.argmax(near_m[row] < np.inf)] and not is_follower[row]
        if is_joining and not trait[IS_VULNERABLE]:
            near_m[row] = np.inf
            _sweep(xy_m, berth_m, directions, *bodies, MERGING_MARGIN_M, *rows)
        start = (complex(future[0, 0], future[0, 1]) - origin) / directions[0]
        is_passing[row] = (
            is_joining and start.real < 0 and math.cos(future[0, 2] - poses[0, 2]) > SAME_WAY_COS
        )
        enters[row] = np.argmax(near_m[row] < np.inf)
        matters[row] = near_m[row].min() < np.inf and not (is_standing and is_follower[row])
    kept = np.flatnonzero(matters)
    follows_before_m, lead_m = np.full(shape, -np.inf), near_m.copy()
    for row, trait in enumerate(traits):
        if trait[IS_STANDING]:
            follows_before_m[row] = far_m[row]
        elif matters[row] and trait[LIKELIHOOD] > LEADS_FROM_LIKELIHOOD and not is_follower[row]:
            rows = near_m[row], far_m[row], along_mps[row], same_way[row]
            _lead(*rows, enters[row], follows_before_m[row], lead_m[row])
    return Blocks(
        near_m[kept],
        far_m[kept],
        along_mps[kept],
        same_way[kept],
        follows_before_m[kept],
        lead_m[kept],
        is_follower[kept],
        is_passing[kept],
        enters[kept],
        traits[kept, IS_STANDING] > 0,
        traits[kept, IS_VULNERABLE] > 0,
        traits[kept, IS_STEADY] > 0,
        traits[kept, LIKELIHOOD],
        traits[kept, YIELDING],
        traits[kept, HEEDS_AFTER],
        traits[kept, BODY_ID],
        kept,
    )


@compiled()
def _lead(
    near_m: np.ndarray,
    far_m: np.ndarray,
    along_mps: np.ndarray,
    same_way: np.ndarray,
    enters: int,
    follows_before_m: np.ndarray,
    lead_m: np.ndarray,
) -> None:
    """Fill the last two. A car that is about to come in ahead is followed already."""
    for step in range(max(enters - MAKES_ROOM_STEPS, 0), len(near_m)):
        known = max(step, enters)
        if same_way[known] and near_m[known] < np.inf:
            to_go_m = along_mps[known] * (known - step) * WAYPOINT_STEP_S
            follows_before_m[step] = (near_m[known] + far_m[known]) / 2 - 1 - to_go_m
            lead_m[step], along_mps[step] = near_m[known] - to_go_m, along_mps[known]


@compiled(fastmath={"contract", "reassoc"})
def _sweep(
    xy_m: np.ndarray,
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
    origin = complex(xy_m[0, 0], xy_m[1, 0])
    unturn, at_m = directions[0].conjugate(), complex(future[0, 0], future[0, 1])
    ahead_m, is_moving, is_follower = ((at_m - origin) * unturn).real, len(future) > 1, False
    spare_m = 0.0  # how far the body may yet move before it could come within reach of the course
    for step in range(len(future)):
        before_m, at_m = at_m, complex(future[step, 0], future[step, 1])
        spare_m -= abs(at_m.real - before_m.real) + abs(at_m.imag - before_m.imag)
        if spare_m > 0:
            continue
        first, last, spare_m = _within(xy_m, at_m, reach_m)
        heading = complex(math.cos(future[step, 2]), math.sin(future[step, 2]))
        offset = (at_m - origin) * unturn
        if ahead_m < 0 and abs(offset.real) < 3.0 and abs(offset.imag) < OWN_TRACK_M:
            is_follower |= (heading * unturn).real > SAME_WAY_COS
        for index in range(first, last + 1):
            apart = at_m - complex(xy_m[0, index], xy_m[1, index])
            at, turn = (
                apart * directions[index].conjugate(),
                heading * directions[index].conjugate(),
            )
            seen, cos, sin = apart * heading.conjugate(), abs(turn.real), abs(turn.imag)
            wanted_m = margin_m + berth_m[index] * is_moving
            side_m = ego_wide + wanted_m * min(0.2 + index / FULL_MARGIN_FROM_M, 1.0)
            depth_m = ego_long + long * cos + wide * sin - abs(at.real)
            if (
                depth_m > 0
                and abs(at.imag) < side_m + long * sin + wide * cos
                and abs(seen.real) < long + ego_long * cos + side_m * sin
                and abs(seen.imag) < wide + ego_long * sin + side_m * cos
            ):
                if math.isinf(near_m[step]):
                    back_m = min(depth_m, 1.0) if index else ego_long + long - at.real
                    near_m[step] = index - back_m
                    if is_moving:
                        at_step = min(step, len(future) - 2)
                        move = complex(
                            future[at_step + 1, 0] - future[at_step, 0],
                            future[at_step + 1, 1] - future[at_step, 1],
                        )
                        moved_m = (move * directions[index].conjugate()).real
                        along_mps[step] = moved_m / WAYPOINT_STEP_S
                        same_way[step] = turn.real > SAME_WAY_COS
                far_m[step] = index + min(depth_m, 1.0)
    if not is_moving:
        near_m[:], far_m[:] = near_m[0], far_m[0]
        return bool(ahead_m < 0.5 * ego_long and near_m[0] < 0)
    return is_follower


@compiled(fastmath=True)
def _within(xy_m: np.ndarray, at_m: complex, reach_m: float) -> tuple[int, int, float]:
    """The first and the last point within reach of a place, and by how much the nearest is not."""
    first, last, least_mm2 = xy_m.shape[1], -1, 2**62
    for index in range(xy_m.shape[1]):  # in whole numbers and with no branch, so that it vectorises
        apart_m2 = (xy_m[0, index] - at_m.real) ** 2 + (xy_m[1, index] - at_m.imag) ** 2
        first = min(first, index if apart_m2 < reach_m**2 else xy_m.shape[1])
        last = max(last, index if apart_m2 < reach_m**2 else -1)
        least_mm2 = min(least_mm2, int(1e6 * apart_m2))
    return first, last, math.sqrt(least_mm2 / 1e6) - reach_m
