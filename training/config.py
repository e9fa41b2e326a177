"""A preset: a policy, and how to train each of its stages."""

from collections.abc import Mapping

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from pilot_core.settings import Settings
from policy.config import PolicyConfig


class TrainingConfig(Settings):
    epochs: PositiveInt
    batch_size: PositiveInt  # on each device
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    pretrained_rate_share: PositiveFloat = 0.1  # for the parameters that are pretrained
    # Over the model's own. Each is by the name of a loss.
    loss_weights: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    average_decay: float = Field(0.998, ge=0, lt=1)
    augment: bool = True
    validation_share: float = Field(0.04, ge=0, lt=1)

    def loss_weights_over(self, models_own: Mapping[str, float]) -> dict[str, float]:
        return {**models_own, **self.loss_weights}


class Preset(Settings):
    policy: PolicyConfig
    perception: TrainingConfig | None = None
    driving: TrainingConfig
