"""The whole network."""

from typing import NamedTuple, get_args

from torch import Tensor, nn

from policy.config import OptionalLabel, PolicyConfig
from policy.network.backbones import FrozenLoader, load_pretrained
from policy.network.bev import BevEncoder
from policy.network.fields import AuxiliaryFields, DrivingFields, auxiliary_head, driving_head
from policy.network.frame import EncodedFrame, FrameEncoder
from policy.network.image import ImageEncoder
from policy.network.planner import Planner, PredictedStopLine, Proposals
from policy.network.scorer import Scorer


class Frames(NamedTuple):
    current: EncodedFrame
    previous: EncodedFrame
    history: Tensor  # (B, 4), from `history_features`


class SceneOutputs(NamedTuple):
    """What a network that is not blind adds to its proposals."""

    fields: DrivingFields
    stop_line: PredictedStopLine
    subscore_logits: Tensor  # (B, modes, Subscores)
    lamp_logits: Tensor
    auxiliary: AuxiliaryFields | None


class Outputs(NamedTuple):
    proposals: Proposals
    scene_outputs: SceneOutputs | None = None


class DrivingNetwork(nn.Module):
    """Call `encoder` once for each frame; the network itself plans from two encoded frames."""

    def __init__(self, config: PolicyConfig, load_frozen: FrozenLoader = load_pretrained) -> None:
        super().__init__()
        self.config, lamp_channels = config, 0
        self.trained_labels: frozenset[OptionalLabel] = frozenset(get_args(OptionalLabel))
        if scene := config.scene:
            self.encoder = FrameEncoder(config, load_frozen)
            self.bev = BevEncoder(scene)
            self.fields, self.teaching = driving_head(scene.bev), auxiliary_head(scene.bev)
            self.scorer = Scorer(config, scene)
            lamp_channels = self.encoder.lamps.summary_channels
        self.planner = Planner(config, lamp_channels)

    @property
    def image(self) -> ImageEncoder:
        return self.encoder.image

    def forward(
        self, frames: Frames | None, motion: Tensor, targets_m: Tensor, with_auxiliary: bool = False
    ) -> Outputs:
        if frames is None:
            return Outputs(self.planner(None, None, motion, targets_m)[0])
        bev = self.bev(*frames, targets_m, self.encoder.queries)
        proposals, line, scene = self.planner(bev, frames.current.lamp_summary, motion, targets_m)
        scene_outputs = SceneOutputs(
            DrivingFields(*self.fields(bev.grids[-1])),
            line,
            self.scorer(proposals, bev, scene, motion),
            frames.current.lamp_logits,
            AuxiliaryFields(*self.teaching(bev.grids[-1])) if with_auxiliary else None,
        )
        return Outputs(proposals, scene_outputs)
