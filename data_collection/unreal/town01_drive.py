"""The drive through Town01 that comes with Learning by Cheating's entry to the 2020 challenge."""

import ast
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data_collection.unreal.pictures import read_picture
from pilot_core.clock import TICK_S
from pilot_core.errors import InputError
from pilot_core.frames import Pose, interpolate
from planner.localisation import Motion, MotionTracker, Readings
from policy.rig import Camera, Rig

DRIVE_TOWN = "Town01"
DRIVE_FRAME_S = 0.5
DRIVE_RIG = Rig(
    cameras=(
        Camera(id="rgb", x_m=1.3, y_m=0.0, z_m=1.3, yaw_deg=0, fov_deg=90),
        Camera(id="rgb_left", x_m=1.2, y_m=-0.25, z_m=1.3, yaw_deg=-45, fov_deg=90),
        Camera(id="rgb_right", x_m=1.2, y_m=0.25, z_m=1.3, yaw_deg=45, fov_deg=90),
    ),
    image_width_px=256,
    image_height_px=144,
    jpeg_quality=100,
    lidar=None,
    target_spacing_m=50,
)
BONNET_FROM_ROW = 124  # the car's own bonnet shows below, in the recording or in our renders


class Town01Drive:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths = sorted(folder.glob("measurements/[0-9]*.json"))
        if len(self._paths) < 2:
            raise InputError(
                f"{folder} has no measurements/0000.json and later. Give the folder "
                "sample_data/route_00 of bradyz/2020_CARLA_challenge."
            )
        self.poses, speeds_mps = zip(*map(_measured, self._paths), strict=True)
        self.motions = _motions([pose.yaw_rad for pose in self.poses], speeds_mps)

    def pictures(self, index: int) -> list[np.ndarray]:
        """RGB, in the order of the rig's cameras."""
        pictures = []
        for camera in DRIVE_RIG.cameras:
            path = self._folder / camera.id / f"{self._paths[index].stem}.png"
            pictures.append(read_picture(path))
            if pictures[-1].shape[1::-1] != (size_px := DRIVE_RIG.size_px(camera)):
                raise InputError(f"{path} is not {size_px[0]} by {size_px[1]} pixels.")
        return pictures


def _motions(yaws_rad: Sequence[float], speeds_mps: Sequence[float]) -> list[Motion]:
    """As an agent would have them at each frame, from readings on every tick."""
    frames_s, ticks = DRIVE_FRAME_S * np.arange(len(yaws_rad)), round(DRIVE_FRAME_S / TICK_S)
    rates_radps, tracker = np.gradient(np.unwrap(yaws_rad), DRIVE_FRAME_S), MotionTracker()
    times_s = TICK_S * np.arange(ticks * (len(frames_s) - 1) + 1)
    rows = interpolate(times_s, frames_s, np.column_stack([frames_s, rates_radps, speeds_mps]))
    readings = (Readings(time_s, 0.0, 0.0, 0.0, *rest) for time_s, *rest in rows.tolist())
    return list(map(tracker.update, readings))[::ticks]


def _measured(path: Path) -> tuple[Pose, float]:
    """The file is a Python literal. Its x points north and its y east, and theta is a compass's."""
    try:
        values = ast.literal_eval(path.read_text("utf-8-sig").strip())
        north_m, east_m, compass_rad, speed_mps = (
            float(values[key]) for key in ("x", "y", "theta", "speed")
        )
    except (SyntaxError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} does not give x, y, theta and speed.") from error
    return Pose(east_m, -north_m, compass_rad - math.pi / 2), speed_mps
