"""`Observation` to network inputs. Training and driving both use these functions."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from pilot_core.compiling import compiled
from pilot_core.frames import Pose
from planner.localisation import Motion
from policy.config import PolicyConfig, SceneConfig
from policy.observation import decode_jpeg
from policy.rig import Camera

VOXEL_FEATURES = 8
VOXEL_SCALE = 127  # features lie within ±1, and are stored as int8
NO_VOXELS = np.zeros((0, 2), np.int64)
MOTION_SCALES = np.array([5.0, 3.0, 0.5, 1.0])  # typical sizes of the first four of `Motion`
STANDSTILL_MEMORY_M = 4.0  # about the way from a stop to its line
MOTION_FEATURES = 5
MOTION_DERIVATIVES = [1, 3]  # the two accelerations


def picture(jpeg: bytes, camera: Camera, config: PolicyConfig) -> np.ndarray:
    """(height, width, 3) uint8 BGR, of one size for every camera."""
    decoded = decode_jpeg(jpeg)
    if decoded.shape[1::-1] != config.rig.size_px(camera):
        raise ValueError(f"{camera.id} is not of the rig's size")
    if decoded.shape[:2] != config.picture_px:
        return cv2.resize(decoded, config.picture_px[::-1], interpolation=cv2.INTER_AREA)
    return decoded


def pictures(jpegs: Sequence[bytes], config: PolicyConfig) -> list[np.ndarray]:
    return [picture(*view, config) for view in zip(jpegs, config.rig.cameras, strict=True)]


def stacked(sweeps: Sequence[np.ndarray]) -> np.ndarray:
    """Several of `occupied_voxels`, padded to one length with rows that add nothing."""
    most = max(map(len, sweeps))
    return np.stack([np.pad(sweep, ((0, most - len(sweep)), (0, 0))) for sweep in sweeps])


def voxel_shape(scene: SceneConfig) -> tuple[int, int, int]:
    return (*scene.extent.shape(scene.lidar.voxel_m), scene.lidar.bands)


def occupied_voxels(points_m: np.ndarray, scene: SceneConfig) -> np.ndarray:
    """(N, 2) int64: the flat index of each voxel that has a return, and its eight int8 features.

    They are the mean and the spread of x, y and z within the voxel, a one, and the log count.
    Few voxels have a return, so `voxel_grids` fills in the others only on the network's device.
    """
    corner_m = np.array([-scene.extent.behind_m, -scene.extent.side_m], float)
    edges_m = np.array(scene.lidar.band_edges_m, float)
    points_m = np.ascontiguousarray(points_m, float)
    indices, features = _voxels(
        points_m, corner_m, scene.lidar.voxel_m, edges_m, voxel_shape(scene)
    )
    return np.column_stack([indices, features.view(np.int64)])


@compiled(nogil=True, error_model="numpy")
def _voxels(
    points_m: np.ndarray,
    corner_m: np.ndarray,
    voxel_m: float,
    edges_m: np.ndarray,
    shape: tuple[int, int, int],
) -> tuple[np.ndarray, np.ndarray]:
    slots = np.zeros(shape[0] * shape[1] * shape[2], np.int32)  # 0 is an empty voxel
    indices, used = np.empty(len(points_m), np.int64), 0
    sums = np.empty((len(points_m), 7))  # three sums, three of squares, and a count
    for point in range(len(points_m)):
        # Points are whole centimetres; the small shift keeps those on a voxel's edge off it.
        row = (points_m[point, 0] + 1e-4 - corner_m[0]) / voxel_m
        column = (points_m[point, 1] + 1e-4 - corner_m[1]) / voxel_m
        z_m, band = points_m[point, 2] + 1e-4, 0
        if not (0 <= row < shape[0] and 0 <= column < shape[1] and edges_m[0] <= z_m < edges_m[-1]):
            continue
        for edge in range(1, shape[2]):
            band += int(z_m >= edges_m[edge])
        flat = (int(row) * shape[1] + int(column)) * shape[2] + band
        if not slots[flat]:
            indices[used], sums[used] = flat, 0.0
            used += 1
            slots[flat] = used
        height = (z_m - edges_m[band]) / (edges_m[band + 1] - edges_m[band])
        within = 2 * (row - int(row)) - 1, 2 * (column - int(column)) - 1, 2 * height - 1
        owner = slots[flat] - 1
        for axis, place in enumerate(within):
            sums[owner, axis] += place
            sums[owner, axis + 3] += place * place
        sums[owner, 6] += 1
    features = np.ones((used, VOXEL_FEATURES))
    for slot in range(used):
        count = sums[slot, 6]
        for axis in range(3):
            features[slot, axis] = mean = sums[slot, axis] / count
            features[slot, axis + 3] = math.sqrt(max(sums[slot, axis + 3] / count - mean**2, 0.0))
        features[slot, 7] = min(math.log(count) / 4, 1.0)
    return indices[:used], np.rint(features * VOXEL_SCALE).astype(np.int8)


def motion_features(motion: Motion) -> np.ndarray:
    scaled = np.clip(np.array(motion[:4]) / MOTION_SCALES, -4.0, 4.0)
    just_stood = math.exp(-motion.since_standstill_m / STANDSTILL_MEMORY_M)
    return np.append(scaled, just_stood).astype(np.float32)


def history_features(previous: Pose | None, current: Pose) -> np.ndarray:
    """The current ego frame as the previous one sees it, then 1 if there is a previous frame."""
    values = (0.0, 0.0, 0.0, 0.0) if previous is None else (*current.seen_from(previous), 1.0)
    return np.array(values, np.float32)
