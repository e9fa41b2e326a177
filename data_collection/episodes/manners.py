"""How an episode's traffic drives: it follows, slows for bends, stops at lines and gives way."""

import math

import numpy as np

from data_collection.dataset.records import BOX_KINDS
from data_collection.episodes.changing_lanes import with_claims
from data_collection.episodes.giving_way import find_junction, must_give_way, room_in_junction
from data_collection.episodes.lanes import A_SIGN, BEND_PER_M, STOP_LINE, YAW_RAD
from data_collection.episodes.rows import OTHER_LEVEL_M, Row
from pilot_core.angles import wrapped_rad
from pilot_core.compiling import compiled
from pilot_sim.world.signals import Colour

RED_LIGHT, YELLOW_LIGHT = int(Colour.RED), int(Colour.YELLOW)
A_PROP = BOX_KINDS.index("static")
EASY_BRAKING_MPS2 = 2.5
PANIC_BRAKING_MPS2 = 8.0
FARTHEST_LOOK_M = 70  # a way is kept at least this long
PASSES_WITHIN_M = 0.2  # of a body beside its way
NOSE_PAST_TRIGGER_M = 1.5  # where it waits, half way from the trigger's middle to the line


@compiled(fastmath=True)
def move(riders: np.ndarray, ways: np.ndarray, bodies: np.ndarray, dt_s: float) -> None:
    for row in range(1, len(riders)):
        rider, way, body = riders[row], ways[row], bodies[row]
        if rider.way_m < 2:
            continue
        speed_mps = max(rider.speed_mps + rider.acceleration_mps2 * dt_s, 0.0)
        rider.along_m = min(rider.along_m + speed_mps * dt_s, rider.way_m - 1.001)
        rider.speed_mps, index = speed_mps, int(rider.along_m)
        here, onward, share = way[index], way[index + 1], rider.along_m - index
        body.x_m = here[0] + share * (onward[0] - here[0])
        body.y_m = here[1] + share * (onward[1] - here[1])
        body.z_m = here[2] + share * (onward[2] - here[2])
        body.pitch_rad = math.atan(onward[2] - here[2])
        body.yaw_rad = wrapped_rad(
            here[YAW_RAD] + share * wrapped_rad(onward[YAW_RAD] - here[YAW_RAD])
        )
        body.vx_mps = speed_mps * math.cos(body.yaw_rad)
        body.vy_mps = speed_mps * math.sin(body.yaw_rad)


@compiled(fastmath=True)
def decide(
    riders: np.ndarray, ways: np.ndarray, bodies: np.ndarray, colours: np.ndarray, limit_mps: float
) -> None:
    """Sets each rider's acceleration. `colours` are those of the lights, by their numbers."""
    for row in range(len(riders)):
        find_junction(riders[row], ways[row])
    claims = with_claims(riders, bodies)
    for row in range(1, len(riders)):
        rider, way, half_length_m = riders[row], ways[row], bodies[row].half_length_m
        if not rider.way_m:
            continue
        speed_mps = rider.speed_mps
        reach_m = half_length_m + 10 + speed_mps * (1 + speed_mps / (2 * EASY_BRAKING_MPS2))
        end = min(int(rider.along_m + min(reach_m, FARTHEST_LOOK_M)), rider.way_m)
        cruise_mps = min(rider.limit_share * limit_mps, rider.top_mps)
        allowed_mps = min(cruise_mps, _bend_speed_mps(rider, way, end))
        gap_m, its_mps, rider.is_behind_a_prop = _first_in_the_way(
            row, riders, way, end, bodies[row], claims
        )
        rider.gap_ahead_m, rider.leader_mps = gap_m, its_mps
        rider.is_held_up = gap_m < reach_m and its_mps < cruise_mps - 2.0
        stop_m = 1e6 if rider.is_walker else _stop_line_m(rider, way, end, half_length_m, colours)
        rider.waits_at_line = stop_m < rider.junction_m[1] - rider.along_m
        entry_m = rider.junction_m[0] - rider.along_m - half_length_m
        if rider.waits_at_line and entry_m > 0:
            rider.cleared_until_m = 0.0
        elif rider.cleared_until_m <= rider.along_m and entry_m < reach_m - 7:
            is_queueing = gap_m < entry_m + 2 * half_length_m and its_mps < 1.0
            if entry_m < -1.0 or not (is_queueing or must_give_way(row, riders, ways, bodies)):
                rider.cleared_until_m = rider.junction_m[1]
            elif not rider.is_walker:
                stop_m = min(stop_m, entry_m - 0.5)
        # The intelligent driver model, behind the nearer of a body and a line.
        crowding = max(
            _crowding(rider, gap_m, its_mps, rider.gap_m, rider.headway_s),
            _crowding(rider, stop_m + 0.5, 0.0, 0.5, 0.3),
        )
        if rider.cleared_until_m > rider.along_m:
            room_m, rival_mps = room_in_junction(row, riders, ways, bodies)
            crowding = max(crowding, _crowding(rider, room_m, rival_mps, 0.5, 0.3))
        free = max(1 - (speed_mps / allowed_mps) ** 4, -1.5 * EASY_BRAKING_MPS2 / rider.pull_mps2)
        wanted_mps2 = -np.inf if rider.is_held else rider.pull_mps2 * (free - crowding)
        rider.acceleration_mps2 = max(wanted_mps2, -PANIC_BRAKING_MPS2)


@compiled(fastmath=True)
def _crowding(rider: Row, gap_m: float, its_mps: float, rest_m: float, headway_s: float) -> float:
    closing_s = (rider.speed_mps - its_mps) / (2 * math.sqrt(rider.pull_mps2 * EASY_BRAKING_MPS2))
    wanted_m: float = rest_m + rider.speed_mps * max(headway_s + closing_s, 0.0)
    return (wanted_m / max(gap_m, 0.05)) ** 2


@compiled(fastmath=True)
def _bend_speed_mps(rider: Row, way: np.ndarray, end: int) -> float:
    least = 1e6
    for index in range(int(rider.along_m), end):
        braking = 2 * EASY_BRAKING_MPS2 * max(index - rider.along_m - rider.speed_mps, 0.0)
        least = min(least, rider.cornering_mps2 / (way[index, BEND_PER_M] + 1e-6) + braking)
    return math.sqrt(least)


@compiled(fastmath=True)
def _first_in_the_way(
    row: int, riders: np.ndarray, way: np.ndarray, end: int, me: Row, bodies: np.ndarray
) -> tuple[float, float, bool]:
    """The gap to the nearest body on its way, that one's speed along it, and if it is a prop."""
    rider, gap_m, its_mps, is_prop = riders[row], 1e6, 0.0, False
    clear_m, first = me.half_width_m + PASSES_WITHIN_M, int(rider.along_m + me.half_length_m)
    for other in range(len(bodies)):
        body, is_rider = bodies[other], 0 < other < len(riders)
        if other == row or not body.half_height_m or (is_rider and riders[other].is_walker):
            continue
        cos, sin = math.cos(body.yaw_rad), math.sin(body.yaw_rad)
        is_ahead = (body.x_m - me.x_m) * math.cos(me.yaw_rad) + (body.y_m - me.y_m) * math.sin(
            me.yaw_rad
        ) > 0
        foresight_s = rider.foresight_s * (is_ahead and not is_rider)  # riders make claims
        for looks in range(3 if foresight_s else 1):
            later_s = foresight_s * looks / 2
            x_m, y_m = body.x_m + later_s * body.vx_mps, body.y_m + later_s * body.vy_mps
            index = first
            while index < end:
                dx, dy = way[index, 0] - x_m, way[index, 1] - y_m
                along_m = max(abs(dx * cos + dy * sin) - body.half_length_m, 0.0)
                across_m = max(abs(dy * cos - dx * sin) - body.half_width_m, 0.0)
                spare_m = math.sqrt(along_m**2 + across_m**2) - clear_m
                if spare_m < 0 and abs(way[index, 2] - body.z_m) < OTHER_LEVEL_M:
                    found_m = index + spare_m + clear_m - rider.along_m - me.half_length_m
                    if found_m < gap_m and (is_ahead or index > first):
                        yaw_rad, gap_m, is_prop = way[index, YAW_RAD], found_m, body.kind == A_PROP
                        its_mps = body.vx_mps * math.cos(yaw_rad) + body.vy_mps * math.sin(yaw_rad)
                    break
                index += max(int(spare_m), 1)
    return gap_m, its_mps, is_prop


@compiled(fastmath=True)
def _stop_line_m(
    rider: Row, way: np.ndarray, end: int, half_length_m: float, colours: np.ndarray
) -> float:
    """How far it may go."""
    for index in range(int(rider.along_m), end):
        number = int(way[index, STOP_LINE])
        if not number:
            continue
        room_m: float = index + NOSE_PAST_TRIGGER_M - half_length_m - rider.along_m
        braking_mps2 = rider.speed_mps**2 / (2 * max(room_m + 1.5, 0.01))
        if number == A_SIGN:
            if rider.speed_mps < 0.4 and room_m < 1.5:
                rider.obeyed_until_m = index + 2.0
            most_mps2 = PANIC_BRAKING_MPS2 * (index > rider.obeyed_until_m)
        elif colours[number] == YELLOW_LIGHT:
            most_mps2 = rider.stops_for_yellow_mps2
        else:
            most_mps2 = PANIC_BRAKING_MPS2 * (colours[number] == RED_LIGHT)
        if braking_mps2 < most_mps2:
            return room_m
    return 1e6
