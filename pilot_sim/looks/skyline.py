"""Hills, woods or towers beyond the scenery. In Unreal's towns the bare horizon hardly shows."""

import math

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.looks.blotches import blotch
from pilot_sim.scene.textures import SIDE

SKYLINE_DISTANCE_M = 200.0  # for its haze
SKYLINE_DETAIL = 0.25  # the deviation of its brightness


@compiled(fastmath=True, error_model="numpy")
def draw_skyline(
    bgr: np.ndarray,
    seen: np.ndarray,
    world_from_camera: np.ndarray,
    focal_px: float,
    pattern: np.ndarray,
    top_tan: float,
    lit_bgr: np.ndarray,
    clear: float,
    seed: int,
) -> None:
    """Over the sky's pixels. `clear` is how much of it shows through the haze."""
    (height, width), m = seen.shape, world_from_camera
    for u in range(width):
        right = (u + 0.5 - width / 2) / focal_px
        x, y = m[0, 0] + m[0, 1] * right, m[1, 0] + m[1, 1] * right
        around = SIDE * math.atan2(y, x) / math.tau
        outline = blotch(pattern, seed, around) + 0.2 * blotch(pattern, seed + 99, 6 * around)
        top = top_tan * (0.6 + 0.25 * outline) * math.hypot(x, y)
        for v in range(height):
            rise = m[2, 0] + m[2, 1] * right + m[2, 2] * (height / 2 - 0.5 - v) / focal_px
            if seen[v, u] < 0 and rise < top:
                gain = 1 + SKYLINE_DETAIL * blotch(pattern, SIDE * 1.5 * rise, 8 * around)
                for channel in range(3):
                    bgr[v, u, channel] += clear * (gain * lit_bgr[channel] - bgr[v, u, channel])
