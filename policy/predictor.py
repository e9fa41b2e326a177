"""Runs any model on the observations of one drive."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from pilot_core.errors import InputError
from planner.prediction import Prediction
from policy.checking import checked
from policy.config import is_multiple
from policy.hardware import best_device
from policy.model import Model, as_tensors
from policy.observation import Observation


class Pending(NamedTuple):
    """A GPU may still be working. `prediction` waits for it."""

    observation: Observation  # as the model got it
    first_picture: np.ndarray | None  # if the rig has a camera
    prediction: Callable[[], Prediction]


class Predictor:
    """Call `start` or `predict` every `config.replan_s` of one drive."""

    def __init__(self, model: Model, device: torch.device | None = None) -> None:
        self.device, self.config = device or best_device(), model.config
        self.model = model.to(self.device).eval()
        if not is_multiple(model.history_s, self.config.replan_s):
            raise InputError(f"The model's history_s must be a multiple of {self.config.replan_s}.")
        self.history_steps = round(model.history_s / self.config.replan_s)
        self._earlier: deque[Observation] = deque(maxlen=self.history_steps)

    def predict(self, observation: Observation) -> Prediction:
        return self.start(observation).prediction()

    def start(self, observation: Observation, with_history: bool = True) -> Pending:
        seen = self.with_previous(observation, with_history)
        inputs = as_tensors(self.model.inputs(seen))
        with torch.no_grad():
            batch = {name: value[None].to(self.device) for name, value in inputs.items()}
            outputs = self.model(self.model.on_device(batch))
        first_picture = seen.pictures[0] if seen.jpegs else None
        return Pending(seen, first_picture, partial(self.prediction, outputs))

    def with_previous(self, observation: Observation, with_history: bool) -> Observation:
        """Call it once for each observation."""
        has_previous = with_history and 0 < self.history_steps == len(self._earlier)
        seen = replace(observation, previous=self._earlier[0]) if has_previous else observation
        self._earlier.append(observation)
        return seen

    @torch.no_grad()
    def prediction(self, outputs: object) -> Prediction:
        return checked(self.model.prediction(outputs))
