"""Drives a script under an official evaluator, with the built-in criteria watching too."""

import json
import sys
from pathlib import Path

import carla
import numpy as np
from leaderboard.autoagents.autonomous_agent import AutonomousAgent
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

from pilot_core.frames import arc_lengths_m
from pilot_eval.builtin.ego import ground_speed_mps
from pilot_eval.builtin.lane_graph import xyz
from pilot_eval.builtin.referee import Referee
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.scoring import results


def get_entry_point():
    return "Shadowed"


def flag(name):
    return Path(
        next(given for given in sys.argv if given.startswith(f"--{name}=")).partition("=")[2]
    )


class Shadowed(AutonomousAgent):
    def setup(self, config):
        self._script, self._referee, self._found = json.loads(config), None, []

    def set_global_plan(self, gps_plan, plan):
        """Both judge by the evaluator's route, which may end 2 m before the built-in one."""
        points_m = np.array([xyz(pose.location) for pose, _ in plan])
        headings = np.array([xyz(pose.get_forward_vector()) for pose, _ in plan])
        self._route = TracedRoute([], [], points_m, headings, arc_lengths_m(points_m))

    def sensors(self):
        return [{"type": "sensor.speedometer", "id": "speed"}]

    def run_step(self, data, time_s):
        world = CarlaDataProvider.get_world()
        if not self._referee:
            ego, town = CarlaDataProvider.get_hero_actor(), CarlaDataProvider.get_map()
            self._referee = Referee(ego, town, self._route, self._traffic_mps)
            if blueprint := self._script.get("obstacle"):
                place = carla.Location(ego.get_transform().transform(carla.Location(x=9.0, z=1.0)))
                obstacle = world.get_blueprint_library().find(blueprint)
                world.spawn_actor(obstacle, carla.Transform(place, ego.get_transform().rotation))
        self._ego = self._referee.look(time_s)
        if not any(found.key in results.ENDINGS for found in self._found):  # as the runner stops
            self._found += self._referee.judge(self._ego)
        speed_mps, steer = next(step[1:] for step in self._script["steps"] if time_s < step[0])
        is_slow = data["speed"][1]["speed"] < speed_mps
        return carla.VehicleControl(0.5 * is_slow, steer, float(not speed_mps))

    def destroy(self):
        found = self._found + self._referee.finish(self._ego)
        record = results.route_record("", self._ego.completion_percent, found)
        flag("routes").with_name("shadow.json").write_text(json.dumps(record))

    def _traffic_mps(self):
        cars = CarlaDataProvider.get_all_actors().filter("vehicle*")
        return [
            ground_speed_mps(car) for car in cars if car.attributes["role_name"] == "background"
        ]
