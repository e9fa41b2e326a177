"""Picture files that came from elsewhere."""

from pathlib import Path

import cv2
import numpy as np

from pilot_core.errors import InputError


def read_picture(path: Path) -> np.ndarray:
    """(height, width, 3) uint8 RGB."""
    bgr = cv2.imread(str(path)) if path.is_file() else None
    if bgr is None:
        raise InputError(f"{path} is missing, or is not a picture.")
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
