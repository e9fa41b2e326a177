"""The leaderboard 2.x criteria about the drive itself. Their messages are part of its format."""

import math
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue

import carla

from pilot_eval.builtin.ego import EgoState
from pilot_eval.builtin.lane_graph import xyz
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.scoring.results import Infraction

JUDGED_MOVING_MPS = (
    0.1  # the leaderboard's: a slower car is blocked, and not to blame for a collision
)


def place(location: carla.Location) -> str:
    return f"(x={round(location.x, 3)}, y={round(location.y, 3)}, z={round(location.z, 3)})"


class Criterion:
    def update(self, ego: EgoState) -> list[Infraction]:
        """The infractions of this tick."""
        raise NotImplementedError

    def finish(self, ego: EgoState) -> list[Infraction]:
        """Those that are known only at the end."""
        return []


class Collisions(Criterion):
    # Contact that goes on counts once.
    SAME_ACTOR_S = 5.0
    SAME_PLACE_M = 5.0

    def __init__(self) -> None:
        self.events: SimpleQueue[carla.CollisionEvent] = SimpleQueue()
        self._last_id, self._last_s = 0, -math.inf
        self._last_place: carla.Location | None = None
        self._speeds_mps: deque[float] = deque(maxlen=3)  # an event can come a tick or two late

    def update(self, ego: EgoState) -> list[Infraction]:
        if (
            self._last_place is not None
            and ego.location.distance(self._last_place) > self.SAME_PLACE_M
        ):
            self._last_place = None
        self._speeds_mps.append(ego.speed_mps)
        found = []
        while not self.events.empty():
            other = self.events.get().other_actor
            again = (
                other.id == self._last_id != 0 and ego.time_s - self._last_s <= self.SAME_ACTOR_S
            )
            ignored = again or self._last_place is not None or "sidewalk" in other.type_id
            if ignored or max(self._speeds_mps) < JUDGED_MOVING_MPS:
                continue
            self._last_id, self._last_s, self._last_place = other.id, ego.time_s, ego.location
            family = other.type_id.split(".")[0]
            kind = {"vehicle": "vehicle", "walker": "pedestrian"}.get(family, "layout")
            what = f"object with type={other.type_id} and id={other.id}"
            found.append(
                Infraction(
                    f"collisions_{kind}", f"Agent collided against {what} at {place(ego.location)}"
                )
            )
        return found


class OutsideLanes(Criterion):
    MARGIN_M = 0.5
    AGAINST_TRAFFIC_DEG = 120.0
    LANE_REVERSAL_DEG = 150.0  # between two lanes: the car has crossed the centre line

    def __init__(
        self, town: carla.Map, allows_oncoming: Callable[[], bool] = lambda: False
    ) -> None:
        self._town, self._allows_oncoming = town, allows_oncoming
        self._lane: tuple[bool, float] | None = None  # was the last in a junction, and its yaw
        self._oncoming, self._last_place = False, carla.Location(x=math.inf)
        self._along_m = self._outside_m = 0.0

    def update(self, ego: EgoState) -> list[Infraction]:
        here = ego.location
        if here == self._last_place:  # the map is slow to ask, and would say the same
            return []
        self._last_place, lane = here, self._town.get_waypoint(here)
        frame = lane.transform
        self._track_direction(lane.is_junction, frame.rotation.yaw, ego)
        if progress_m := ego.along_m - self._along_m:
            is_wrong_way = self._oncoming and not self._allows_oncoming()
            if is_wrong_way or not (self._within(lane, frame, here) or self._is_parking(here)):
                self._outside_m += progress_m
        self._along_m = ego.along_m
        return []

    def _is_parking(self, here: carla.Location) -> bool:
        lane = self._town.get_waypoint(here, lane_type=carla.LaneType.Parking)
        return lane is not None and self._within(lane, lane.transform, here)

    def _within(self, lane: carla.Waypoint, frame: carla.Transform, here: carla.Location) -> bool:
        return bool(frame.location.distance(here) <= lane.lane_width / 2 + self.MARGIN_M)

    def _track_direction(self, is_junction: bool, yaw_deg: float, ego: EgoState) -> None:
        (was_junction, last_deg), self._lane = (
            self._lane or (is_junction, yaw_deg),
            (is_junction, yaw_deg),
        )
        if is_junction:
            self._oncoming = False
        elif was_junction:
            askew_deg = abs(math.remainder(yaw_deg - ego.transform.rotation.yaw, 360.0))
            self._oncoming = askew_deg >= self.AGAINST_TRAFFIC_DEG
        elif abs(math.remainder(yaw_deg - last_deg, 360.0)) > self.LANE_REVERSAL_DEG:
            self._oncoming = not self._oncoming

    def finish(self, ego: EgoState) -> list[Infraction]:
        if not self._outside_m:
            return []
        share = self._outside_m / self._along_m
        amount = (
            f"{round(self._outside_m, 3)} meters ({round(100 * share, 2)}% of the completed route)"
        )
        message = f"Agent went outside its route lanes for about {amount}"
        return [Infraction("outside_route_lanes", message)]


class Deviation(Criterion):
    LOOK_AHEAD_POINTS = 5
    LOST_M = 30.0  # this far from the route ends it at once
    ASTRAY_M = 15.0  # this far ends it after ASTRAY_SHARE of its length
    ASTRAY_SHARE = 0.3

    def __init__(self, route: TracedRoute) -> None:
        self._points_m, self._along_m = route.points_m[:, :2].tolist(), route.along_m.tolist()
        self._index, self._astray_m = 0, 0.0

    def update(self, ego: EgoState) -> list[Infraction]:
        before, here_m = self._index, xyz(ego.location)[:2]
        ahead_m = self._points_m[before : before + self.LOOK_AHEAD_POINTS + 1]
        distances_m = [math.dist(point_m, here_m) for point_m in ahead_m]
        nearest_m = min(distances_m)
        self._index += distances_m.index(nearest_m)
        if nearest_m >= self.ASTRAY_M:
            self._astray_m += self._along_m[self._index] - self._along_m[before]
        if nearest_m < self.LOST_M and self._astray_m <= self.ASTRAY_SHARE * self._along_m[-1]:
            return []
        return [Infraction("route_dev", f"Agent deviated from the route at {place(ego.location)}")]


class Blocked(Criterion):
    LIMIT_S = 180.0

    def __init__(self, excused_at_s: Callable[[], float] = lambda: 0.0) -> None:
        self._moved_at_s, self._excused_at_s = 0.0, excused_at_s

    def update(self, ego: EgoState) -> list[Infraction]:
        if ego.speed_mps >= JUDGED_MOVING_MPS:
            self._moved_at_s = ego.time_s
        if ego.time_s - max(self._moved_at_s, self._excused_at_s()) <= self.LIMIT_S:
            return []
        return [Infraction("vehicle_blocked", f"Agent got blocked at {place(ego.location)}")]


class Timeout(Criterion):
    BASE_S = 300.0
    SHARE_OF_LIMIT = 0.1  # each metre earns the time that it takes at this share of the speed limit

    def __init__(self) -> None:
        self._allowed_s, self._along_m = self.BASE_S, 0.0

    def update(self, ego: EgoState) -> list[Infraction]:
        slowest_mps = self.SHARE_OF_LIMIT * max(ego.speed_limit_mps, 1.0)
        self._allowed_s += (ego.along_m - self._along_m) / slowest_mps
        self._along_m = ego.along_m
        return (
            [Infraction("route_timeout", "Route timeout.")] if ego.time_s > self._allowed_s else []
        )


class MinimumSpeed(Criterion):
    PARTS = 4
    LAST_PART_COUNTS_FROM = 0.95

    def __init__(self, length_m: float, traffic_speeds_mps: Callable[[], list[float]]) -> None:
        self._length_m, self._traffic_speeds_mps = length_m, traffic_speeds_mps
        self._part_start_m = self._ego_sum = self._traffic_sum = 0.0

    def update(self, ego: EgoState) -> list[Infraction]:
        found = []
        if ego.along_m - self._part_start_m > self._length_m / self.PARTS:
            found = self._judge_part()
            self._part_start_m, self._ego_sum, self._traffic_sum = ego.along_m, 0.0, 0.0
        if speeds_mps := self._traffic_speeds_mps():
            self._ego_sum += ego.speed_mps
            self._traffic_sum += sum(speeds_mps) / len(speeds_mps)
        return found

    def finish(self, ego: EgoState) -> list[Infraction]:
        if ego.along_m <= self.LAST_PART_COUNTS_FROM * self._length_m:
            return []
        # The official evaluator ends this criterion twice, and so scores the last part twice.
        return 2 * self._judge_part()

    def _judge_part(self) -> list[Infraction]:
        percent = round(100 * self._ego_sum / self._traffic_sum, 2) if self._traffic_sum else 100.0
        message = f"Average speed is {percent}% of the surrounding traffic's one"
        return [Infraction("min_speed_infractions", message)] if percent < 100 else []
