"""The sensor sets that the server is timed with."""

from typing import NamedTuple

from pilot_eval.builtin.sensors import FIXED_ATTRIBUTES
from pilot_sim.protocol.arguments import Transform

LIDAR = "sensor.lidar.ray_cast"
CAMERA_YAWS_DEG = (0.0, -60.0, 60.0)  # with their 70 degree fields, neighbours overlap by 10


class BenchSensor(NamedTuple):
    type_id: str
    attributes: dict[str, str]
    transform: Transform


def _rig(height_px: int, width_px: int) -> list[BenchSensor]:
    picture = {"image_size_x": str(width_px), "image_size_y": str(height_px), "fov": "70"}
    spin = {name: str(value) for name, value in FIXED_ATTRIBUTES[LIDAR].items()}
    cameras = [
        BenchSensor("sensor.camera.rgb", picture, ((0, 0, 2.0), (0, yaw, 0)))
        for yaw in CAMERA_YAWS_DEG
    ]
    return [*cameras, BenchSensor(LIDAR, spin, ((0, 0, 2.3), (0, 0, 0)))]


TIMED_RIGS = {"none": [], "small": _rig(128, 256), "large": _rig(384, 768)}
