"""The presets' network, behind the interface that every model has."""

from typing import NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor

from pilot_core.errors import InputError
from planner.prediction import SCENE_PARTS, Prediction, ScenePart
from policy import inputs
from policy.config import OptionalLabel, PolicyConfig
from policy.lights import SeenLight, lights_at_peaks
from policy.model import Batch, Model
from policy.network.backbones import FrozenLoader, load_pretrained
from policy.network.bev import BevEncoder
from policy.network.fields import AuxiliaryFields, DrivingFields, auxiliary_head, driving_head
from policy.network.frame import EncodedFrame, FrameEncoder
from policy.network.image import ImageEncoder
from policy.network.lidar import voxel_grids
from policy.network.outputs import Outputs, SceneOutputs
from policy.network.planner import Planner
from policy.network.prediction import lacking_without, prediction_of
from policy.network.scorer import Scorer
from policy.network.windows import lamp_chances
from policy.observation import Observation


class Frames(NamedTuple):
    current: EncodedFrame
    previous: EncodedFrame
    history: Tensor  # (B, 4), from `history_features`


class DrivingNetwork(Model):
    """`forward` encodes two frames and plans from them. A drive calls `encoder` and `plan`."""

    def __init__(self, config: PolicyConfig, load_frozen: FrozenLoader = load_pretrained) -> None:
        super().__init__(config)
        self.trained_labels: frozenset[OptionalLabel] = frozenset(get_args(OptionalLabel))
        lamp_channels = 0
        if scene := config.scene:
            if self.history_s not in (0, scene.history_s):
                raise InputError("A preset's history_s is the setting policy.scene.history_s.")
            self.history_s = scene.history_s
            self.encoder = FrameEncoder(config, load_frozen)
            self.bev = BevEncoder(scene)
            self.fields = driving_head(scene.bev)
            self.teaching = auxiliary_head(scene.bev)  # its name in weights files
            self.scorer = Scorer(config, scene)
            lamp_channels = self.encoder.lamps.summary_channels
        self.planner = Planner(config, lamp_channels)

    @property
    def image(self) -> ImageEncoder:
        return self.encoder.image

    @property
    def lacking(self) -> frozenset[ScenePart]:
        return lacking_without(self.trained_labels) if self.config.scene else SCENE_PARTS

    @classmethod
    def has_usual_inputs(cls) -> bool:
        """If so, training may take them from its cache."""
        return cls.inputs is DrivingNetwork.inputs

    @property
    def has_usual_steps(self) -> bool:
        """If so, a drive may keep each frame's encoding for the plans that follow."""
        steps = ("inputs", "on_device", "forward")
        return all(getattr(type(self), step) is getattr(DrivingNetwork, step) for step in steps)

    def inputs(self, observation: Observation) -> dict[str, np.ndarray]:
        """`pictures` and `voxels` have the current frame's, and then the previous one's."""
        previous, config = observation.previous, self.config
        state = {
            "history": inputs.history_features(
                previous.pose if previous else None, observation.pose
            ),
            "motion": inputs.motion_features(observation.motion),
            "targets_m": observation.target_points_m.astype(np.float32),
        }
        if not config.scene:
            return state
        pair = observation, previous or observation
        return state | {
            "pictures": np.array([inputs.pictures(frame.jpegs, config) for frame in pair]),
            "voxels": inputs.stacked(
                [inputs.occupied_voxels(f.lidar_m, config.scene) for f in pair]
            ),
        }

    def on_device(self, batch: Batch) -> Batch:
        """Whole voxel grids would be half of a batch's bytes, so they are made only here."""
        scene = self.config.scene
        return batch | {"voxels": voxel_grids(batch["voxels"], scene)} if scene else batch

    def forward(self, batch: Batch) -> Outputs:
        frames = None
        if self.config.scene:
            pictures, voxels, geometry = batch["pictures"], batch["voxels"], self.encoder.geometry()
            with torch.no_grad(), _without_weight_cache(pictures):
                previous = self.encoder(pictures[:, 1], voxels[:, 1], geometry)
            current = self.encoder(pictures[:, 0], voxels[:, 0], geometry)
            frames = Frames(current, previous, batch["history"])
        return self.plan(frames, batch["motion"], batch["targets_m"], with_auxiliary=True)

    def plan(
        self, frames: Frames | None, motion: Tensor, targets_m: Tensor, with_auxiliary: bool = False
    ) -> Outputs:
        if frames is None:
            return Outputs(self.planner(None, None, motion, targets_m)[0])
        bev = self.bev(*frames, targets_m, self.encoder.queries)
        proposals, line, state = self.planner(bev, frames.current.lamp_summary, motion, targets_m)
        scene = SceneOutputs(
            DrivingFields(*self.fields(bev.grids[-1])),
            line,
            self.scorer(proposals, bev, state, motion),
            frames.current.lamp_logits,
            AuxiliaryFields(*self.teaching(bev.grids[-1])) if with_auxiliary else None,
        )
        return Outputs(proposals, scene)

    def prediction(self, outputs: Outputs) -> Prediction:
        return prediction_of(outputs, self.config.extent, self.trained_labels)

    def lights(self, picture: np.ndarray, fov_deg: float) -> list[SeenLight]:
        if "signal" in self.lacking:
            raise InputError("These weights have no camera, or were trained without signals.")
        chances = lamp_chances(self.encoder, self.config, picture, fov_deg)
        return lights_at_peaks(chances, (picture.shape[1], picture.shape[0]))


def _without_weight_cache(like: Tensor) -> torch.autocast:
    """Autocast would reuse the weight copies made here, which carry no gradient."""
    device = like.device.type
    return torch.autocast(
        device, torch.bfloat16, torch.is_autocast_enabled(device), cache_enabled=False
    )
