"""A wet road mirrors what stands on it."""

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.looks.blotches import blotch

PUDDLE_BLOTCH_M = 0.15
DAMP_SHARE = 0.35  # of a puddle's shine
RIPPLE_PX = 1.5


@compiled(fastmath=True, error_model="numpy")
def reflect(
    bgr: np.ndarray,
    is_ground: np.ndarray,
    places_m: np.ndarray,
    pattern: np.ndarray,
    wetness: float,
    shine: float,
) -> None:
    """Each column is mirrored about the row at which its ground ends, as in a level camera."""
    height, width = is_ground.shape
    for u in range(width):
        foot = -1
        for v in range(height):
            if not is_ground[v, u]:
                foot = v
            elif foot >= 0:
                a, b = places_m[v, u, 0] / PUDDLE_BLOTCH_M, places_m[v, u, 1] / PUDDLE_BLOTCH_M
                pool = min(max(2 * (blotch(pattern, a, b) + 2 * wetness - 1.6), 0.0), 1.0)
                # Water mirrors most where it is seen at a slant.
                slant = 1 - 0.9 * (v - foot) / height
                share = shine * slant * slant * max(pool, DAMP_SHARE * wetness)
                ripple = RIPPLE_PX * blotch(pattern, 7 * b, 7 * a)
                source = min(max(int(2 * foot + 1 - v + ripple), 0), foot)
                for channel in range(3):
                    bgr[v, u, channel] += share * (bgr[source, u, channel] - bgr[v, u, channel])
