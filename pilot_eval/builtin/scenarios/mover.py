"""A scripted car or bicycle. It is steered along a trail, and its speed is set outright."""

import math
from typing import NamedTuple

import carla
from shapely import Polygon

from pilot_core.clock import TICK_S
from pilot_core.frames import Pose, box_corners_m
from pilot_eval.builtin.scenario_world import ScenarioWorld
from pilot_eval.builtin.scenarios.act import Script
from pilot_eval.builtin.scenarios.trail import Trail

# It steers for a point ahead. A nearer one cuts bends less, but makes a fast car weave.
AIMS_AHEAD_M = 2.5
AIMS_AHEAD_S = 0.25
STEER_PER_CURVATURE = 1.16  # in half lengths: about the wheelbase, over a lock of one radian

EARLY_BRAKING_SHARE = 0.7  # of its hardest, when it sees a slower car from afar
TOUCHES_WITHIN_M = 0.05
STANDS_AFTER_CRASH_S = 2.0
DUSK_DEG = 10.0  # of the sun's altitude
NIGHT_LAMPS = int(carla.VehicleLightState.Position | carla.VehicleLightState.LowBeam)


class Conduct(NamedTuple):
    """A driver that heeds keeps `rest_m` and `headway_s` from what is ahead in its lane."""

    heeds: bool
    rest_m: float = 7.0
    headway_s: float = 0.8
    pull_mps2: float = 3.0
    braking_mps2: float = 8.0


HEEDLESS = Conduct(False)
LIKE_TRAFFIC = Conduct(True)
# CARLA's BasicAgent as scenario_runner sets it up, with the pull and braking of its pedals.
LIKE_AN_AGENT = Conduct(True, 5.0, 1.0, 3.0, 6.0)
WARY_AGENT = Conduct(True, 10.0, 1.6, 3.0, 6.0)


class Mover:
    def __init__(
        self,
        stage: ScenarioWorld,
        actor: carla.Vehicle,
        trail: Trail,
        along_m: float,
        conduct: Conduct,
        speed_mps: float = 0.0,
    ) -> None:
        self.actor, self.trail, self.conduct = actor, trail, conduct
        self.along_m, self.speed_mps, self.has_crashed = along_m, speed_mps, False
        self._stage, self._half_m = stage, actor.bounding_box.extent
        self._ego_half_m = stage.car.bounding_box.extent
        # CARLA tells where a new actor is only after a tick.
        self._idle_until_s = stage.ego.time_s + TICK_S / 2
        is_dark = stage.world.get_weather().sun_altitude_angle < DUSK_DEG
        self.lamps, self._shown_lamps = NIGHT_LAMPS if is_dark else 0, -1
        self._held_mps: float | None = None
        actor.apply_control(carla.VehicleControl())
        self._hold_speed()

    @property
    def has_arrived(self) -> bool:
        return self.along_m >= self.trail.end_m - AIMS_AHEAD_M

    def drive_to(self, along_m: float, wanted_mps: float) -> Script:
        while self.along_m < along_m and not self.has_arrived:
            self.step(wanted_mps)
            yield

    def step(self, wanted_mps: float, leader: "Mover | None" = None) -> None:
        ego, conduct, trail = self._stage.ego, self.conduct, self.trail
        if ego.time_s < self._idle_until_s:
            return
        at = self.actor.get_transform()
        here, yaw_rad = at.location, math.radians(at.rotation.yaw)
        self.along_m, _ = trail.seen_from(trail.index_at(self.along_m), here)
        pose, ego_m = Pose(here.x, here.y, yaw_rad), here.distance(ego.location)
        if not self.has_crashed and self._touches_ego(pose, ego_m):
            self._crash()
            return
        if conduct.heeds and leader:
            gap_m = leader.along_m - self.along_m - leader._half_m.x
            wanted_mps = min(wanted_mps, self._safe_mps(gap_m, leader.speed_mps))
        if conduct.heeds and self._safe_mps(ego_m - self._ego_half_m.x, 0.0) < wanted_mps:
            wanted_mps = min(wanted_mps, self._behind_ego_mps())
        before_mps = self.speed_mps
        wanted_mps = max(wanted_mps, before_mps - conduct.braking_mps2 * TICK_S)
        self.speed_mps = min(wanted_mps, before_mps + conduct.pull_mps2 * TICK_S)
        self._hold_speed()
        self.actor.apply_control(carla.VehicleControl(steer=self._steer(pose)))
        brakes = self.speed_mps < max(before_mps - TICK_S, 0.1)  # by 1 m/s², or it stands
        lamps = self.lamps | (int(carla.VehicleLightState.Brake) if brakes else 0)
        if lamps != self._shown_lamps:
            self.actor.set_light_state(carla.VehicleLightState(lamps))
            self._shown_lamps = lamps

    def _hold_speed(self) -> None:
        if self.speed_mps != self._held_mps:
            self.actor.enable_constant_velocity(carla.Vector3D(self.speed_mps, 0.0, 0.0))
            self._held_mps = self.speed_mps

    def _steer(self, pose: Pose) -> float:
        aim_m = self.along_m + AIMS_AHEAD_M + AIMS_AHEAD_S * self.speed_mps
        index = self.trail.index_at(aim_m)
        x_m, y_m, _, cos, sin = self.trail.rows[index]
        rest_m, (own_x_m, own_y_m, yaw_rad) = aim_m - self.trail.start_m - index, pose
        dx_m, dy_m = x_m + rest_m * cos - own_x_m, y_m + rest_m * sin - own_y_m
        right_m = dy_m * math.cos(yaw_rad) - dx_m * math.sin(yaw_rad)
        curvature_per_m = 2 * right_m / max(dx_m**2 + dy_m**2, 1.0)
        return min(max(math.atan(STEER_PER_CURVATURE * self._half_m.x * curvature_per_m), -1), 1)

    def _safe_mps(self, gap_m: float, its_mps: float) -> float:
        """The gap is from its own middle."""
        conduct = self.conduct
        room_m = max(gap_m - self._half_m.x - conduct.rest_m, 0.0)
        stopping = its_mps**2 + 2 * EARLY_BRAKING_SHARE * conduct.braking_mps2 * room_m
        return float(min(room_m / conduct.headway_s, math.sqrt(stopping)))

    def _behind_ego_mps(self) -> float:
        ego, trail = self._stage.ego, self.trail
        along_m, right_m = trail.locate(ego.location)
        if along_m < self.along_m:
            return math.inf
        *_, cos, sin = trail.rows[trail.index_at(along_m)]
        ahead, half_m = ego.transform.get_forward_vector(), self._ego_half_m
        along, across = ahead.x * cos + ahead.y * sin, ahead.y * cos - ahead.x * sin
        # CARLA's drivers go by the ego's whole outline, so its nose is enough to stop them.
        if abs(right_m) > self._half_m.y + half_m.y * abs(along) + half_m.x * abs(across):
            return math.inf
        its_mps = max(ego.speed_mps * along, 0.0)
        return self._safe_mps(along_m - self.along_m - self._ego_half_m.x, its_mps)

    def _touches_ego(self, pose: Pose, apart_m: float) -> bool:
        """By their outlines, since a collision sensor's events come at no fixed tick."""
        own_m, its_m = self._half_m, self._ego_half_m
        if apart_m > own_m.x + its_m.x + 1.0:
            return False
        at = self._stage.ego.transform
        ego = Pose(at.location.x, at.location.y, math.radians(at.rotation.yaw))
        outline = Polygon(box_corners_m(pose, own_m.x, own_m.y))
        return bool(
            outline.distance(Polygon(box_corners_m(ego, its_m.x, its_m.y))) < TOUCHES_WITHIN_M
        )

    def _crash(self) -> None:
        """Or it would push the ego along the road."""
        self.actor.disable_constant_velocity()
        self.actor.apply_control(carla.VehicleControl(brake=1.0))
        self.has_crashed, self.speed_mps, self._held_mps = True, 0.0, None
        self.conduct = self.conduct if self.conduct.heeds else LIKE_TRAFFIC
        self._idle_until_s = self._stage.ego.time_s + STANDS_AFTER_CRASH_S
