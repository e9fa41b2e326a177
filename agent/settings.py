"""What the learned agent can be told."""

from pathlib import Path

from pydantic import Field

from agent.parts import Part
from pilot_core.settings import Settings
from planner.control import ControlGains
from planner.reranking.weights import RerankingWeights


class DrivingSettings(Settings):
    """All that lies between the model and the pedals. `--set` changes these."""

    reranking: RerankingWeights = RerankingWeights()
    costs: dict[str, float] = Field(default_factory=dict)  # the weights of the model's own
    control: ControlGains = ControlGains()


class PilotSettings(DrivingSettings):
    weights: Path
    model: str | None = None  # as for --model
    drive_log: Path | None = None
    logs_fields: bool = False
    without: tuple[Part, ...] = ()
