"""A rig on an episode's car. It renders only on the ticks that someone looks at."""

import numpy as np

from agent.sensor_path import SensorData
from data_collection.episodes.local_actors import LocalActor, LocalVehicle
from pilot_eval.builtin.sensors import SPEEDOMETER, attributes_of, mount_of
from policy.rig import MOTION_SENSORS, SensorSpec

NO_RETURNS = np.zeros((0, 4), np.float32)


class LocalSensors:
    def __init__(self, car: LocalVehicle, specs: list[SensorSpec], seed: int) -> None:
        self._car, self._world = car, car.get_world()
        self._sensors: list[tuple[SensorSpec, LocalActor]] = []
        for spec in specs:
            if spec["type"] != SPEEDOMETER:
                blueprint = self._world.get_blueprint_library().find(spec["type"])
                blueprint.texts |= attributes_of(spec, seed)
                self._sensors.append(
                    (spec, self._world.spawn_actor(blueprint, mount_of(spec), car))
                )

    def read(self, is_observed: bool, is_next_observed: bool) -> SensorData:
        """As an evaluator gives it. An observation takes the LiDAR's half turn of the last tick."""
        world, body = self._world, self._car.body
        speed_mps = float(body.pose.matrix()[:3, 0] @ body.velocity_mps)
        data: SensorData = {"speedometer": (world.frame, {"speed": speed_mps})}
        for spec, sensor in self._sensors:
            is_lidar = spec["id"] == "lidar"
            if is_observed or spec in MOTION_SENSORS or (is_lidar and is_next_observed):
                reading = world.read(sensor)
                is_radar = spec["type"] == "sensor.other.radar"  # whose columns they reverse
                data[spec["id"]] = (world.frame, reading[:, ::-1] if is_radar else reading)
            elif is_lidar:
                data[spec["id"]] = (world.frame, NO_RETURNS)
        return data
