"""All that a policy may know: what the SENSORS track allows, and nothing privileged."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from pilot_core.frames import Pose
from planner.localisation import Motion
from policy.rig import Rig

LIDAR_RESOLUTION_M = 0.01  # that of the files in a dataset
RADAR_COLUMNS = 5
THREADS_FROM_PX = 100_000  # a smaller picture is coded in the time that a thread takes to wake


@dataclass(frozen=True)
class Observation:
    """What the sensors and the route give at one moment.

    The ego frame has x forward, y to the right and z up, from the ground under the car's centre.
    Pictures and points are already as lossy as a dataset stores them, so training sees what
    driving does.
    """

    time_s: float
    jpegs: tuple[bytes, ...]  # in the order of the rig's cameras
    lidar_m: np.ndarray  # (N, 3), ego frame: a whole turn, without returns from the car itself
    pose: Pose  # the filter's estimate
    motion: Motion
    target_points_m: np.ndarray  # (2, 2), ego frame
    # (N, 5): x, y and z in the ego frame, the m/s at which it recedes, and its radar's number.
    radar: np.ndarray = field(default_factory=lambda: np.zeros((0, RADAR_COLUMNS), np.float32))
    previous: "Observation | None" = None  # for a model with a `history_s`, once there is one

    @cached_property
    def pictures(self) -> tuple[np.ndarray, ...]:
        """(height, width, 3) uint8 RGB, in the order of the rig's cameras."""
        return tuple(cv2.cvtColor(decode_jpeg(jpeg), cv2.COLOR_BGR2RGB) for jpeg in self.jpegs)


def camera_map(rig: Rig) -> Callable[..., Iterator[Any]]:
    """A `map` for work on each camera's picture. Large ones start at once, each on a thread."""
    if any(math.prod(rig.size_px(camera)) >= THREADS_FROM_PX for camera in rig.cameras):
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
