"""Drives the presets' network with each frame encoded only once, and compiled on a GPU."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pilot_core.frames import Pose
from policy import inputs
from policy.hardware import has_bfloat16
from policy.model import Model
from policy.network.frame import EncodedFrame
from policy.network.layers import with_norms_folded
from policy.network.lidar import voxel_grids
from policy.network.model import DrivingNetwork, Frames
from policy.network.outputs import Outputs
from policy.observation import Observation, camera_map
from policy.predictor import Pending, Predictor


class Inputs(NamedTuple):
    """Without a batch axis. A blind policy has no pictures or voxels."""

    pictures: np.ndarray
    voxels: np.ndarray
    history: np.ndarray
    motion: np.ndarray
    targets_m: np.ndarray


def predictor_for(model: Model) -> Predictor:
    if isinstance(model, DrivingNetwork) and model.has_usual_steps:
        return StreamingPredictor(model)
    return Predictor(model)


class StreamingPredictor(Predictor):
    """It predicts what a plain `Predictor` would."""

    model: DrivingNetwork

    def __init__(self, model: DrivingNetwork, device: torch.device | None = None) -> None:
        super().__init__(model, device)
        self.model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        if self.device.type == "cpu":
            self.model = with_norms_folded(self.model)
        # On a CPU, a single small frame is faster in FP32.
        self._uses_bfloat16 = self.device.type == "cuda" and has_bfloat16(self.device)
        self._past: deque[tuple[EncodedFrame, Pose]] = deque(maxlen=max(self.history_steps, 1))
        self._each_camera = camera_map(self.config.rig)
        self._step: Callable[..., tuple[EncodedFrame, Outputs]] = self._encode_and_plan
        if self.config.scene:
            with torch.no_grad(), self.precision():
                self._geometry = model.encoder.geometry()
            if self.device.type == "cuda" and self.config.compile_on_gpu:
                self._step = torch.compile(self._step, mode="reduce-overhead")

    def precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._uses_bfloat16)

    def start(self, observation: Observation, with_history: bool = True) -> Pending:
        given = self.inputs(observation)
        if not with_history:
            given.history[:] = 0
        outputs = self.run(given, observation.pose)
        first_picture = given.pictures[0] if self.config.scene else None
        seen = self.with_previous(observation, with_history)
        return Pending(seen, first_picture, partial(self.prediction, outputs))

    def inputs(self, observation: Observation) -> Inputs:
        config, pictures, voxels = self.config, np.zeros(0, np.uint8), inputs.NO_VOXELS
        if config.scene:
            cameras = config.rig.cameras
            decoding = self._each_camera(
                inputs.picture, observation.jpegs, cameras, [config] * len(cameras)
            )
            if config.rig.lidar:
                voxels = inputs.occupied_voxels(observation.lidar_m, config.scene)
            pictures = np.stack(list(decoding))
        then = self._past[0][1] if len(self._past) == self._past.maxlen else None
        history = inputs.history_features(then, observation.pose)
        motion = inputs.motion_features(observation.motion)
        return Inputs(
            pictures, voxels, history, motion, observation.target_points_m.astype(np.float32)
        )

    def run(self, given: Inputs, pose: Pose) -> Outputs:
        """On a GPU this returns before the network has ended. Reading an output waits for it."""
        with torch.inference_mode(self.device.type == "cpu"), torch.no_grad():
            return self._run(given, pose)

    def _run(self, given: Inputs, pose: Pose) -> Outputs:
        pictures, voxels, history, motion, targets_m = self.batch(given)
        with self.precision():
            if not self.config.scene:
                return self.model.plan(None, motion, targets_m)
            # Any frame will do as a first previous one, since `history` says that there is none.
            previous = (
                self._past[0][0]
                if self._past
                else self.model.encoder(pictures, voxels, self._geometry)
            )
            frame, outputs = self._step(pictures, voxels, previous, history, motion, targets_m)
        # A compiled step writes over its outputs, and a frame that is not finite must not linger.
        self._past.append((EncodedFrame(*(part.nan_to_num(0.0, 0.0, 0.0) for part in frame)), pose))
        return outputs

    def batch(self, given: Inputs) -> list[Tensor]:
        """As the network takes them, on its device."""
        pictures, voxels, *state = (
            torch.from_numpy(array)[None].to(self.device, non_blocking=True) for array in given
        )
        scene = self.config.scene
        return [pictures, voxel_grids(voxels, scene) if scene else voxels, *state]

    def _encode_and_plan(
        self,
        pictures: Tensor,
        voxels: Tensor,
        previous: EncodedFrame,
        history: Tensor,
        motion: Tensor,
        targets_m: Tensor,
    ) -> tuple[EncodedFrame, Outputs]:
        frame = self.model.encoder(pictures, voxels, self._geometry)
        return frame, self.model.plan(Frames(frame, previous, history), motion, targets_m)
