"""Who goes first at a junction. A car claims its way through, and crossing cars wait for it."""

import math

import numpy as np
from numba import njit

from data_collection.episodes.lanes import A_SIGN, IN_JUNCTION, STOP_LINE, YAW_RAD
from data_collection.episodes.rows import OTHER_LEVEL_M, Row, wrapped_rad

IS_A_TURN_RAD = 0.6
WAYS_CLASH_WITHIN_M = 2.7  # two half widths and the swing of a bonnet, but less than a lane
LONGEST_CLASH_M = 12  # ways that merge go on together, and there one car simply follows the other
CLEARS_BY_S = 1.0  # it enters a claimed way only so long after the other car has left that place


@njit(cache=True, fastmath=True)
def find_junction(rider: Row, way: np.ndarray) -> None:
    """Going straight ranks before turning right, and that before turning left or a sign."""
    start, has_sign = int(rider.along_m), rider.obeyed_until_m > rider.along_m - 10
    while start < rider.way_m and not way[start, IN_JUNCTION]:
        has_sign |= way[start, STOP_LINE] == A_SIGN
        start += 1
    end, turn_rad = start, 0.0
    while end + 1 < rider.way_m and way[end, IN_JUNCTION]:
        turn_rad += wrapped_rad(way[end + 1, YAW_RAD] - way[end, YAW_RAD])
        end += 1
    if rider.is_walker or start == end:
        start = end = 10_000
    rider.junction_m[0], rider.junction_m[1], rider.turn_rad = start, end, turn_rad
    rider.rank = 3 * has_sign + (turn_rad > IS_A_TURN_RAD) + 2 * (turn_rad < -IS_A_TURN_RAD)


@njit(cache=True, fastmath=True)
def must_give_way(row: int, riders: np.ndarray, ways: np.ndarray, bodies: np.ndarray) -> bool:
    """To a car that has claimed a way across its own, or that ranks higher and is nearly there."""
    rider = riders[row]
    for other in range(len(riders)):
        rival = riders[other]
        if other == row or not rival.way_m or rival.junction_m[0] == rival.junction_m[1]:
            continue
        entry_m = rival.junction_m[0] - rival.along_m - bodies[other].half_length_m
        is_coming = rival.speed_mps > 1.0 and entry_m < rider.accepts_gap_s * rival.speed_mps
        if other == 0:  # the ego claims nothing, so it is judged by what it does
            comes_first = is_coming and (entry_m < 0 or rival.rank <= rider.rank)
        else:
            outranks = is_coming and rival.rank < rider.rank and not rival.waits_at_line
            comes_first = outranks or rival.cleared_until_m > rival.along_m
        if comes_first and _would_clash(rider, ways[row], rival, ways[other]):
            return True
    return False


@njit(cache=True, fastmath=True)
def _would_clash(rider: Row, way: np.ndarray, rival: Row, its_way: np.ndarray) -> bool:
    first, last, mine = -1, -1, 0
    for theirs in range(max(rival.junction_m[0] - 3, 0), rival.junction_m[1] + 1):
        for index in range(rider.junction_m[0], rider.junction_m[1] + 1):
            dx, dy = way[index, 0] - its_way[theirs, 0], way[index, 1] - its_way[theirs, 1]
            is_level = abs(way[index, 2] - its_way[theirs, 2]) < OTHER_LEVEL_M
            if dx * dx + dy * dy < WAYS_CLASH_WITHIN_M**2 and is_level:
                if first < 0:
                    first, mine = theirs, index
                last = min(theirs, first + LONGEST_CLASH_M)
                break
    if first < 0:
        return False
    is_same_way = math.cos(way[mine, YAW_RAD] - its_way[first, YAW_RAD]) > 0.9
    if is_same_way and mine <= rider.junction_m[0] + 1:  # it comes from the same lane
        return False
    it_clears_s = (last + 3 - rival.along_m) / max(rival.speed_mps, 0.5)
    arrives_s = (mine - 3 - rider.along_m) / (rider.speed_mps + rider.pull_mps2)
    return bool(arrives_s < it_clears_s + CLEARS_BY_S)
