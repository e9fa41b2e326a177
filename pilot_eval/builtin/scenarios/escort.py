"""The cars that the evaluators keep round the ego, in each lane that goes its way.

They are not a steady stream. Those ahead wait for the ego and those behind hurry after it, so a
slow ego never finds the next lane empty.
"""

from pilot_core.lane_walks import track_from, track_to
from pilot_eval.builtin.scenarios.act import ANY_CAR, Act, Script
from pilot_eval.builtin.scenarios.mover import Conduct, Mover
from pilot_eval.builtin.scenarios.parameters import TO_THE_LEFT, TO_THE_RIGHT
from pilot_eval.builtin.scenarios.stream import FASTEST_TRAFFIC_KMH, at_the_limit, same_way_beside
from pilot_eval.builtin.scenarios.trail import Trail

# As in scenario_runner.
CARS_EACH_WAY = 2  # ahead of the ego, and behind it
APART_M = 15.0  # at first. A car's speed also changes by the whole limit over this distance.
HALTS_AHEAD_M = 45.0
HALTS_AHEAD_S = 1.7  # at the ego's speed, on top of that

# As measured under Bench2Drive's evaluator.
RENEWED_FROM_BEHIND_M = 50
LIKE_THE_TRAFFIC_MANAGER = Conduct(True, rest_m=5.3, headway_s=1.0, pull_mps2=3.5)


def escort(
    act: Act,
    ahead_m: float,
    sides: tuple[int, ...] = (TO_THE_LEFT, TO_THE_RIGHT),
    top_kmh: float = FASTEST_TRAFFIC_KMH,
    halts_ahead_m: float = HALTS_AHEAD_M,
) -> None:
    """Fill the lanes beside the ego with cars that it has to merge among. They brake for it."""
    for side in sides:
        if lane := same_way_beside(act.stage.lane_ahead(0.0), side):
            onward = track_from(lane, round(ahead_m + halts_ahead_m))
            if len(onward) > APART_M:
                trail = Trail.of(track_to(lane, RENEWED_FROM_BEHIND_M) + onward)
                act.reserve(trail.points_m)
                act.meanwhile(_keep_station(act, trail, top_kmh / 3.6, halts_ahead_m))


def _keep_station(act: Act, trail: Trail, top_mps: float, halts_ahead_m: float) -> Script:
    stage, limit_mps, movers = act.stage, at_the_limit(act), list[Mover]()  # the foremost first

    def add(along_m: float, speed_mps: float) -> None:
        is_on_trail = trail.start_m <= along_m < trail.end_m
        if is_on_trail and (car := act.try_spawn(ANY_CAR, trail.place(along_m))):
            movers.append(Mover(stage, car, trail, along_m, LIKE_THE_TRAFFIC_MANAGER, speed_mps))

    ego_m, _ = trail.locate(stage.ego.location)
    for place in filter(None, range(CARS_EACH_WAY, -CARS_EACH_WAY - 1, -1)):
        add(ego_m + place * APART_M + stage.off_by(APART_M / 4), stage.ego.speed_mps)
    while True:
        yield
        ego, leader = stage.ego, None
        halt_m = halts_ahead_m + HALTS_AHEAD_S * ego.speed_mps
        ego_m, _ = trail.seen_from(trail.index_at(ego_m), ego.location)
        for mover in movers:
            share = _share_of_limit(mover.along_m - ego_m, halt_m)
            mover.step(min(share * limit_mps(), top_mps), leader)
            leader = mover
        ahead = sum(mover.along_m > ego_m for mover in movers)
        if ahead > CARS_EACH_WAY or (movers and movers[0].has_arrived):
            act.remove(movers.pop(0).actor)
        source_m = max(ego_m - RENEWED_FROM_BEHIND_M, trail.start_m)
        last_m = min([ego_m, *(mover.along_m for mover in movers)])
        if len(movers) < 2 * CARS_EACH_WAY and last_m - source_m > APART_M:
            add(source_m, min([ego.speed_mps, *(mover.speed_mps for mover in movers[-1:])]))


def _share_of_limit(ahead_m: float, halt_m: float) -> float:
    if ahead_m < 0:
        return min(1 - ahead_m / APART_M, 2.0)
    return min(max((halt_m - ahead_m) / APART_M, 0.0), 1.0)
