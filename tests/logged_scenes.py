"""Stages a scene on a server, and logs it as a drive's witness would."""

import carla
import numpy as np

from pilot_core.clock import TICK_S
from pilot_core.road_options import RoadOption
from pilot_eval.hosted.world_logging import WorldLogger
from pilot_eval.report.witnessed import Witnessed
from pilot_eval.runs.world_log import Venue, read_world_log
from pilot_sim.towns import DEFAULT_TOWN

# A straight lane of our town, on which the ego heads towards -y. Its right is +x.
LANE_X_M, START_Y_M, HEADING_DEG = 215.0, -290.0, -90.0
SETTLING_TICKS = 12


class LoggedScene:
    def __init__(self, world, folder, start_y_m=START_Y_M):
        self.world, self.folder, self._start_y_m = world, folder, start_y_m
        self.ego = self.add("vehicle.lincoln.mkz_2020", role_name="hero")
        self.route = [(self.place(ahead_m), RoadOption.LANEFOLLOW) for ahead_m in range(-5, 60)]
        self.logger, self._ticks = None, []

    def place(self, ahead_m=0.0, right_m=0.0, turned_deg=0.0, up_m=0.0):
        location = carla.Location(LANE_X_M + right_m, self._start_y_m - ahead_m, up_m)
        return carla.Transform(location, carla.Rotation(yaw=HEADING_DEG + turned_deg))

    def add(self, type_id, ahead_m=0.0, right_m=0.0, turned_deg=0.0, up_m=0.2, **attributes):
        blueprint = self.world.get_blueprint_library().find(type_id)
        for name, value in attributes.items():
            blueprint.set_attribute(name, value)
        return self.world.spawn_actor(blueprint, self.place(ahead_m, right_m, turned_deg, up_m))

    def play(self, seconds, speeds_mps=None, throttle=0.0):
        """`speeds_mps` holds vehicles at a forward speed from now on."""
        if not self.logger:
            for _ in range(SETTLING_TICKS):
                self.world.tick()
            Venue(town=DEFAULT_TOWN, scenery_seed=0, maps=[]).write(self.folder)
            self.logger = WorldLogger(self.folder, self.ego, self.route)
        for vehicle, speed_mps in (speeds_mps or {}).items():
            vehicle.enable_constant_velocity(carla.Vector3D(speed_mps, 0, 0))
        for _ in range(round(seconds / TICK_S)):
            self.world.tick()
            time_s, at = TICK_S * (len(self._ticks) + 1), self.ego.get_location()
            speed_mps = self.ego.get_velocity().length()
            self._ticks.append((time_s, at.x, at.y, speed_mps, 0, 0, 0, throttle, 0, 0))
            self.logger.add_tick(time_s)

    def log(self):
        return read_world_log(self.folder)

    def witnessed(self):
        line_m = np.array([(at.location.x, at.location.y) for at, _ in self.route])
        return Witnessed(line_m, np.array(self._ticks), self.log())

    def light_ahead(self):
        """The nearest one whose trigger lies on the ego's lane, and how far ahead that is."""
        found = []
        for light in self.world.get_actors().filter("traffic.traffic_light"):
            trigger = light.get_transform().transform(light.trigger_volume.location)
            if abs(trigger.x - LANE_X_M) < 1 and trigger.y < self._start_y_m:
                found.append((self._start_y_m - trigger.y, light))
        ahead_m, light = min(found, key=lambda pair: pair[0])
        return light, ahead_m
