"""Shows one rig's pictures to the cameras of another, as if all were flat ground or far away.

The road comes out exactly. What stands on it is stretched, alike in real pictures and in renders.
"""

import cv2
import numpy as np

from policy.rig import Camera, Rig

FAR_AWAY_M = 1000.0


class Remounting:
    def __init__(self, recorded: Rig, wanted: Rig, clear_rows: int) -> None:
        """Only the first `clear_rows` of each recorded picture are used."""
        self._recorded, self._wanted, self._clear_rows = recorded, wanted, clear_rows
        self._maps_px = [self._map_px(camera) for camera in wanted.cameras]

    def pictures(self, recorded: list[np.ndarray]) -> list[np.ndarray]:
        """Black where no recorded camera looks."""
        stacked = np.vstack(recorded)
        return [cv2.remap(stacked, u_px, v_px, cv2.INTER_LINEAR) for u_px, v_px in self._maps_px]

    def shows(self, ground_m: np.ndarray) -> np.ndarray:
        """Which of (N, 2) places both rigs see."""
        points_m = np.column_stack([ground_m, np.zeros(len(ground_m))])
        wanted = [self._wanted.project(camera, points_m)[1] for camera in self._wanted.cameras]
        return np.asarray(np.any(wanted, axis=0) & (self._in_stack_px(points_m)[:, 0] >= 0))

    def _map_px(self, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
        (width_px, height_px), focal_px = (
            self._wanted.size_px(camera),
            self._wanted.focal_px(camera),
        )
        v_px, u_px = np.indices((height_px, width_px)).reshape(2, -1) + 0.5
        own = np.column_stack([0 * u_px + focal_px, u_px - width_px / 2, height_px / 2 - v_px])
        eye_m = camera.to_ego(np.zeros(3))
        rays = camera.to_ego(own / focal_px) - eye_m
        depths_m = camera.z_m / np.maximum(-rays[:, 2], camera.z_m / FAR_AWAY_M)
        found_px = self._in_stack_px(eye_m + depths_m[:, None] * rays)
        u_px, v_px = found_px.T.reshape(2, height_px, width_px).astype(np.float32)
        return u_px, v_px

    def _in_stack_px(self, points_m: np.ndarray) -> np.ndarray:
        """In the recorded pictures, one under the other. Negative if none shows the point."""
        rig, found_px = self._recorded, np.full((len(points_m), 2), -9.0)
        for number, camera in reversed(list(enumerate(rig.cameras))):  # so the first one wins
            pixels, seen = rig.project(camera, points_m)
            seen &= pixels[:, 1] < self._clear_rows
            inside_px = np.clip(pixels[seen] - 0.5, 0, np.subtract(rig.size_px(camera), 1))
            found_px[seen] = inside_px + np.array([0, number * rig.image_height_px])
        return found_px
