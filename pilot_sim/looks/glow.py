"""Lamps bloom. In Unreal a red one has a rim of red around a middle of orange or yellow."""

import math

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.sensors.shading import GLOWING

LEAST_GLOW_PX = 0.7
GLOW_REACH = 2.5  # in deviations


@compiled(fastmath=True, error_model="numpy")
def draw_glow(
    bgr: np.ndarray, seen: np.ndarray, paint: np.ndarray, gain: float, spread: float
) -> None:
    """Each glowing triangle spreads `gain` times its light, more widely if it looks large."""
    height, width = seen.shape
    sums = np.zeros((len(paint), 3), np.float32)  # of pixels, their rows and their columns
    lamps = []
    for v in range(height):
        for u in range(width):
            index = seen[v, u]
            if index >= 0 and paint[index, 3] == GLOWING:
                if not sums[index, 0]:
                    lamps.append(index)
                sums[index, 0] += 1
                sums[index, 1] += v
                sums[index, 2] += u
    for index in lamps:
        count = sums[index, 0]
        row, column = sums[index, 1] / count, sums[index, 2] / count
        deviation_px = max(spread * math.sqrt(count), LEAST_GLOW_PX)
        peak, reach = gain * count / (math.tau * deviation_px**2), GLOW_REACH * deviation_px
        for v in range(max(int(row - reach), 0), min(int(row + reach) + 2, height)):
            for u in range(max(int(column - reach), 0), min(int(column + reach) + 2, width)):
                apart_px2 = (v - row) ** 2 + (u - column) ** 2
                share = peak * math.exp(-apart_px2 / (2 * deviation_px**2))
                for channel in range(3):
                    bgr[v, u, channel] += share * paint[index, 2 - channel]
