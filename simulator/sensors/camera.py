"""The RGB camera."""

import math
import struct

import numpy as np

from simulator.sensors.base import Moment, Sensor
from simulator.sensors.rasteriser import rasterise
from simulator.sensors.shading import lighting_for, shade

LARGEST_SIDE_PX = 4096


class RgbCamera(Sensor):
    stream_type = 13

    def configure(self) -> None:
        self._width = int(self.number("image_size_x", 1, LARGEST_SIDE_PX))
        self._height = int(self.number("image_size_y", 1, LARGEST_SIDE_PX))
        self._fov_deg = self.number("fov", 1, 179)
        self._focal_px = self._width / 2 / math.tan(math.radians(self._fov_deg) / 2)

    def measure(self, moment: Moment) -> list[bytes]:
        mesh, world_from_camera = moment.scene.around(moment.pose), moment.pose.matrix()
        camera_from_world = np.linalg.inv(world_from_camera)
        seen, inverse_depth = rasterise(
            mesh.triangles_m, camera_from_world, self._width, self._height, self._focal_px
        )
        lighting = lighting_for(moment.world.weather)
        image = shade(
            seen,
            inverse_depth,
            mesh.triangles_m,
            mesh.paint,
            world_from_camera,
            self._focal_px,
            lighting,
        )
        return [struct.pack("<IIf", self._width, self._height, self._fov_deg) + image.tobytes()]
