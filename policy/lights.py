"""Traffic lights as a network finds them in one picture."""

from typing import NamedTuple

import cv2
import numpy as np

from planner.plan import Signal

LIT_SIGNALS = (Signal.GREEN, Signal.YELLOW, Signal.RED)
FOUND_FROM = 0.5  # a probability


class SeenLight(NamedTuple):
    u_px: float  # from the picture's left edge
    v_px: float  # from its top
    colour: Signal
    probability: float


def lights_at_peaks(chances: np.ndarray, size_px: tuple[int, int]) -> list[SeenLight]:
    """From (rows, columns, LIT_SIGNALS) probabilities over a picture of this width and height."""
    best = np.ascontiguousarray(chances.max(axis=2), np.float32)
    is_peak = (best >= FOUND_FROM) & (best == cv2.dilate(best, np.ones((3, 3), np.uint8)))
    cell_px = np.divide(size_px, best.shape[::-1]).tolist()
    return [
        SeenLight(
            (column + 0.5) * cell_px[0],
            (row + 0.5) * cell_px[1],
            LIT_SIGNALS[chances[row, column].argmax()],
            float(best[row, column]),
        )
        for row, column in np.argwhere(is_peak).tolist()
    ]
