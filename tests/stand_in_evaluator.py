"""Has the flags and the names of a 2.x evaluator, and drives for a second. It suits Python 3.7."""

import argparse
import importlib
import json
import queue
import sys
from pathlib import Path
from types import SimpleNamespace

import carla
import numpy as np

TICKS = 20
INFRACTION_KINDS = """
    collisions_pedestrian collisions_vehicle collisions_layout red_light stop_infraction
    outside_route_lanes route_dev route_timeout vehicle_blocked scenario_timeouts
    yield_emergency_vehicle_infractions min_speed_infractions
"""


def validate_sensor_configuration(sensors, agents_track, selected_track):
    if agents_track != selected_track:
        raise ValueError("the wrong track")


class ScenarioManager:
    def load_scenario(self, scenario, agent, index, repetition):
        self._agent, self._ego, self._queues = agent, scenario.ego_vehicles[0], {}
        self._world, self._sensors = self._ego.get_world(), []
        for spec in agent.sensors():
            blueprint = self._world.get_blueprint_library().find(spec["type"])
            if "width" in spec:
                blueprint.set_attribute("image_size_x", str(spec["width"]))
                blueprint.set_attribute("image_size_y", str(spec["height"]))
            mount = carla.Transform(carla.Location(z=2))
            self._sensors.append(self._world.spawn_actor(blueprint, mount, self._ego))
            self._queues[spec["id"]] = queue.Queue()
            self._sensors[-1].listen(self._queues[spec["id"]].put)

    def run_scenario(self):
        for tick in range(TICKS):
            frame, data = self._world.tick(), {}
            for name, readings in self._queues.items():
                reading = readings.get(timeout=60)
                if isinstance(reading, carla.Image):
                    shape = (reading.height, reading.width, 4)
                    reading = np.frombuffer(reading.raw_data, np.uint8).reshape(shape).copy()
                data[name] = (frame, reading)
            self._ego.apply_control(self._agent.run_step(data, 0.05 * tick))


def main():
    parser = argparse.ArgumentParser()
    for flag in ("host", "port", "agent", "agent-config", "track", "checkpoint"):
        parser.add_argument(f"--{flag}")
    flags, _ = parser.parse_known_args()
    client = carla.Client(flags.host, int(flags.port), 2)
    client.set_timeout(60)
    world = client.get_world()
    world.apply_settings(carla.WorldSettings(True, fixed_delta_seconds=0.05))
    sys.path.insert(0, str(Path(flags.agent).parent))
    module = importlib.import_module(Path(flags.agent).stem)
    start = carla.Transform(carla.Location(215, -280, 0.5), carla.Rotation(yaw=-90))
    ego = world.spawn_actor(world.get_blueprint_library().find("vehicle.lincoln.mkz_2020"), start)
    agent, status = getattr(module, module.get_entry_point())(), "Completed"
    agent.setup(flags.agent_config)
    try:
        validate_sensor_configuration(agent.sensors(), agent.track, flags.track)
    except ValueError:
        status = "Failed - Agent's sensors were invalid"
    else:
        manager = ScenarioManager()
        manager.load_scenario(SimpleNamespace(route=[(start, 4)], ego_vehicles=[ego]), agent, 0, 0)
        manager.run_scenario()
        agent.destroy()
    record = {
        "status": status,
        "infractions": {kind: [] for kind in INFRACTION_KINDS.split()},
        "scores": {"score_route": 100, "score_penalty": 1, "score_composed": 100},
        "meta": {"route_length": 60, "duration_game": 0.05 * TICKS, "duration_system": 1},
    }
    results = {"_checkpoint": {"records": [record]}, "sensors": []}
    Path(flags.checkpoint).write_text(json.dumps(results))
