"""Writes a recorded route as a Rerun recording, for browsing in 3D."""

import os
from pathlib import Path

import numpy as np
import rerun as rr

from agent.overhead import TARGET
from data_collection.dataset.drawing import PLAN_COLOURS
from data_collection.dataset.route_folder import RouteFolder

MIRROR = np.array([1, -1, 1])  # Rerun is right-handed, and CARLA is not


def write_recording(route: RouteFolder, out: Path) -> None:
    os.environ.setdefault("CI", "1")  # the only switch for Rerun's analytics that writes no file
    with rr.RecordingStream("carla-pilot") as stream:
        stream.save(out)
        stream.log("ego", rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
        for index in range(route.frame_count()):
            stored, observation, boxes = (
                route.measurement(index),
                route.observation(index),
                route.boxes(index),
            )
            stream.set_time("route", duration=stored.time_s)
            for camera, jpeg in zip(route.rig.cameras, observation.jpegs, strict=True):
                stream.log(camera.id, rr.EncodedImage(contents=jpeg, media_type="image/jpeg"))
            stream.log("ego/lidar", rr.Points3D(observation.lidar_m * MIRROR))
            waypoints_m, targets_m = map(
                _on_ground, (stored.plan.waypoints_m, observation.target_points_m)
            )
            stream.log(
                "ego/plan", rr.LineStrips3D([waypoints_m], colors=PLAN_COLOURS["expert"][::-1])
            )
            stream.log("ego/targets", rr.Points3D(targets_m, colors=TARGET[::-1], radii=0.4))
            stream.log(
                "ego/boxes",
                rr.Boxes3D(
                    centers=np.reshape([box.position for box in boxes], (-1, 3)) * MIRROR,
                    half_sizes=np.reshape([box.extent for box in boxes], (-1, 3)),
                    rotation_axis_angles=[rr.RotationAxisAngle((0, 0, 1), -b.yaw) for b in boxes],
                    labels=[box.kind for box in boxes],
                ),
            )
            stream.log("speed_mps", rr.Scalars(stored.speed))


def _on_ground(points_m: np.ndarray) -> np.ndarray:
    return np.asarray(np.insert(points_m, 2, 0.0, axis=1) * MIRROR)
