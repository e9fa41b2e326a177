"""`Observation` to network inputs. Training and driving both use these functions."""

import math

import numpy as np

from planner.bev import BevExtent
from planner.frames import Pose
from planner.localisation import Motion
from policy.config import LIDAR_CELL_M
from policy.observation import decode_jpeg

LIDAR_BAND_EDGES_M = np.array([-0.5, 0.075, 0.305, 1.205, 3.005])  # road, kerb, low, high
LIDAR_BANDS = len(LIDAR_BAND_EDGES_M) - 1
MOTION_SCALES = np.array([5.0, 3.0, 0.5, 1.0])
STANDSTILL_MEMORY_M = 4.0
MOTION_FEATURES = 5
MOTION_DERIVATIVES = [1, 3]


def pictures(jpegs: tuple[bytes, ...]) -> np.ndarray:
    """(cameras, height, width, 3) uint8."""
    return np.stack([decode_jpeg(jpeg) for jpeg in jpegs])


def lidar_grid(points_m: np.ndarray, extent: BevExtent) -> np.ndarray:
    """(rows, columns, height bands) uint8: 1 where a cell holds a return."""
    grid = np.zeros((*extent.shape(LIDAR_CELL_M), LIDAR_BANDS), np.uint8)
    # Points are whole centimetres; the small shift keeps those on a cell's edge off it.
    row, column = np.floor((points_m[:, :2] - extent.corner_m + 1e-4) / LIDAR_CELL_M).astype(int).T
    band = np.searchsorted(LIDAR_BAND_EDGES_M - 1e-4, points_m[:, 2]) - 1
    inside = np.ones(len(points_m), bool)
    for index, size in zip((row, column, band), grid.shape, strict=True):
        inside &= (index >= 0) & (index < size)
    grid[row[inside], column[inside], band[inside]] = 1
    return grid


def motion_features(motion: Motion) -> np.ndarray:
    scaled = np.clip(np.array(motion[:4]) / MOTION_SCALES, -4.0, 4.0)
    just_stood = math.exp(-motion.since_standstill_m / STANDSTILL_MEMORY_M)
    return np.append(scaled, just_stood).astype(np.float32)


def history_features(previous: Pose | None, current: Pose) -> np.ndarray:
    """The current ego frame as the previous one sees it, then 1 if there is a previous frame."""
    values = (0.0, 0.0, 0.0, 0.0) if previous is None else (*current.seen_from(previous), 1.0)
    return np.array(values, np.float32)
