"""The sun's shadows, from a picture of the scene that is taken from the sun."""

import math

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.looks.look import GROUND_TAGS
from pilot_sim.scene.mesh import Mesh
from pilot_sim.sensors.lighting import Lighting
from pilot_sim.sensors.rasteriser import plane_of, rasterise
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.tags import Tag

SUN_DISTANCE_M = 1500.0  # so that its rays are all but parallel
SHADED_AHEAD_M = 28.0  # from a camera to the middle of the square that has shadows
SHADED_HALF_M = 32.0
SHADOW_MAP_PX = 256
SHADOW_FOCAL_PX = SHADOW_MAP_PX / 2 * SUN_DISTANCE_M / SHADED_HALF_M
OWN_DEPTH_M = 0.5  # what is no nearer to the sun than this is the same surface

# The ground would shade itself in stripes under a low sun.
CASTS = np.array([tag not in GROUND_TAGS for tag in Tag])


def cast_shadows(
    gains: np.ndarray,
    places_m: np.ndarray,
    seen: np.ndarray,
    mesh: Mesh,
    camera: Pose3d,
    light: Lighting,
) -> None:
    """Takes the sun's share out of the gain of each pixel that it does not reach."""
    x, y, z = light.to_sun.tolist()
    if z <= 0:
        return
    middle = camera.compose(Pose3d(SHADED_AHEAD_M))
    sun = Pose3d(*np.add(middle.values()[:3], SUN_DISTANCE_M * light.to_sun).tolist())
    sun.pitch_deg, sun.yaw_deg = -math.degrees(math.asin(z)), math.degrees(math.atan2(-y, -x))
    sun_from_world, size = np.linalg.inv(sun.matrix()), (SHADOW_MAP_PX, SHADOW_MAP_PX)
    lit, inverse_depth = rasterise(mesh.triangles_m, sun_from_world, *size, SHADOW_FOCAL_PX)
    _darken(
        gains,
        places_m,
        seen,
        mesh.triangles_m,
        mesh.tags,
        sun_from_world,
        lit,
        inverse_depth,
        light,
    )


@compiled(fastmath=True, error_model="numpy")
def _darken(
    gains: np.ndarray,
    places_m: np.ndarray,
    seen: np.ndarray,
    triangles_m: np.ndarray,
    tags: np.ndarray,
    sun_from_world: np.ndarray,
    lit: np.ndarray,
    inverse_depth: np.ndarray,
    light: Lighting,
) -> None:
    m, last, in_shade = sun_from_world, -1, 1.0
    for v in range(seen.shape[0]):
        for u in range(seen.shape[1]):
            index = seen[v, u]
            if index < 0:
                continue
            x, y, z = places_m[v, u, 0], places_m[v, u, 1], places_m[v, u, 2]
            depth_m = m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]
            per_m = SHADOW_FOCAL_PX / depth_m
            column = SHADOW_MAP_PX / 2 + per_m * (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3])
            row = SHADOW_MAP_PX / 2 - per_m * (m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3])
            if not (0 <= row < SHADOW_MAP_PX and 0 <= column < SHADOW_MAP_PX):
                continue
            caster, nearness = lit[int(row), int(column)], inverse_depth[int(row), int(column)]
            is_behind = (depth_m - OWN_DEPTH_M) * nearness > 1
            if is_behind and caster != index and CASTS[tags[caster]]:
                if index != last:
                    last = index
                    in_shade = _ambient_share(triangles_m[index], light)
                gains[v, u] *= in_shade


@compiled(fastmath=True, error_model="numpy")
def _ambient_share(triangle_m: np.ndarray, light: Lighting) -> float:
    nx, ny, nz, _ = plane_of(triangle_m)
    facing = nx * light.to_sun[0] + ny * light.to_sun[1] + nz * light.to_sun[2]
    sun = max(facing, 0.0) / (math.sqrt(nx * nx + ny * ny + nz * nz) + 1e-20)
    return float(light.ambient / (light.ambient + light.direct_rgb[1] * sun))
