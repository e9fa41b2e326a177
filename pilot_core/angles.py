"""Angles, for compiled code, which cannot call `frames.wrap_angle`."""

import math

from pilot_core.compiling import compiled


@compiled(inline="always")
def wrapped_rad(angle_rad: float) -> float:
    return (angle_rad + math.pi) % (2 * math.pi) - math.pi
