"""Reads a traffic light's colour off its lit lamp, for labels that give only its box."""

import cv2
import numpy as np

from planner.plan import Signal

# Chroma is the spread of a pixel's red, green and blue, of 255. A far lamp has little.
LIT_FROM_CHROMA = 30
CHROMA_POWER = 3  # so that a small lamp outweighs a wall or a tree behind it

# Each lamp's hues in degrees, and the part of the box that it is in, as shares from the top.
LAMPS = {
    Signal.RED: ((-45, 20), (0.0, 0.5)),
    Signal.YELLOW: ((40, 75), (0.33, 0.67)),
    Signal.GREEN: ((90, 180), (0.5, 1.0)),
}
RED_RIM_WEIGHT = 2.0  # Unreal blooms a red lamp's middle to yellow, so that only its rim is red


def lamp_colour(box_rgb: np.ndarray) -> Signal | None:
    """None if no lamp shows, as from behind."""
    if not box_rgb.size:
        return None
    hues_deg = (2 * cv2.cvtColor(box_rgb, cv2.COLOR_RGB2HSV)[..., 0].astype(int) + 60) % 360 - 60
    chroma = np.ptp(box_rgb, axis=2).astype(float)
    glow = np.where(chroma >= LIT_FROM_CHROMA, chroma**CHROMA_POWER, 0.0)
    down = (np.arange(len(box_rgb))[:, None] + 0.5) / len(box_rgb)
    glows = {
        colour: glow[(low <= hues_deg) & (hues_deg < high) & (top < down) & (down < bottom)].sum()
        for colour, ((low, high), (top, bottom)) in LAMPS.items()
    }
    glows[Signal.RED] *= RED_RIM_WEIGHT
    colour = max(glows, key=glows.__getitem__)
    return colour if glows[colour] else None
