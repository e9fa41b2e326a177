"""`Observation` to network inputs. Training and driving both use these functions."""

import math

import cv2
import numpy as np

from planner.frames import Pose
from planner.localisation import Motion
from policy.config import PolicyConfig, SceneConfig
from policy.observation import decode_jpeg

VOXEL_FEATURES, VOXEL_SCALE = 8, 127
MOTION_SCALES = np.array([5.0, 3.0, 0.5, 1.0])
STANDSTILL_MEMORY_M = 4.0
MOTION_FEATURES = 5
MOTION_DERIVATIVES = [1, 3]


def pictures(jpegs: tuple[bytes, ...], config: PolicyConfig) -> np.ndarray:
    """(cameras, height, width, 3) uint8 BGR."""
    decoded = map(decode_jpeg, jpegs)
    if config.shrink > 1:
        size_px = config.picture_px[::-1]
        return np.stack([cv2.resize(p, size_px, interpolation=cv2.INTER_AREA) for p in decoded])
    return np.stack(list(decoded))


def voxel_shape(scene: SceneConfig) -> tuple[int, int, int]:
    return (*scene.extent.shape(scene.lidar.voxel_m), scene.lidar.bands)


def occupied_voxels(points_m: np.ndarray, scene: SceneConfig) -> tuple[np.ndarray, np.ndarray]:
    """The flat index of each voxel that has a return, and its int8 features.

    They are the mean and the spread of x, y and z within the voxel, a one, and the log count.
    """
    edges_m, shape = scene.lidar.band_edges_m, voxel_shape(scene)
    # Points are whole centimetres; the small shift keeps those on a voxel's edge off it.
    x_m, y_m, z_m = points_m.T + 1e-4
    places = [
        (x_m + scene.extent.behind_m) / scene.lidar.voxel_m,
        (y_m + scene.extent.side_m) / scene.lidar.voxel_m,
        np.interp(z_m, edges_m, np.arange(len(edges_m)), left=-1),
    ]
    inside = np.all([(p >= 0) & (p < size) for p, size in zip(places, shape, strict=True)], axis=0)
    kept = np.stack([place[inside] for place in places])
    cells = kept.astype(np.int32)
    flat = (cells[0] * shape[1] + cells[1]) * shape[2] + cells[2]
    counts = np.bincount(flat)
    indices = np.flatnonzero(counts)
    owners, counts = (np.cumsum(counts > 0) - 1)[flat], counts[indices]
    within = 2 * (kept - cells) - 1
    means, squares = (
        np.stack([np.bincount(owners, axis) for axis in values]) / counts
        for values in (within, within**2)
    )
    spreads = np.sqrt(np.maximum(squares - means**2, 0))
    features = np.vstack([means, spreads, counts > 0, np.minimum(np.log(counts) / 4, 1)]).T
    return indices.astype(np.int32), np.asarray(
        (features * VOXEL_SCALE).round(), np.int8, order="C"
    )


def voxel_grid(indices: np.ndarray, features: np.ndarray, scene: SceneConfig) -> np.ndarray:
    """(rows, columns, bands, VOXEL_FEATURES) int8, and zero where there is no return."""
    grid = np.zeros((*voxel_shape(scene), VOXEL_FEATURES), np.int8)
    grid.reshape(-1).view(np.int64)[indices] = features.reshape(-1).view(np.int64)
    return grid


def motion_features(motion: Motion) -> np.ndarray:
    scaled = np.clip(np.array(motion[:4]) / MOTION_SCALES, -4.0, 4.0)
    just_stood = math.exp(-motion.since_standstill_m / STANDSTILL_MEMORY_M)
    return np.append(scaled, just_stood).astype(np.float32)


def history_features(previous: Pose | None, current: Pose) -> np.ndarray:
    """The current ego frame as the previous one sees it, then 1 if there is a previous frame."""
    values = (0.0, 0.0, 0.0, 0.0) if previous is None else (*current.seen_from(previous), 1.0)
    return np.array(values, np.float32)
