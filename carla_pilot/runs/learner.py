"""A model and its weights, tried once before any route is driven with them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from agent.gates import gates_off
from agent.settings import DrivingSettings, PilotSettings
from agent.trial import trial_of
from carla_pilot.console import console
from pilot_core.errors import InputError
from pilot_core.files import sha256, write_whole
from policy.model_files import ModelFile
from policy.network.model import DrivingNetwork
from policy.rig import Rig
from policy.weights import load_model

KEPT_WEIGHTS_FILE = "driven.safetensors"


@dataclass(frozen=True)
class Learner:
    weights: Path
    weights_sha256: str
    model_file: ModelFile | None
    model_sha256: str | None
    rig: Rig
    gates_off: list[str]
    default_settings: DrivingSettings  # with a weight for each of the model's own costs

    @classmethod
    def tried(cls, weights: Path, model_name: str | None) -> "Learner":
        model_file = ModelFile.find(model_name) if model_name else None
        model = load_model(weights, model_file)
        if isinstance(model, DrivingNetwork) and not model_file:
            lacking, costs = model.lacking, list[str]()
        else:
            lacking, costs = trial_of(model)
        return cls(
            weights=weights.resolve(),
            weights_sha256=sha256(weights),
            model_file=model_file,
            model_sha256=model_file.sha256() if model_file else None,
            rig=model.config.rig,
            gates_off=gates_off(model.config.rig, lacking),
            default_settings=DrivingSettings(costs=dict.fromkeys(costs, 1.0)),
        )

    @property
    def model_path(self) -> Path | None:
        return self.model_file.path if self.model_file else None

    def description(self) -> dict[str, object]:
        described: dict[str, object] = {"weights_sha256": self.weights_sha256}
        if file := self.model_file:
            name = ":".join(filter(None, (file.path.name, file.class_name)))
            described |= {"model": name, "model_sha256": self.model_sha256}
        return described | {"gates_off": self.gates_off}

    def say_which_gates_are_off(self) -> None:
        if self.gates_off:
            gates = ", ".join(f'"{gate}"' for gate in self.gates_off)
            console.print(f"These safety gates are off, for lack of what they read: {gates}.")

    def settings_for(self, out: Path, driving: DrivingSettings) -> PilotSettings:
        """For the run in `out`."""
        return self.settings_with(self._kept_weights(out), driving)

    def settings_with(self, weights: Path, driving: DrivingSettings) -> PilotSettings:
        model = str(self.model_file) if self.model_file else None
        return PilotSettings(**dict(driving), weights=weights, model=model)

    def _kept_weights(self, out: Path) -> Path:
        """A run drives with a copy of its own, since a training may replace the file meanwhile."""
        kept = out / KEPT_WEIGHTS_FILE
        if not kept.exists():
            content = self.weights.read_bytes()
            if hashlib.sha256(content).hexdigest() != self.weights_sha256:
                raise InputError(f"{self.weights} changed while the run was starting.")
            write_whole(kept, content)
        return kept
