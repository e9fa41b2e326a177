"""A logged drive, played again in this process. Another driver may take the wheel part way."""

import math
from dataclasses import replace

import carla
import numpy as np

from data_collection.episodes.grounds import Grounds
from data_collection.episodes.playback import Playback, put_as_logged
from data_collection.episodes.stepping import Equipment, SteppedCar
from pilot_core.clock import TICK_S
from pilot_core.frames import arc_lengths_m
from pilot_eval.builtin.ego import EgoState
from pilot_eval.builtin.referee import Referee
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.hosted.notes import Tick
from pilot_eval.report.witnessed import Witnessed
from pilot_eval.runs.world_log import WorldLog
from pilot_eval.scoring.results import ENDINGS, Infraction
from pilot_sim.world.actors import Actor
from pilot_sim.world.drivetrain import FIRST
from planner.control import Control

RIDES_ALONG_S = 2.0  # before it takes the wheel, so that its tracks and its history are ready
# The other criteria add up over a whole drive, or need to know what its scenarios allowed.
JUDGED_AT_ONCE = ("collisions_", "red_light", "stop_infraction", "route_dev")


def traced_from(log: WorldLog, town: carla.Map) -> TracedRoute:
    waypoints = [town.get_waypoint(carla.Location(*at_m)) for at_m in log.route_m.tolist()]
    yaws_rad = np.radians(log.route_yaws_deg)
    headings = np.column_stack([np.cos(yaws_rad), np.sin(yaws_rad), 0 * yaws_rad])
    along_m = arc_lengths_m(log.route_m)
    return TracedRoute(waypoints, log.route_options, log.route_m, headings, along_m)


class Rerun(SteppedCar):
    """The car moves as it was logged until `wheel_from_s`, and then as it is told.

    Its steps begin a little before that time, or at the log's start if it is never told.
    """

    def __init__(
        self,
        grounds: Grounds,
        witnessed: Witnessed,
        equipment: Equipment,
        wheel_from_s: float = math.inf,
    ) -> None:
        log = witnessed.log
        assert log
        self._log, self._witnessed, self._wheel_from_s = log, witnessed, wheel_from_s
        traced = traced_from(log, grounds.data.town.map)
        world = grounds.restart(traced, None)
        self._playback = Playback(log, world.inner, with_ego=False)
        car, start = world.place_ego(), log.ego.at(0)
        dense = replace(grounds.data.dense_route(traced), start=start.box_pose)
        super().__init__(car, dense, equipment, noise_seed=0)
        self._referee = Referee(car, world.get_map(), traced, list)
        self.infractions: list[tuple[float, Infraction]] = []  # since the wheel was taken
        self.touched: dict[Actor, float] = {}  # when, since then, each first touched the car
        self.has_wheel, self._first_s = False, float(log.times_s[0])
        # What the car keeps of its past, such as its target points, is built up in an empty world.
        lead_s = wheel_from_s - RIDES_ALONG_S - self._first_s if wheel_from_s < math.inf else 0.0
        self._skipped_ticks = max(round(lead_s / TICK_S), 0)
        self.ticks -= self._skipped_ticks
        self._next_tick()
        while self.ticks < 0:
            self._act(Control())
            self._next_tick()

    def logged_tick(self) -> Tick:
        return Tick(*self._witnessed.ticks[self._witnessed.tick_at(self.time_s)].tolist())

    def logged_control(self) -> Control:
        tick = self.logged_tick()
        return Control(*np.nan_to_num((tick.throttle, tick.steer, tick.brake)).tolist())

    def _start_m(self) -> float:
        line = self.reader.line
        window = line.window(self.ego.along_m - 30, self.ego.along_m + 30)
        return float(line.locate(self.pose.position_m, window)[0])

    def _act(self, control: Control) -> None:
        body, found = self.car.body, self._referee.judge(self.ego)
        if self.has_wheel:
            judged = (it for it in found if it.key.startswith(JUDGED_AT_ONCE))
            self.infractions += [(self.time_s, infraction) for infraction in judged]
        elif self.time_s > self._wheel_from_s - TICK_S / 2:
            self.has_wheel, body.drivetrain.gear = True, FIRST
            body.set_physics(True)
            body.throw(body.velocity_mps)
            body.chassis.steer = self.logged_control().steer
            body.chassis.yaw_rate_radps = math.radians(body.yaw_rate_dps)
        self.car.apply_control(carla.VehicleControl(**control._asdict()))
        is_lost = any(infraction.key in ENDINGS for _, infraction in self.infractions)
        has_arrived = self.has_wheel and self.ego.completion_percent >= 100
        self.is_over = is_lost or has_arrived or self.time_s + TICK_S / 2 > self._log.times_s[-1]

    def _move_on(self) -> EgoState:
        log, world, tick = self._log, self.world, self.ticks + 1
        time_s = self._first_s + (tick + self._skipped_ticks) * TICK_S
        world.tick()
        for contact in world.inner.contacts:
            if contact.actor is self.car.body:
                self.touched.setdefault(contact.other, time_s)
        if tick >= 0:
            self._playback.show(time_s)
            world.catch_up()
        if not self.has_wheel:
            put_as_logged(self.car.body, log.ego_at(time_s))
        return self._referee.look(time_s)
