"""An observation's sensors as arrays whose shapes never change, so that they can be stacked."""

import numpy as np

from policy.observation import Observation
from policy.rig import Rig

MOST_LIDAR_POINTS = 60_000  # the evaluators' LiDAR casts 600,000 rays a second, and turns in 0.1 s
MOST_POINTS_PER_RADAR = 75  # theirs casts 1,500 a second, and a tick is 0.05 s


def sensor_arrays(seen: Observation, rig: Rig) -> dict[str, np.ndarray]:
    arrays = dict(zip((camera.id for camera in rig.cameras), seen.pictures, strict=True))
    if rig.lidar:
        arrays["lidar_m"], arrays["lidar_count"] = padded_rows(seen.lidar_m, MOST_LIDAR_POINTS)
    if rig.radars:
        most = MOST_POINTS_PER_RADAR * len(rig.radars)
        arrays["radar"], arrays["radar_count"] = padded_rows(seen.radar, most)
    return arrays


def padded_rows(rows: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """With rows of zeros. Also returns how many of the rows are real."""
    count, padded = min(len(rows), most), np.zeros((most, rows.shape[1]), np.float32)
    padded[:count] = rows[:count]
    return padded, np.array(count)
