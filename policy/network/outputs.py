"""What the presets' network returns."""

from typing import NamedTuple

from torch import Tensor

from policy.network.fields import AuxiliaryFields, DrivingFields
from policy.network.planner import PredictedStopLine, Proposals


class SceneOutputs(NamedTuple):
    """What a network that is not blind adds to its proposals."""

    fields: DrivingFields
    stop_line: PredictedStopLine
    subscore_logits: Tensor  # (B, modes, Subscores)
    lamp_logits: Tensor
    auxiliary: AuxiliaryFields | None


class Outputs(NamedTuple):
    proposals: Proposals
    scene: SceneOutputs | None = None
