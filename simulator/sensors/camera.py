"""The cameras. They share one rasteriser, so all kinds agree pixel for pixel."""

import math
import struct
from typing import NamedTuple

import numpy as np

from simulator.scene.mesh import Mesh
from simulator.scene.textures import atlas
from simulator.sensors.base import Moment, Sensor
from simulator.sensors.lighting import daylight, lighting_for, share
from simulator.sensors.rasteriser import rasterise
from simulator.sensors.shading import draw_rain, shade
from simulator.world.tags import Tag

LARGEST_SIDE_PX = 4096
FARTHEST_M, DEPTH_STEPS = 1000.0, 2**24 - 1
LARGEST_FLOW = 2.0
OPAQUE = 0xFF000000
PUDDLE_STEPS, WINDOWS_LIT_BELOW, DROPS_PER_COLUMN = 10, 0.25, 1.5


class View(NamedTuple):
    mesh: Mesh
    seen: np.ndarray  # (height, width): each pixel's triangle, or -1 for the sky
    inverse_depth: np.ndarray

    def tags(self) -> np.ndarray:
        return np.where(self.seen < 0, Tag.SKY, self.mesh.tags[self.seen]).astype(np.uint32)

    def actor_ids(self) -> np.ndarray:
        return np.where(self.seen < 0, 0, self.mesh.actor_ids[self.seen])


class Camera(Sensor):
    def configure(self) -> None:
        super().configure()
        self._width = int(self.number("image_size_x", 1, LARGEST_SIDE_PX))
        self._height = int(self.number("image_size_y", 1, LARGEST_SIDE_PX))
        self._fov_deg = self.number("fov", 1, 179)
        self._focal_px = self._width / 2 / math.tan(math.radians(self._fov_deg) / 2)

    def measure(self, moment: Moment) -> list[bytes]:
        header = struct.pack("<IIf", self._width, self._height, self._fov_deg)
        return [b"".join([header, self._pixels(self.view(moment), moment).data])]

    def view(self, moment: Moment) -> View:
        mesh = moment.scene.around(self.tick_pose)
        camera_from_world = np.linalg.inv(self.tick_pose.matrix())
        size = self._width, self._height, self._focal_px
        return View(mesh, *rasterise(mesh.triangles_m, camera_from_world, *size))

    def rays(self) -> np.ndarray:
        """(height, width, 3) in the camera's frame, each with an x of one."""
        rows, columns = np.indices((self._height, self._width))
        right_px, up_px = columns + 0.5 - self._width / 2, self._height / 2 - 0.5 - rows
        return np.dstack([np.ones(rows.shape), right_px / self._focal_px, up_px / self._focal_px])

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        raise NotImplementedError


class RgbCamera(Camera):
    stream_type = 13

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        mesh, seen, inverse_depth = view
        weather, seed = moment.world.weather, moment.scene.texture_seed
        lighting = lighting_for(weather)
        puddles = round(PUDDLE_STEPS * share(weather.precipitation_deposits)) / PUDDLE_STEPS
        image: np.ndarray = shade(
            seen,
            inverse_depth,
            mesh.triangles_m,
            mesh.paint,
            self.tick_pose.matrix(),
            self._focal_px,
            lighting,
            atlas(seed, puddles, daylight(weather) < WINDOWS_LIT_BELOW),
        )
        if count := int(DROPS_PER_COLUMN * self._width * share(weather.precipitation)):
            drops = np.random.default_rng((seed, self.id, self.age_ticks)).random((count, 3))
            draw_rain(image, drops, 0.5 * share(weather.wind_intensity), lighting.cloud_rgb[2] + 50)
        return image


class DepthCamera(Camera):
    """Distance along the camera's axis, as 24 bits with the lowest in red."""

    stream_type = 1

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        share = 1 / np.maximum(view.inverse_depth.astype(float) * FARTHEST_M, 1.0)
        steps = np.round(share * DEPTH_STEPS).astype(np.uint32)
        return _bgra(steps & 0xFF, steps >> 8 & 0xFF, steps >> 16)


class SemanticCamera(Camera):
    stream_type = 14

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        return _bgra(view.tags(), 0, 0)


class InstanceCamera(Camera):
    stream_type = 15

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        actor_ids = view.actor_ids()
        return _bgra(view.tags(), actor_ids & 0xFF, actor_ids >> 8 & 0xFF)


class OpticalFlowCamera(Camera):
    """How far each pixel's point has moved in one tick: right and up, in half pictures."""

    stream_type = 8

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        # Homogeneous points, so that the sky is at infinity and only turns.
        rays = self.rays()
        points = np.dstack([rays, view.inverse_depth])
        points = points @ self.tick_pose.matrix().T
        actor_ids = view.actor_ids()
        for actor_id in np.unique(actor_ids).tolist():
            if actor := moment.world.actors.get(actor_id):
                undo = actor.earlier_pose.matrix() @ np.linalg.inv(actor.tick_pose.matrix())
                on_actor = actor_ids == actor_id
                points[on_actor] = points[on_actor] @ undo.T
        then = points @ np.linalg.inv(self.earlier_pose.matrix()).T
        moved_px = self._focal_px * (
            rays[..., 1:] - then[..., 1:3] / np.maximum(then[..., :1], 1e-6)
        )
        flow = moved_px / (self._width / 2, self._height / 2)
        return np.asarray(flow.clip(-LARGEST_FLOW, LARGEST_FLOW), "<f4")


def _bgra(red: np.ndarray, green: np.ndarray | int, blue: np.ndarray | int) -> np.ndarray:
    return np.asarray(OPAQUE | red << 16 | green << 8 | blue, "<u4")
