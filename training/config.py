"""A preset: a policy, and how to train it."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from planner.settings import Settings
from policy.config import PolicyConfig


class TrainingConfig(Settings):
    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    validation_share: float = Field(ge=0, lt=1)


class Preset(Settings):
    policy: PolicyConfig
    training: TrainingConfig
