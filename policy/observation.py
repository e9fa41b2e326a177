"""All that a policy may know: what the SENSORS track allows, and nothing privileged."""

from dataclasses import dataclass

import cv2
import numpy as np

from planner.frames import Pose
from planner.localisation import Motion

LIDAR_RESOLUTION_M = 0.01


@dataclass(frozen=True)
class Observation:
    """Pictures and points are already as lossy as a dataset stores them."""

    time_s: float
    jpegs: tuple[bytes, ...]  # in the order of the rig's cameras
    lidar_m: np.ndarray  # (N, 3), ego frame: a whole turn, without returns from the car itself
    pose: Pose  # the filter's estimate
    motion: Motion
    target_points_m: np.ndarray  # (2, 2), ego frame


def encode_jpeg(bgr: np.ndarray, quality: int) -> bytes:
    # Full colour resolution, because a lamp may be only two pixels wide.
    sampling = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, quality, *sampling))[1].tobytes()


def decode_jpeg(jpeg: bytes) -> np.ndarray:
    """(height, width, 3) BGR."""
    image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
    if image is None:
        raise ValueError("not a JPEG picture")
    return image
