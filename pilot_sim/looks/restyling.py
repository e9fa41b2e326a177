"""Gives a shaded picture the rest of its look."""

from typing import NamedTuple

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.looks.blotches import blotch_pattern, mottle
from pilot_sim.looks.glow import draw_glow
from pilot_sim.looks.lens import developed
from pilot_sim.looks.look import GROUND_TAGS, Look
from pilot_sim.looks.night import light_the_night
from pilot_sim.looks.shadows import cast_shadows
from pilot_sim.looks.skyline import SKYLINE_DISTANCE_M, draw_skyline
from pilot_sim.looks.water import reflect
from pilot_sim.scene.mesh import Mesh
from pilot_sim.sensors.lighting import Lighting, daylight, share
from pilot_sim.sensors.shading import GLOWING, clear_share
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.tags import Tag
from pilot_sim.world.world import World

LAMPS_LIT_BELOW_DAYLIGHT = 0.4
HOLDS_WATER = np.array([tag in GROUND_TAGS and tag != Tag.TERRAIN for tag in Tag])


class Shot(NamedTuple):
    """One camera's view at one tick."""

    mesh: Mesh
    seen: np.ndarray
    inverse_depth: np.ndarray
    tags: np.ndarray
    focal_px: float
    camera: Pose3d
    car: Pose3d


def restyled(
    image: np.ndarray,
    shot: Shot,
    world: World,
    look: Look,
    light: Lighting,
    rng: np.random.Generator,
) -> np.ndarray:
    """BGRA words to (height, width, 4) bytes. Nothing moves, so every label still holds."""
    mesh, seen, inverse_depth, tags, focal_px, camera, car = shot
    weather, pattern, world_from_camera = world.weather, blotch_pattern(), camera.matrix()
    places_m, gains = (
        _places_m(inverse_depth, world_from_camera, focal_px),
        np.ones_like(inverse_depth),
    )
    mottle(gains, places_m, inverse_depth, look.mottling[tags], pattern, look.blotch_m, focal_px)
    cast_shadows(gains, places_m, seen, mesh, camera, light)
    if darkness := max(1 - daylight(weather) / LAMPS_LIT_BELOW_DAYLIGHT, 0.0):
        light_the_night(gains, places_m, seen, (camera, car), world.scenery, look, darkness)
    bgr = _relit(image, gains, seen, inverse_depth, mesh.paint, light)

    lit = (light.ambient + 0.5 * light.direct_rgb) * look.unlit_gain(darkness)
    skyline = (
        look.skyline_tan,
        (look.skyline_rgb * lit)[::-1].copy(),
        _clear(SKYLINE_DISTANCE_M, light),
    )
    draw_skyline(bgr, seen, world_from_camera, focal_px, pattern, *skyline, look.seed % 2**16)
    draw_glow(bgr, seen, mesh.paint, look.glow_gain, look.glow_spread)
    if wetness := share(max(weather.wetness, weather.precipitation_deposits)):
        reflect(bgr, HOLDS_WATER[tags], places_m, pattern, wetness, look.shine)
    return developed(bgr, look.lens, rng)


@compiled(fastmath=True, error_model="numpy")
def _places_m(
    inverse_depth: np.ndarray, world_from_camera: np.ndarray, focal_px: float
) -> np.ndarray:
    """Each pixel's, in the world. The sky's are far off."""
    (height, width), m = inverse_depth.shape, world_from_camera
    places_m = np.empty((height, width, 3), np.float32)
    for v in range(height):
        up = (height / 2 - 0.5 - v) / focal_px
        for u in range(width):
            right, depth_m = (u + 0.5 - width / 2) / focal_px, 1 / max(inverse_depth[v, u], 1e-4)
            for axis in range(3):
                ray = m[axis, 0] + m[axis, 1] * right + m[axis, 2] * up
                places_m[v, u, axis] = m[axis, 3] + depth_m * ray
    return places_m


@compiled(fastmath=True, error_model="numpy")
def _clear(depth_m: float, light: Lighting) -> float:
    return clear_share(light.haze_per_m * max(depth_m - light.haze_from_m, 0.0))


@compiled(fastmath=True, error_model="numpy")
def _relit(
    image: np.ndarray,
    gains: np.ndarray,
    seen: np.ndarray,
    inverse_depth: np.ndarray,
    paint: np.ndarray,
    light: Lighting,
) -> np.ndarray:
    """A gain acts on a surface's own light, and neither on the haze before it nor on a lamp."""
    bgr = np.empty((*image.shape, 3), np.float32)
    for v in range(image.shape[0]):
        for u in range(image.shape[1]):
            gain, hazy = gains[v, u], 0.0
            index = seen[v, u]
            if index >= 0:
                gain = 1.0 if paint[index, 3] == GLOWING else gain
                hazy = 1 - _clear(1 / inverse_depth[v, u], light)
            for channel in range(3):
                haze = hazy * light.horizon_rgb[2 - channel]
                own = (image[v, u] >> 8 * channel & 255) - haze
                bgr[v, u, channel] = max(haze + gain * own, 0.0)
    return bgr
