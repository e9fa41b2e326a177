"""The model of a walker or a rider."""

import math
import random
from functools import lru_cache

from pilot_sim.scene.mesh import Mesh, box, join, loft, rectangle
from pilot_sim.scene.palette import any_colour

SKIN_TONES = ((235, 195, 165), (190, 140, 100), (115, 75, 50))

STRIDE_M = 1.5  # two steps: one whole swing of the limbs
GAIT_POSES = 8  # in a stride; more would walk more smoothly, but each is a mesh to build and keep


@lru_cache(maxsize=512)
def person_mesh(half_height_m: float, seed: int, gait: int) -> Mesh:
    rng, h = random.Random(seed), half_height_m
    shirt, trousers, skin = any_colour(rng), any_colour(rng), rng.choice(SKIN_TONES)
    swing_m = 0.3 * h * math.sin(2 * math.pi * gait / GAIT_POSES)
    parts = [
        box((0, 0, 0.36 * h), (0.11, 0.17, 0.36 * h), shirt),
        box((0, 0, 0.86 * h), (0.1, 0.09, 0.14 * h), skin),
    ]
    for side in (-1, 1):
        hip = rectangle(-0.08, 0.08, 0.075, 0.0) + (0, side * 0.09, 0)
        shoulder = rectangle(-0.05, 0.05, 0.04, 0.68 * h) + (0, side * 0.21, 0)
        parts.append(loft(hip, hip + (side * swing_m, 0, -h), trousers))
        parts.append(loft(shoulder, shoulder + (-side * swing_m / 2, 0, -0.7 * h), shirt))
    return join(parts)
