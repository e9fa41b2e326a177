"""Noise that stays with a place in the world: wear, stains, puddles and leaves."""

from functools import cache

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.scene.textures import SIDE, noise_pattern

FADES_FROM_PER_PX = 1.5  # blotches; any that are finer would shimmer


@cache
def blotch_pattern() -> np.ndarray:
    return noise_pattern(np.random.default_rng(0), 1.15).astype(np.float32)


@compiled(fastmath=True, inline="always")
def blotch(pattern: np.ndarray, a: float, b: float) -> float:
    """Its deviation is one."""
    return float(pattern[int(np.floor(a)) & (SIDE - 1), int(np.floor(b)) & (SIDE - 1)])


@compiled(fastmath=True)
def mottle(
    gains: np.ndarray,
    places_m: np.ndarray,
    inverse_depth: np.ndarray,
    amounts: np.ndarray,
    pattern: np.ndarray,
    blotch_m: float,
    focal_px: float,
) -> None:
    """Multiplies each pixel's gain by blotches of two sizes, as deep as its amount."""
    per_m = 1 / blotch_m
    for v in range(gains.shape[0]):
        for u in range(gains.shape[1]):
            if amounts[v, u] > 0:
                x, y, z = places_m[v, u, 0], places_m[v, u, 1], places_m[v, u, 2]
                # Height goes into both, so that no wall is streaked.
                a, b = per_m * (x + 0.8 * z), per_m * (y - 0.7 * z)
                sharp = min(FADES_FROM_PER_PX * blotch_m * focal_px * inverse_depth[v, u], 1.0)
                both = sharp * blotch(pattern, a, b) + blotch(pattern, 0.23 * b, 0.23 * a)
                gains[v, u] *= max(1 + 0.7 * amounts[v, u] * both, 0.1)
