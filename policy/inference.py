"""Runs a trained network on live observations, encoding each frame once."""

from collections import deque
from pathlib import Path

import numpy as np
import torch

from planner.frames import Pose
from planner.plan import Plan
from planner.rerank import Prediction
from policy import inputs
from policy.network.decoder import DRIVABLE, OCCUPANCY
from policy.observation import Observation
from policy.weights import load_network


class Policy:
    """Call `predict` every `config.replan_s` of one drive."""

    def __init__(self, weights: Path) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._network = load_network(weights).to(self._device).eval()
        self.config = config = self._network.config
        self._past: deque[tuple[torch.Tensor, Pose]] = deque(
            maxlen=round(config.history_s / config.replan_s)
        )

    @torch.inference_mode()
    def predict(self, observation: Observation) -> Prediction:
        lidar = inputs.lidar_grid(observation.lidar_m, self.config.extent)
        frame = self._network.encoder(
            self._batch(inputs.pictures(observation.jpegs)), self._batch(lidar)
        )
        has_history = len(self._past) == self._past.maxlen
        previous_bev, previous_pose = self._past[0] if has_history else (frame.bev, None)
        self._past.append((frame.bev, observation.pose))
        proposals, field_logits = self._network(
            frame,
            previous_bev,
            self._batch(inputs.history_features(previous_pose, observation.pose)),
            self._batch(inputs.motion_features(observation.motion)),
            self._batch(observation.target_points_m.astype(np.float32)),
        )
        fields = _first(field_logits.sigmoid())
        modes = zip(_first(proposals.paths_m), _first(proposals.speeds_mps.relu()), strict=True)
        return Prediction(
            plans=[Plan.along(path_m, speeds_mps) for path_m, speeds_mps in modes],
            confidences=_first(proposals.confidence_logits.softmax(1)),
            extent=self.config.extent,
            drivable=fields[DRIVABLE],
            occupancy=fields[OCCUPANCY],
            signal=_first(proposals.signal_logits.softmax(1)),
            stop_line_m=float(proposals.stop_line_m),
        )

    def _batch(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array)[None].to(self._device)


def _first(batch: torch.Tensor) -> np.ndarray:
    return batch[0].cpu().double().numpy()
