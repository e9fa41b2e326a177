"""An observation of random pictures and points, to try or to time a model without a server."""

import cv2
import numpy as np

from pilot_core.frames import Pose
from planner.localisation import Motion
from policy.observation import Observation, encode_jpeg
from policy.rig import Rig

# About what the leaderboard's LiDAR returns in a busy street.
SWEEP_POINTS = 28_000
BODIES = 25
BODY_POINTS = 200
SPEED_MPS = 6.0


def made_up_observation(rig: Rig, seed: int, step_s: float) -> tuple[Observation, list[np.ndarray]]:
    """Also returns its pictures as the cameras would deliver them."""
    rng = np.random.default_rng(seed)
    pictures = [
        cv2.resize(rng.integers(0, 256, (24, 48, 3), np.uint8), rig.size_px(camera))
        for camera in rig.cameras
    ]
    jpegs = tuple(encode_jpeg(picture, rig.jpeg_quality) for picture in pictures)
    lidar_m = _sweep_m(rng) if rig.lidar else np.zeros((0, 3))
    pose = Pose(SPEED_MPS * step_s * seed, 0.0, 0.02 * seed)
    targets_m = np.array([(30.0, 2.0), (60.0, 9.0)])
    return Observation(step_s * seed, jpegs, lidar_m, pose, Motion(SPEED_MPS), targets_m), pictures


def _sweep_m(rng: np.random.Generator) -> np.ndarray:
    ground_m = rng.exponential(14, SWEEP_POINTS) * np.exp(1j * rng.uniform(0, 7, SWEEP_POINTS))
    lidar_m = np.column_stack([ground_m.real, ground_m.imag, np.zeros(SWEEP_POINTS)])
    corners_m = rng.uniform((-40, 3, 0), (40, 30, 0), (BODIES, 1, 3))
    bodies_m = (corners_m + rng.random((BODIES, BODY_POINTS, 3)) * (4.5, 0.3, 1.5)).reshape(-1, 3)
    lidar_m[: len(bodies_m)] = bodies_m
    return lidar_m.round(2)
