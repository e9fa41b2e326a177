"""All that a policy may know: what the SENSORS track allows, and nothing privileged."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from pilot_core.frames import Pose
from planner.localisation import Motion
from policy.rig import Rig

LIDAR_RESOLUTION_M = 0.01
THREADS_FROM_PX = 100_000  # a smaller picture is coded in the time that a thread takes to wake


@dataclass(frozen=True)
class Observation:
    """Pictures and points are already as lossy as a dataset stores them."""

    time_s: float
    jpegs: tuple[bytes, ...]  # in the order of the rig's cameras
    lidar_m: np.ndarray  # (N, 3), ego frame: a whole turn, without returns from the car itself
    pose: Pose  # the filter's estimate
    motion: Motion
    target_points_m: np.ndarray  # (2, 2), ego frame


def camera_map(rig: Rig) -> Callable[..., Iterator[Any]]:
    """A `map` for work on each camera's picture. Large ones start at once, each on a thread."""
    if rig.cameras and rig.image_width_px * rig.image_height_px >= THREADS_FROM_PX:
        return ThreadPoolExecutor(len(rig.cameras)).map
    return map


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
