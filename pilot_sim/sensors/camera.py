"""The cameras. They share one rasteriser, so all kinds agree pixel for pixel."""

import math
import struct
from typing import NamedTuple

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.looks.look import repainted
from pilot_sim.scene.mesh import Mesh
from pilot_sim.sensors.base import Moment, Sensor
from pilot_sim.sensors.lighting import daylight, lighting_for, share
from pilot_sim.sensors.rasteriser import rasterise
from pilot_sim.sensors.shading import draw_rain, shade
from pilot_sim.world.sensor_catalogue import LARGEST_SIDE_PX
from pilot_sim.world.tags import Tag

# CARLA's encoding of depth.
FAR_PLANE_M = 1000.0  # the sky, and all that is farther, reads as this
DEPTH_STEPS = 2**24 - 1

LARGEST_FLOW = 2.0  # a whole picture; a point that was behind the camera would have no bound
OPAQUE = 0xFF000000  # the alpha of a BGRA word

PUDDLE_STEPS = 10  # each step needs new asphalt, too slow to make whenever the weather changes
WINDOWS_LIT_BELOW_DAYLIGHT = 0.25  # the sun is then about 2 degrees below the horizon
DROPS_PER_COLUMN = 1.5  # in the heaviest rain; by column, so that any width looks as wet


class View(NamedTuple):
    mesh: Mesh
    seen: np.ndarray  # (height, width): each pixel's triangle, or -1 for the sky
    inverse_depth: np.ndarray

    def tags(self) -> np.ndarray:
        return np.where(self.seen < 0, Tag.SKY, self.mesh.tags[self.seen]).astype(np.uint32)

    def actor_ids(self) -> np.ndarray:
        return np.where(self.seen < 0, 0, self.mesh.actor_ids[self.seen])


class CameraSensor(Sensor):
    def configure(self) -> None:
        super().configure()
        self._width = int(self.number("image_size_x", 1, LARGEST_SIDE_PX))
        self._height = int(self.number("image_size_y", 1, LARGEST_SIDE_PX))
        self._fov_deg = self.number("fov", 1, 179)
        self._focal_px = self._width / 2 / math.tan(math.radians(self._fov_deg) / 2)

    def measure(self, moment: Moment) -> list[bytes]:
        header = struct.pack("<IIf", self._width, self._height, self._fov_deg)
        return [b"".join([header, self.read(moment).data])]

    def read(self, moment: Moment) -> np.ndarray:
        """(height, width, 4) bytes of BGRA. Optical flow has two floats in their place."""
        pixels = self._pixels(self.view(moment), moment)
        return pixels if pixels.ndim == 3 else pixels[..., None].view(np.uint8)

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


class RgbCamera(CameraSensor):
    stream_type = 13

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        mesh, seen, inverse_depth = view
        weather, seed = moment.world.weather, moment.scene.texture_seed
        lighting, paint, look = lighting_for(weather), mesh.paint, moment.look
        if look:
            lighting, paint = look.lighting(lighting), repainted(paint, mesh.tags, look.coats)
        puddles = round(PUDDLE_STEPS * share(weather.precipitation_deposits)) / PUDDLE_STEPS
        image: np.ndarray = shade(
            seen,
            inverse_depth,
            mesh.triangles_m,
            paint,
            self.tick_pose.matrix(),
            self._focal_px,
            lighting,
            moment.scene.textures.atlas(puddles, daylight(weather) < WINDOWS_LIT_BELOW_DAYLIGHT),
        )
        if count := int(DROPS_PER_COLUMN * self._width * share(weather.precipitation)):
            drops = np.random.default_rng((seed, self.id, self.age_ticks)).random((count, 3))
            draw_rain(image, drops, 0.5 * share(weather.wind_intensity), lighting.cloud_rgb[2] + 50)
        if not look:
            return image
        # Here, since the server has no looks, and starts sooner without OpenCV.
        from pilot_sim.looks.restyling import Shot, restyled

        car = (self.parent or self).tick_pose
        shot = Shot(*view, view.tags(), self._focal_px, self.tick_pose, car)
        grain = np.random.default_rng((look.seed, self.id, self.age_ticks))
        return restyled(image, shot, moment.world, look, lighting, grain)


class DepthCamera(CameraSensor):
    """Distance along the camera's axis, as 24 bits with the lowest in red."""

    stream_type = 1

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        share = 1 / np.maximum(view.inverse_depth.astype(float) * FAR_PLANE_M, 1.0)
        steps = np.round(share * DEPTH_STEPS).astype(np.uint32)
        return _bgra(steps & 0xFF, steps >> 8 & 0xFF, steps >> 16)


class SemanticCamera(CameraSensor):
    stream_type = 14

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        return _bgra(view.tags(), 0, 0)


class InstanceCamera(CameraSensor):
    stream_type = 15

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        actor_ids = view.actor_ids()
        return _bgra(view.tags(), actor_ids & 0xFF, actor_ids >> 8 & 0xFF)


class OpticalFlowCamera(CameraSensor):
    """How far each pixel's point has moved in one tick: right and up, in half pictures."""

    stream_type = 8
    sees_motion = True

    def _pixels(self, view: View, moment: Moment) -> np.ndarray:
        actors, then_from_world = (
            moment.world.loose_actors,
            np.linalg.inv(self.earlier_pose.matrix()),
        )
        ids, owners = np.unique(np.append(view.mesh.actor_ids, 0), return_inverse=True)
        undoings = [
            actor.earlier_pose.matrix() @ np.linalg.inv(actor.tick_pose.matrix())
            if actor
            else np.eye(4)
            for actor in map(actors.get, ids.tolist())
        ]
        then_from_now = then_from_world @ np.array(undoings) @ self.tick_pose.matrix()
        return np.asarray(
            _flow(view.seen, view.inverse_depth, owners, then_from_now, self._focal_px)
        )


@compiled(fastmath=True, error_model="numpy")
def _flow(
    seen: np.ndarray,
    inverse_depth: np.ndarray,
    owners: np.ndarray,
    then_from_now: np.ndarray,
    focal_px: float,
) -> np.ndarray:
    """`owners` has each triangle's matrix, and last the sky's."""
    height, width = seen.shape
    flow = np.empty((height, width, 2), np.float32)
    for v in range(height):
        for u in range(width):
            # A homogeneous point, so that the sky is at infinity and only turns.
            y, z = (u + 0.5 - width / 2) / focal_px, (height / 2 - 0.5 - v) / focal_px
            m, w = then_from_now[owners[seen[v, u]]], inverse_depth[v, u]
            ahead = max(m[0, 0] + m[0, 1] * y + m[0, 2] * z + m[0, 3] * w, 1e-6)
            for axis, (now, half_px) in enumerate(((y, width / 2), (z, height / 2)), 1):
                then = (m[axis, 0] + m[axis, 1] * y + m[axis, 2] * z + m[axis, 3] * w) / ahead
                moved = focal_px * (now - then) / half_px
                flow[v, u, axis - 1] = min(max(moved, -LARGEST_FLOW), LARGEST_FLOW)
    return flow


def _bgra(red: np.ndarray, green: np.ndarray | int, blue: np.ndarray | int) -> np.ndarray:
    return np.asarray(OPAQUE | red << 16 | green << 8 | blue, "<u4")
