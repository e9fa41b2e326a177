"""An agent's sensors, checked, mounted and read as the leaderboard does it."""

import math
from collections import Counter
from queue import Queue
from typing import Any

import carla
import numpy as np

Spec = dict[str, Any]

READING_TIMEOUT_S = (
    120.0  # for one reading: a slow server is waited for, but a dead one ends the drive
)

MOUNT_RADIUS_M = 3.0  # the leaderboard's limit, from the car's origin
MAP_SENSOR = "sensor.opendrive_map"
SPEEDOMETER = "sensor.speedometer"
TRACKS = ("SENSORS", "MAP", "SENSORS_QUALIFIER", "MAP_QUALIFIER")

# The qualifier tracks allow fewer of these than ALLOWED does.
QUALIFIER_LIMITS = {"sensor.camera.rgb": 4, "sensor.lidar.ray_cast": 1, "sensor.other.radar": 2}
# For each type: how many the MAP track allows, and its name in a results file.
ALLOWED = {
    "sensor.camera.rgb": (8, "carla_camera"),
    "sensor.lidar.ray_cast": (2, "carla_lidar"),
    "sensor.other.radar": (4, "carla_radar"),
    "sensor.other.gnss": (1, "carla_gnss"),
    "sensor.other.imu": (1, "carla_imu"),
    SPEEDOMETER: (1, "carla_speedometer"),
    MAP_SENSOR: (1, "carla_opendrive_map"),
}

# The leaderboard sets these, whatever the agent asks for.
FIXED_ATTRIBUTES: dict[str, dict[str, float]] = {
    "sensor.lidar.ray_cast": {
        "range": 85,
        "rotation_frequency": 10,
        "channels": 64,
        "upper_fov": 10,
        "lower_fov": -30,
        "points_per_second": 600000,
        "atmosphere_attenuation_rate": 0.004,
        "dropoff_general_rate": 0.45,
        "dropoff_intensity_limit": 0.8,
        "dropoff_zero_intensity": 0.4,
    },
    "sensor.other.radar": {"points_per_second": 1500, "range": 100},
    "sensor.other.gnss": {f"noise_{axis}_stddev": 5e-6 for axis in ("lat", "lon", "alt")},
    "sensor.other.imu": {
        **{f"noise_{part}_stddev_{axis}": 0.001 for part in ("accel", "gyro") for axis in "xyz"},
        "noise_accel_stddev_z": 0.015,
    },
}
# What the agent may choose: each blueprint attribute, and its key in the sensor's spec.
CHOSEN_ATTRIBUTES = {
    "sensor.camera.rgb": {"image_size_x": "width", "image_size_y": "height", "fov": "fov"},
    "sensor.other.radar": {"horizontal_fov": "horizontal_fov", "vertical_fov": "vertical_fov"},
}


class InvalidSensorsError(Exception):
    pass


def validate(
    specs: list[Spec], track: str = "SENSORS", radius_m: float = MOUNT_RADIUS_M
) -> list[str]:
    """Apply the track's rules, and return the sensors' names for the results file."""
    if track not in TRACKS:
        raise InvalidSensorsError(f"the leaderboard has no track {track}")
    limits = {kind: limit for kind, (limit, _) in ALLOWED.items()}
    limits |= QUALIFIER_LIMITS if track.endswith("_QUALIFIER") else {}
    limits |= {MAP_SENSOR: 0} if track == "SENSORS" else {}  # the leaderboard's qualifier has it
    for sensor_id, count in Counter(spec["id"] for spec in specs).items():
        if count > 1:
            raise InvalidSensorsError(f"more than one sensor has the id {sensor_id}")
    for kind, count in Counter(spec["type"] for spec in specs).items():
        if count > (limit := limits.get(kind, 0)):
            raise InvalidSensorsError(f"the {track} track allows {limit} of {kind}, not {count}")
    for spec in specs:
        if math.hypot(*(spec.get(axis, 0.0) for axis in "xyz")) > radius_m:
            raise InvalidSensorsError(f"{spec['id']} is over {radius_m} m from the car's origin")
    return [ALLOWED[spec["type"]][1] for spec in specs]


def attributes_of(spec: Spec, seed: int) -> dict[str, str]:
    """For its blueprint, which may have no noise to seed."""
    kind = spec["type"]
    chosen = {name: spec[key] for name, key in CHOSEN_ATTRIBUTES.get(kind, {}).items()}
    values = FIXED_ATTRIBUTES.get(kind, {}) | chosen | {"noise_seed": seed}
    return {name: str(value) for name, value in values.items()}


def mount_of(spec: Spec) -> carla.Transform:
    rotation = carla.Rotation(*(spec.get(angle, 0.0) for angle in ("pitch", "yaw", "roll")))
    return carla.Transform(carla.Location(spec["x"], spec["y"], spec["z"]), rotation)


class MountedSensors:
    def __init__(
        self, world: carla.World, ego: carla.Vehicle, specs: list[Spec], seed: int
    ) -> None:
        self._ego = ego
        self._speedometers = [spec["id"] for spec in specs if spec["type"] == SPEEDOMETER]
        self._map_spec = next((spec for spec in specs if spec["type"] == MAP_SENSOR), None)
        self._opendrive = world.get_map().to_opendrive() if self._map_spec else ""
        self._map_due_s = 0.0
        self._queues: dict[str, Queue[tuple[int, Any]]] = {}
        self.actors: list[carla.Sensor] = []
        for spec in specs:
            if spec["type"] not in (SPEEDOMETER, MAP_SENSOR):
                self._mount(world, spec, seed)

    def read(self, frame: int, time_s: float) -> dict[str, tuple[int, Any]]:
        """Every sensor's data for exactly this frame. The map comes only at its own frequency."""
        speed_mps = self._ego.get_velocity().dot(self._ego.get_transform().get_forward_vector())
        data: dict[str, tuple[int, Any]] = {
            i: (frame, {"speed": speed_mps}) for i in self._speedometers
        }
        if self._map_spec and time_s >= self._map_due_s:
            data[self._map_spec["id"]] = (frame, {"opendrive": self._opendrive})
            self._map_due_s = time_s + 1 / self._map_spec["reading_frequency"]
        for sensor_id, queue in self._queues.items():
            while (reading := queue.get(timeout=READING_TIMEOUT_S))[0] != frame:
                pass
            data[sensor_id] = reading
        return data

    def _mount(self, world: carla.World, spec: Spec, seed: int) -> None:
        blueprint = world.get_blueprint_library().find(spec["type"])
        for name, text in attributes_of(spec, seed).items():
            if blueprint.has_attribute(name):
                blueprint.set_attribute(name, text)
        queue = self._queues[spec["id"]] = Queue()
        self.actors.append(world.spawn_actor(blueprint, mount_of(spec), attach_to=self._ego))
        self.actors[-1].listen(lambda data: queue.put((data.frame, _as_array(data))))


def _as_array(data: carla.SensorData) -> np.ndarray:
    if isinstance(data, carla.Image):
        return np.frombuffer(data.raw_data, np.uint8).reshape(data.height, data.width, 4).copy()
    if isinstance(data, carla.GnssMeasurement):
        return np.array([data.latitude, data.longitude, data.altitude])
    if isinstance(data, carla.IMUMeasurement):
        felt, turn = data.accelerometer, data.gyroscope
        return np.array([felt.x, felt.y, felt.z, turn.x, turn.y, turn.z, data.compass])
    rows = np.frombuffer(data.raw_data, np.float32).reshape(-1, 4)
    return (rows[:, ::-1] if isinstance(data, carla.RadarMeasurement) else rows).copy()
