"""While the ego waits, it learns which way a stream of cars takes, and expects more of that."""

import math
from collections import deque
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from data_collection.expert.snapshot import Body, LanePath

WATCHED_WITHIN_M = 40.0  # of the waiting ego: wide enough to see a stream enter and leave
JUDGED_WITHIN_M = 25.0  # well inside what is watched, so that a used way has a trail all along
FORGETS_AFTER_M = 20.0  # the next junction has other streams, but edging forward is no new one

TRAIL_POINT_EVERY_S = 0.15  # each look rebuilds the tree, but rarer ones leave gaps in a trail
MOST_PLACES = 1200  # bounds the cost of a look, and lets old trails fade

ON_TRAIL_M = 1.8  # half a lane, so that the next lane's trail does not count
TRAIL_HEADING_WEIGHT_M = (
    2.0  # for each radian or so: a trail that only crosses a way is not near it
)
USED_FROM_SHARE = 0.9  # of a way's points; high, because the branches of a fork share their start
FEWEST_CARS = 3  # fewer may have gone the same way by chance


class Habits:
    def __init__(self, step_s: float) -> None:
        self._steps_per_look = max(round(TRAIL_POINT_EVERY_S / step_s), 1)
        self._trail: deque[tuple[float, float, float, float]] = deque(maxlen=MOST_PLACES)
        self._cars: set[int] = set()
        self._tree: KDTree | None = None
        self._verdicts: dict[int, tuple[LanePath, bool]] = {}
        self._watched_from_m, self._steps = np.zeros(2), 0

    def watch(self, ego: Body, others: list[Body], is_waiting: bool) -> None:
        here_m = ego.pose.position_m
        if math.dist(here_m, self._watched_from_m) > FORGETS_AFTER_M:
            self._trail.clear()
            self._cars, self._tree = set(), None
        self._steps += 1
        if not is_waiting or self._steps % self._steps_per_look:
            return
        self._watched_from_m, self._verdicts = here_m, {}
        for body in others:
            x_m, y_m, yaw_rad = body.pose
            if body.paths and math.dist(here_m, (x_m, y_m)) < WATCHED_WITHIN_M:
                self._cars.add(body.id)
                heading = (
                    TRAIL_HEADING_WEIGHT_M * math.cos(yaw_rad),
                    TRAIL_HEADING_WEIGHT_M * math.sin(yaw_rad),
                )
                self._trail.append((x_m, y_m, *heading))
        self._tree = KDTree(self._trail) if len(self._cars) >= FEWEST_CARS else None

    def expected(self, body: Body) -> Body:
        """The same body, left with the ways that others have just taken, if there are any."""
        if self._tree is None or len(body.paths) < 2:
            return body
        used = [path for path in body.paths if self._is_used(path)]
        return (
            replace(body, paths=tuple(p._replace(turns_left_at_m=math.inf) for p in used))
            if used
            else body
        )

    def _is_used(self, path: LanePath) -> bool:
        """Cars on one lane share their paths' points, so each is judged once between looks."""
        if (key := id(path.points_m)) not in self._verdicts:
            self._verdicts[key] = (
                path,
                self._follows_trails(path),
            )  # kept, so that its id stays its own
        return self._verdicts[key][1]

    def _follows_trails(self, path: LanePath) -> bool:
        assert self._tree
        places = np.hstack(
            [path.points_m[:-1], TRAIL_HEADING_WEIGHT_M * np.diff(path.points_m, axis=0)]
        )[::3]
        near = places[
            np.linalg.norm(places[:, :2] - self._watched_from_m, axis=1) < JUDGED_WITHIN_M
        ]
        return bool(
            len(near)
            and (self._tree.query(near, distance_upper_bound=ON_TRAIL_M)[0] < ON_TRAIL_M).mean()
            >= USED_FROM_SHARE
        )
