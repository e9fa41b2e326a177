"""Vehicles that keep coming along one trail."""

from collections.abc import Callable
from dataclasses import dataclass, field

import carla

from pilot_core.lane_walks import neighbours
from pilot_eval.builtin.scenarios.act import ANY_CAR, Act, Script
from pilot_eval.builtin.scenarios.mover import HEEDLESS, LIKE_TRAFFIC, Conduct, Mover
from pilot_eval.builtin.scenarios.parameters import TO_THE_LEFT, Span
from pilot_eval.builtin.scenarios.trail import Trail
from pilot_eval.builtin.traffic import Models

NOT_WITHIN_OF_EGO_M = 15.0  # no vehicle sets off from a source that the ego is this near to
SHORTEST_GAP_M = 7.0  # centre to centre, which leaves room for the longest car
FASTEST_TRAFFIC_KMH = 90.0  # the evaluators'


@dataclass
class Stream:
    """After a crash with the ego, its vehicles all look out, as scenario_runner's do."""

    act: Act
    trail: Trail
    speed_mps: float | Callable[[], float]
    gaps_m: Span  # how far one has gone when the next sets off
    conduct: Conduct = HEEDLESS
    models: Models = ANY_CAR
    starts_from_rest: bool = False
    is_open: bool = True  # whether more set off
    _movers: list[Mover] = field(default_factory=list)  # the foremost first

    def start(self) -> None:
        self.act.reserve(self.trail.points_m)
        self.act.meanwhile(self._flow())

    def start_full(self, one_at_m: float | None = None, empty_m: Span = (0.0, 0.0)) -> None:
        """As if it had long been flowing, but with no vehicle on the stretch `empty_m`."""
        self.start()
        trail = self.trail
        places_m = [trail.start_m + self._gap_m() if one_at_m is None else one_at_m]
        while places_m[0] < trail.end_m:
            places_m.insert(0, places_m[0] + self._gap_m())
        while places_m[-1] > trail.start_m:
            places_m.append(places_m[-1] - self._gap_m())
        for along_m in places_m[1:-1]:
            if not empty_m[0] < along_m < empty_m[1]:
                self._add(along_m)

    def _wanted_mps(self) -> float:
        return self.speed_mps() if callable(self.speed_mps) else self.speed_mps

    def _gap_m(self) -> float:
        return max(self.act.stage.rng.uniform(*self.gaps_m), SHORTEST_GAP_M)

    def _flow(self) -> Script:
        movers, trail, gap_m = self._movers, self.trail, self._gap_m()
        source = trail.place(trail.start_m).location
        while True:
            leader, wanted_mps = None, self._wanted_mps()
            for mover in movers:
                mover.step(wanted_mps, leader)
                leader = mover
            if not self.conduct.heeds and any(mover.has_crashed for mover in movers):
                self.conduct = LIKE_TRAFFIC
                for mover in movers:
                    mover.conduct = LIKE_TRAFFIC
            if movers and movers[0].has_arrived:
                self.act.remove(movers.pop(0).actor)
            is_due = self.is_open and (not movers or movers[-1].along_m - trail.start_m > gap_m)
            if is_due and self.act.stage.ego.location.distance(source) > NOT_WITHIN_OF_EGO_M:
                self._add(trail.start_m)
                gap_m = self._gap_m()
            yield

    def _add(self, along_m: float) -> None:
        speed_mps = 0.0 if self.starts_from_rest else self._wanted_mps()
        if self.conduct.heeds and self._movers:
            speed_mps = min(speed_mps, self._movers[-1].speed_mps)
        if actor := self.act.try_spawn(self.models, self.trail.place(along_m)):
            mover = Mover(self.act.stage, actor, self.trail, along_m, self.conduct, speed_mps)
            self._movers.append(mover)


def at_the_limit(act: Act) -> Callable[[], float]:
    """The ego's speed limit, which it learns only as it passes a sign."""
    stage, share = act.stage, act.stage.about(1.0, 0.15)
    return lambda: share * min(stage.ego.speed_limit_mps, FASTEST_TRAFFIC_KMH / 3.6)


def same_way_beside(lane: carla.Waypoint, side: int) -> carla.Waypoint | None:
    left, right = neighbours(lane)
    if side == TO_THE_LEFT:
        return lane.get_left_lane() if left == "same way" else None
    return lane.get_right_lane() if right == "same way" else None
