"""Who goes first at a junction. A car claims its way through, and crossing cars wait for it."""

import math

import numpy as np

from data_collection.episodes.lanes import A_SIGN, IN_JUNCTION, STOP_LINE, YAW_RAD
from data_collection.episodes.rows import OTHER_LEVEL_M, Row
from pilot_core.angles import wrapped_rad
from pilot_core.compiling import compiled

IS_A_TURN_RAD = 0.6
WAYS_CLASH_WITHIN_M = 2.7  # two half widths and the swing of a bonnet, but less than a lane
TAIL_M = 3  # from a car's middle
CLASH_LENGTH_M = 12  # after so far a car has left a way that it crosses, or leads one that it joins
YIELDING_BRAKING_MPS2 = 4.0
CLEARS_BY_S = 1.0  # it enters a claimed way only so long after the other car has left that place


@compiled(fastmath=True)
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


@compiled(fastmath=True)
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


@compiled(fastmath=True)
def room_in_junction(
    row: int, riders: np.ndarray, ways: np.ndarray, bodies: np.ndarray
) -> tuple[float, float]:
    """How far a rider with a claim may go, and the speed of what it then follows.

    Two claims cross if a car could not stop, or if it waited for its line with its nose in the
    junction. Then the one that is less able to stop short of the other's way goes first.
    """
    rider, room_m, its_mps = riders[row], 1e6, 0.0
    for other in range(1, len(riders)):
        rival = riders[other]
        if other == row or not rival.way_m or rival.waits_at_line:
            continue
        if rival.cleared_until_m <= rival.along_m:
            continue
        # Both must find the same place, or each might wait for the other.
        if row < other:
            mine, theirs = _meeting(rider, ways[row], rival, ways[other])
        else:
            theirs, mine = _meeting(rival, ways[other], rider, ways[row])
        if mine < 0:
            continue
        my_m = mine - rider.along_m - bodies[row].half_length_m
        its_m = theirs - rival.along_m - bodies[other].half_length_m
        lead_m = my_m - its_m
        if min(my_m, its_m) > 0:
            lead_m -= (rider.speed_mps**2 - rival.speed_mps**2) / (2 * YIELDING_BRAKING_MPS2)
        if lead_m < 0 or (lead_m == 0 and row < other):
            continue
        behind_m = my_m - its_m - 2 * bodies[other].half_length_m
        is_merge = math.cos(ways[row, mine, YAW_RAD] - ways[other, theirs, YAW_RAD]) > 0.5
        if is_merge and (behind_m > 0 or my_m < 0):
            found_m, speed_mps = max(behind_m, my_m), rival.speed_mps
        elif my_m > 0 and _is_too_soon(rider, mine, rival, theirs):
            found_m, speed_mps = my_m, 0.0
        else:
            continue
        if found_m < room_m:
            room_m, its_mps = found_m, speed_mps
    return room_m, its_mps


@compiled(fastmath=True)
def _would_clash(rider: Row, way: np.ndarray, rival: Row, its_way: np.ndarray) -> bool:
    mine, theirs = _meeting(rider, way, rival, its_way)
    if mine < 0:
        return False
    is_same_way = math.cos(way[mine, YAW_RAD] - its_way[theirs, YAW_RAD]) > 0.9
    if is_same_way and mine <= rider.junction_m[0] + 1:  # it comes from the same lane
        return False
    return bool(_is_too_soon(rider, mine, rival, theirs))


@compiled(fastmath=True)
def _meeting(rider: Row, way: np.ndarray, rival: Row, its_way: np.ndarray) -> tuple[int, int]:
    """Where each way first comes near the other in the junction, or -1 twice."""
    mine, theirs = -1, -1
    index = max(rider.junction_m[0] - TAIL_M, 0)
    while index <= rider.junction_m[1]:
        its_index, least_m = max(rival.junction_m[0] - TAIL_M, 0), 1e6
        while its_index <= rival.junction_m[1]:
            dx, dy = way[index, 0] - its_way[its_index, 0], way[index, 1] - its_way[its_index, 1]
            spare_m = math.sqrt(dx * dx + dy * dy) - WAYS_CLASH_WITHIN_M
            least_m = min(least_m, spare_m)
            if spare_m < 0 and abs(way[index, 2] - its_way[its_index, 2]) < OTHER_LEVEL_M:
                mine = index if mine < 0 else mine
                theirs = its_index if theirs < 0 else min(theirs, its_index)
                break
            its_index += max(int(spare_m), 1)
        index += max(int(least_m / 2), 1)
    return mine, theirs


@compiled(fastmath=True)
def _is_too_soon(rider: Row, mine: int, rival: Row, theirs: int) -> bool:
    it_clears_s = (theirs + CLASH_LENGTH_M - rival.along_m) / max(rival.speed_mps, 0.5)
    arrives_s = (mine - TAIL_M - rider.along_m) / (rider.speed_mps + rider.pull_mps2)
    return bool(arrives_s < it_clears_s + CLEARS_BY_S)
