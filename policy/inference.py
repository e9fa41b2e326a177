"""Runs a trained network on live observations, encoding each frame once."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pilot_core.frames import Pose
from planner.plan import Plan
from planner.prediction import PredictedScene, Prediction, Subscores
from planner.reranking.pooling import pooled
from policy import inputs
from policy.hardware import best_device, has_bfloat16
from policy.network.frame import EncodedFrame
from policy.network.layers import with_norms_folded
from policy.network.lidar import voxel_grids
from policy.network.model import DrivingNetwork, Frames, Outputs
from policy.observation import Observation, camera_map


class Inputs(NamedTuple):
    """Without a batch axis. A blind policy has no pictures or voxels."""

    pictures: np.ndarray
    voxels: np.ndarray
    history: np.ndarray
    motion: np.ndarray
    targets_m: np.ndarray


class Policy:
    """Call `predict` every `config.replan_s` of one drive."""

    def __init__(self, network: DrivingNetwork, device: torch.device | None = None) -> None:
        self.device, self.config = device or best_device(), network.config
        self.network = network.to(self.device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        if self.device.type == "cpu":
            self.network = with_norms_folded(self.network)
        # On a CPU, a single small frame is faster in FP32.
        self._uses_bfloat16 = self.device.type == "cuda" and has_bfloat16(self.device)
        scene = self.config.scene
        steps = round(scene.history_s / self.config.replan_s) if scene else 1
        self._past: deque[tuple[EncodedFrame, Pose]] = deque(maxlen=steps)
        self._each_camera = camera_map(self.config.rig)
        self._step: Callable[..., tuple[EncodedFrame, Outputs]] = self._encode_and_plan
        if scene:
            with torch.no_grad(), self.precision():
                self._geometry = network.encoder.geometry()
            if self.device.type == "cuda" and self.config.compile_on_gpu:
                self._step = torch.compile(self._step, mode="reduce-overhead")

    def precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._uses_bfloat16)

    def predict(self, observation: Observation) -> Prediction:
        return prediction_of(self.network, self.run(self.inputs(observation), observation.pose))

    def inputs(self, observation: Observation) -> Inputs:
        config, pictures, voxels = self.config, np.zeros(0, np.uint8), inputs.NO_VOXELS
        if config.scene:
            decoding = self._each_camera(partial(inputs.picture, config=config), observation.jpegs)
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
        pictures, voxels, *state = self.batch(given)
        with self.precision():
            if not self.config.scene:
                return Outputs(*self.network(None, *state[1:]))
            # Any frame will do as a first previous one, since `history` says that there is none.
            previous = (
                self._past[0][0]
                if self._past
                else self.network.encoder(pictures, voxels, self._geometry)
            )
            frame, outputs = self._step(pictures, voxels, previous, *state)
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
        *state: Tensor,
    ) -> tuple[EncodedFrame, Outputs]:
        frame = self.network.encoder(pictures, voxels, self._geometry)
        return frame, self.network(Frames(frame, previous, history), *state)


def prediction_of(network: DrivingNetwork, outputs: Outputs) -> Prediction:
    proposals, scene_outputs = outputs
    modes = zip(_first(proposals.waypoints_m), _first(proposals.paths_m), strict=True)
    plans = [Plan(*mode) for mode in modes]
    confidences = pooled(plans, _first(proposals.confidence_logits.softmax(1)))
    if not (scene_outputs and network.config.scene):
        return Prediction(plans, confidences)
    trained_labels = network.trained_labels
    drivable, occupancy = (field[0].sigmoid().cpu().numpy() for field in scene_outputs.fields)
    subscores = [
        Subscores(*row) for row in _first(scene_outputs.subscore_logits.sigmoid()).tolist()
    ]
    if "lanes" not in trained_labels:
        drivable, subscores = np.ones_like(drivable), [v._replace(on_road=1.0) for v in subscores]
    if "boxes" not in trained_labels:
        occupancy, subscores = 0 * occupancy, [v._replace(collision=0.0) for v in subscores]
    signal = _first(scene_outputs.stop_line.signal_logits.softmax(1)) * (
        "signals" in trained_labels
    )
    line_m = float(scene_outputs.stop_line.distance_m)
    scene = PredictedScene(
        network.config.scene.extent, drivable[0], occupancy, signal, line_m, subscores
    )
    return Prediction(plans, confidences, scene)


def _first(batch: Tensor) -> np.ndarray:
    return batch[0].cpu().double().numpy()
