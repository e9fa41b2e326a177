"""The line that the expert drives: the evaluator's plan, evenly spaced and smoothed."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from planner.frames import Pose, arc_lengths_m, interpolate
from planner.target_points import LANE_CHANGES, RoadOption

STEP_M = 0.5
SMOOTHING_M, LANE_CHANGE_SMOOTHING_M = 0.7, 4.0
CORNERING_MPS2 = 2.6
SEARCH_AHEAD_M = 10.0


class RouteLine:
    def __init__(self, points_m: np.ndarray, options: Sequence[RoadOption]) -> None:
        kept = _moving_forward(points_m)
        knots_m = arc_lengths_m(points_m[kept])
        even_m = np.arange(0.0, knots_m[-1], STEP_M)
        line_m = interpolate(even_m, knots_m, points_m[kept])
        # The plan changes lane in one sideways jump.
        changes_m = knots_m[[options[index] in LANE_CHANGES for index in kept]]
        to_change_m = np.abs(even_m[:, None] - changes_m).min(axis=1, initial=np.inf)
        blend = np.clip(2 - to_change_m / (2 * LANE_CHANGE_SMOOTHING_M), 0, 1)[:, None]
        tight_m, wide_m = _smooth(line_m, SMOOTHING_M), _smooth(line_m, LANE_CHANGE_SMOOTHING_M)
        self.points_m = tight_m + blend * (wide_m - tight_m)
        self.along_m = arc_lengths_m(self.points_m)
        self.lane_changes_m = np.interp(changes_m, even_m, self.along_m)
        dx, dy = np.gradient(self.points_m[:, :2], axis=0).T
        self.yaws_rad = np.unwrap(np.arctan2(dy, dx))
        curvature = np.abs(np.gradient(gaussian_filter1d(self.yaws_rad, 3), self.along_m))
        self.corner_speeds_mps = minimum_filter1d(np.sqrt(CORNERING_MPS2 / (curvature + 1e-6)), 5)

    def at(self, along_m: np.ndarray | float) -> np.ndarray:
        return interpolate(along_m, self.along_m, self.points_m[:, :2])

    def pose_at(self, along_m: float) -> Pose:
        x_m, y_m = self.at(along_m).tolist()
        return Pose(x_m, y_m, float(np.interp(along_m, self.along_m, self.yaws_rad)))

    def window(self, start_m: float, end_m: float) -> slice:
        first, last = np.searchsorted(self.along_m, (start_m, end_m)).tolist()
        return slice(min(first, len(self.along_m) - 1), last + 1)

    def locate(
        self, points_m: np.ndarray, window: slice
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For (..., 2) points: distance along the line, offset to its right, and its yaw there."""
        line_m = self.points_m[window, :2]
        flat_m = points_m.reshape(-1, 2) - line_m[0]
        local_m = line_m - line_m[0]
        nearest = ((local_m**2).sum(axis=1) - 2 * flat_m @ local_m.T).argmin(axis=1)
        yaw_rad, (dx, dy) = self.yaws_rad[window][nearest], (flat_m - local_m[nearest]).T
        along_m = self.along_m[window][nearest] + dx * np.cos(yaw_rad) + dy * np.sin(yaw_rad)
        right_m = dy * np.cos(yaw_rad) - dx * np.sin(yaw_rad)
        shape = points_m.shape[:-1]
        return along_m.reshape(shape), right_m.reshape(shape), yaw_rad.reshape(shape)

    def progress_m(self, position_m: np.ndarray, before_m: float) -> float:
        """Searches near the last answer, because a route may cross itself."""
        return float(
            self.locate(position_m, self.window(before_m - 2, before_m + SEARCH_AHEAD_M))[0]
        )


def _moving_forward(points_m: np.ndarray) -> list[int]:
    """The official plan repeats points, and steps back where two keypoints' traces meet."""
    kept, heading = [0], np.zeros(3)
    for index in range(1, len(points_m)):
        step_m = points_m[index] - points_m[kept[-1]]
        if np.linalg.norm(step_m) > 0.3 and step_m @ heading >= 0:
            kept.append(index)
            heading = step_m
    return kept


def _smooth(line_m: np.ndarray, sigma_m: float) -> np.ndarray:
    pad = round(4 * sigma_m / STEP_M) + 1
    padded = np.pad(line_m, ((pad, pad), (0, 0)), mode="reflect", reflect_type="odd")
    return np.asarray(gaussian_filter1d(padded, sigma_m / STEP_M, axis=0)[pad:-pad])
