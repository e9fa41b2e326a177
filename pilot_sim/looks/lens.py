"""What a camera does to the light that reaches it."""

from functools import lru_cache

import cv2
import numpy as np

from pilot_sim.looks.look import Lens

MID_GREY = 115.0
DARKEST_MEAN = 12.0  # the exposure opens no further for a darker picture
GREY_SHARES_BGR = np.array([0.11, 0.59, 0.3])


def developed(bgr: np.ndarray, lens: Lens, rng: np.random.Generator) -> np.ndarray:
    """(height, width, 3) floats, of any brightness, to (height, width, 4) bytes of BGRA."""
    height, width, _ = bgr.shape
    mean = max(float(GREY_SHARES_BGR @ cv2.mean(bgr)[:3]), DARKEST_MEAN)
    gains = np.multiply(lens.gains_bgr, (MID_GREY / mean) ** lens.adaptation)
    off_centre, grain = _patterns(height, width)
    shift = int(rng.integers(height))
    exposed = cv2.transform(cv2.GaussianBlur(bgr, (3, 3), lens.blur_px), np.diag(gains))
    exposed *= 1 - lens.vignette * off_centre
    exposed = cv2.scaleAdd(grain[shift : shift + height], lens.noise, exposed)
    levels = (255 * np.linspace(0, 1, 256) ** lens.gamma).round().astype(np.uint8)
    # It takes absolute values, which only folds the noise on black.
    clipped = cv2.LUT(cv2.convertScaleAbs(exposed), levels)
    # Colours fade only after they are clipped, or a bright lamp would turn white.
    fading = lens.saturation * np.eye(3) + (1 - lens.saturation) * GREY_SHARES_BGR
    return cv2.cvtColor(cv2.transform(clipped, fading), cv2.COLOR_BGR2BGRA)


@lru_cache(maxsize=8)
def _patterns(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The square of the way to a corner, and twice a picture's noise, to take a part of."""
    down, right = np.linspace(-1, 1, height)[:, None], np.linspace(-1, 1, width)
    off_centre = np.dstack([(down**2 + right**2) / 2] * 3).astype(np.float32)
    return off_centre, np.random.default_rng(0).standard_normal((2 * height, width, 3), np.float32)
