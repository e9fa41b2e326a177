"""Seeded changes to a sample's inputs. None of them changes what the right answer is."""

import cv2
import numpy as np

from policy import inputs

# Standard deviations of logarithms, so 0.15 is about 15% either way.
GAIN_SPREAD = 0.15
TINT_SPREAD = 0.04  # smaller, since a light's colour is its meaning
GAMMA_SPREAD = 0.15

TARGET_NOISE_M = 0.3  # so that the policy steers by the road, and not by an exact localisation
# Of x and y in metres, yaw in radians, and the flag. Small, since two poses share most of an error.
HISTORY_NOISE = (0.04, 0.04, 0.002, 0.0)

# Often enough to learn to drive on without each, and rare enough to rely on them still.
NO_HISTORY_CHANCE = 0.05  # as at the start of every drive
NO_CAMERA_CHANCE = 0.01  # for each camera
NO_LIDAR_CHANCE = 0.02
# Shown its own acceleration, a policy learns to keep doing whatever it was doing.
NO_DERIVATIVES_CHANCE = 0.5


def recolour(pictures: np.ndarray, rng: np.random.Generator) -> None:
    """One exposure, tint and contrast for all of them, in place."""
    gains = np.exp(rng.normal(0, GAIN_SPREAD) + rng.normal(0, TINT_SPREAD, 3))
    levels = gains * np.linspace(0, 1, 256)[:, None, None] ** np.exp(rng.normal(0, GAMMA_SPREAD))
    table = (255 * levels).round().clip(0, 255).astype(np.uint8)
    rows = pictures.reshape(-1, *pictures.shape[-2:])
    cv2.LUT(rows, table, rows)


def disturb_state(arrays: dict[str, np.ndarray], rng: np.random.Generator) -> None:
    """Errors of localisation, and what the agent sometimes lacks."""
    arrays["targets_m"] += rng.normal(0, TARGET_NOISE_M, 2)
    arrays["history"] += rng.normal(0, HISTORY_NOISE)
    arrays["history"] *= arrays["history"][3] * (rng.random() > NO_HISTORY_CHANCE)
    arrays["motion"][inputs.MOTION_DERIVATIVES] *= rng.random() > NO_DERIVATIVES_CHANCE


def disturb_sensors(arrays: dict[str, np.ndarray], rng: np.random.Generator) -> None:
    """Other light, and now and then a sensor that has failed."""
    recolour(pictures := arrays["pictures"], rng)
    pictures[:, rng.random(pictures.shape[1]) < NO_CAMERA_CHANCE] = 0
    if rng.random() < NO_LIDAR_CHANCE:
        arrays["voxels"][:] = 0
