"""Turns each fifth tick of a drive into a stored frame with its labels."""

import math
import random
from collections.abc import Callable
from pathlib import Path

import numpy as np

from agent.base import pose_of
from agent.sensor_path import SensorPath
from agent.settings import PilotSettings
from data_collection.dataset.records import (
    TICKS_PER_FRAME,
    Box,
    EgoTick,
    Manifest,
    Measurement,
    StopLineLabel,
)
from data_collection.dataset.route_folder import RouteFolder
from data_collection.expert.detours import offsets_along
from data_collection.expert.planning import ExpertDecision
from data_collection.expert.snapshot import Body, Snapshot
from data_collection.expert.world_reader import WorldReader
from data_collection.label_cameras import LabelCameras
from pilot_core.frames import Pose, wrap_angle
from pilot_core.settings import Settings
from policy.rig import SHIFTED_CAMERA, Rig, SensorSpec

SIMLINGO_ROUTE_M = 2.5 + np.arange(40)  # how far ahead the points of its `route` lie
BOXES_WITHIN_M = 60.0  # about as far as the presets' bird's-eye grids reach
# The most by which the shifted camera is moved sideways, and turned.
SHIFT_M = 1.5
SHIFT_DEG = 20.0
TICKS_PER_WRITE = 200  # so that a long route is not held in memory


AskExpert = Callable[[], tuple[Snapshot, ExpertDecision]]


class Recording(Settings):
    folder: Path
    manifest: Manifest
    seed: int
    with_lanes: bool = True
    learner: PilotSettings | None = None  # this policy drives, and the expert only labels


class Recorder:
    def __init__(self, folder: RouteFolder, manifest: Manifest, seed: int) -> None:
        self._folder, self._manifest = folder, manifest
        self._folder.create(self._manifest.labels)
        rng, is_shifted = random.Random(seed), self._manifest.rig.records_shifted_camera
        self._shift_m, self._shift_deg = (
            rng.uniform(-most, most) if is_shifted else 0.0 for most in (SHIFT_M, SHIFT_DEG)
        )
        self._label_cameras: LabelCameras | None = None
        self._unwritten: list[EgoTick] = []
        # Label cameras can be mounted only on the first tick, and so have no picture of it.
        self._tick = -TICKS_PER_FRAME if self._manifest.labels else 0

    def specs(self) -> list[SensorSpec]:
        return recorded_specs(self._manifest.rig, self._shift_m, self._shift_deg)

    def start(self, reader: WorldReader) -> None:
        self._reader = reader

    def add_tick(self, tick: EgoTick, sensors: SensorPath, ask_expert: AskExpert) -> None:
        """The expert is asked only on the ticks that become frames."""
        if self._tick == -TICKS_PER_FRAME:
            self.mount_label_cameras()
        self._add_motion(tick)
        index, phase = divmod(self._tick, TICKS_PER_FRAME)
        self._tick += 1
        if index >= 0 and phase == 0:
            self._write_frame(index, tick, sensors, *ask_expert())

    def add_lone_frame(
        self,
        index: int,
        tick: EgoTick,
        sensors: SensorPath,
        world: Snapshot,
        decision: ExpertDecision,
    ) -> None:
        """For a frame that is part of no drive. Mount the label cameras before the first."""
        self._add_motion(tick)
        self._write_frame(index, tick, sensors, world, decision)

    def mount_label_cameras(self) -> None:
        manifest = self._manifest
        self._label_cameras = LabelCameras(self._reader.ego, manifest.rig, manifest.labels)

    def close(self) -> None:
        if self._label_cameras:
            self._label_cameras.close()
        self._folder.add_ego_motion(self._unwritten, is_last=True)

    def _add_motion(self, tick: EgoTick) -> None:
        self._unwritten.append(tick)
        if len(self._unwritten) == TICKS_PER_WRITE:
            self._folder.add_ego_motion(self._unwritten, is_last=False)
            self._unwritten = []

    def _write_frame(
        self,
        index: int,
        tick: EgoTick,
        sensors: SensorPath,
        world: Snapshot,
        decision: ExpertDecision,
    ) -> None:
        frames = sensors.frames() | {"world": self._reader.frame}
        if set(frames.values()) != {tick.frame}:
            raise RuntimeError(f"the data of one tick is from several simulator frames: {frames}")
        transform = self._reader.ego.get_transform()
        pose, floor_m, targets = pose_of(transform), transform.location.z, sensors.targets
        along_m = decision.progress_m + SIMLINGO_ROUTE_M

        def route_m(right_m: np.ndarray) -> list[tuple[float, float]]:
            points = self._reader.line.points_beside(along_m, right_m)
            return list(
                pose.to_local(np.column_stack([points.real, points.imag])).round(3).tolist()
            )

        measurement = Measurement(
            ego_matrix=transform.get_matrix(),
            speed=tick.speed_mps,
            route=route_m(offsets_along(decision.detours, along_m)),
            route_original=route_m(0 * along_m),
            target_point=targets.points_m[0].tolist(),
            target_point_next=targets.points_m[1].tolist(),
            command=targets.command,
            next_command=targets.next_command,
            augmentation_translation=self._shift_m,
            augmentation_rotation=self._shift_deg,
            throttle=tick.throttle,
            steer=tick.steer,
            brake=tick.brake,
            frame=tick.frame,
            sensor_frames=frames,
            time_s=tick.time_s,
            pose_estimate=sensors.pose,
            motion=sensors.motion,
            plan_waypoints_m=decision.plan.waypoints_m.round(3).tolist(),
            plan_path_m=decision.plan.path_m.round(3).tolist(),
            stop_line=_stop_line(decision, pose, floor_m),
        )
        near = [b for b in world.others if math.dist(b.pose[:2], pose[:2]) < BOXES_WITHIN_M]
        boxes, seen = _boxes(near, pose, floor_m), sensors.observe()
        jpegs = [*seen.jpegs, *map(sensors.jpeg, self._folder.picture_folders[len(seen.jpegs) :])]
        self._folder.write_frame(index, jpegs, seen.lidar_m, measurement, boxes)
        self._folder.write_radar(index, seen.radar)
        labels = self._label_cameras.read(tick.frame) if self._label_cameras else {}
        for (kind, camera), values in labels.items():
            self._folder.write_label(index, kind, camera, values)


def recorded_specs(rig: Rig, shift_m: float = 0.0, shift_deg: float = 0.0) -> list[SensorSpec]:
    """The rig's sensors, and the shifted camera if it has one."""
    first = rig.cameras[0]
    place = {"y_m": first.y_m + shift_m, "yaw_deg": first.yaw_deg + shift_deg}
    shifted = first.model_copy(update={"id": SHIFTED_CAMERA, **place})
    return rig.specs() + [rig.camera_spec(shifted)] * rig.records_shifted_camera


def _stop_line(decision: ExpertDecision, ego: Pose, floor_m: float) -> StopLineLabel | None:
    if (line := decision.stop_line) is None:
        return None
    world_m = np.reshape(line.faces_m, (-1, 3))
    faces_m = np.column_stack([ego.to_local(world_m[:, :2]), world_m[:, 2] - floor_m]).tolist()
    distance_m = line.along_m - decision.progress_m
    return StopLineLabel(distance_m=distance_m, signal=line.signal, faces_m=faces_m)


def _boxes(bodies: list[Body], ego: Pose, floor_m: float) -> list[Box]:
    places_m = ego.to_local(np.reshape([body.pose[:2] for body in bodies], (-1, 2))).tolist()
    velocities_mps = np.reshape([body.velocity_mps for body in bodies], (-1, 2)) @ ego.rotation
    return [
        Box.model_validate(
            {
                "class": body.kind,
                "id": body.id,
                "position": (*place_m, body.z_m - floor_m),
                "extent": body.half_size_m,
                "yaw": wrap_angle(body.pose.yaw_rad - ego.yaw_rad),
                "velocity_mps": velocity_mps,
            }
        )
        for body, place_m, velocity_mps in zip(
            bodies, places_m, velocities_mps.tolist(), strict=True
        )
    ]
