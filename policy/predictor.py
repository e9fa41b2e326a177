"""Runs any model on the observations of one drive."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from pilot_core.errors import InputError
from planner.plan import PATH_POINTS, WAYPOINTS, Plan
from planner.prediction import Prediction
from policy.config import is_multiple
from policy.hardware import best_device
from policy.model import Model, as_tensors
from policy.observation import Observation


class Pending(NamedTuple):
    """A GPU may still be working. `prediction` waits for it."""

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
        has_previous = with_history and 0 < self.history_steps == len(self._earlier)
        seen = replace(observation, previous=self._earlier[0]) if has_previous else observation
        self._earlier.append(observation)
        inputs = as_tensors(self.model.inputs(seen))
        with torch.no_grad():
            batch = {name: value[None].to(self.device) for name, value in inputs.items()}
            outputs = self.model(self.model.on_device(batch))
        first_picture = seen.pictures[0] if seen.jpegs else None
        return Pending(first_picture, partial(self.prediction, outputs))

    @torch.no_grad()
    def prediction(self, outputs: object) -> Prediction:
        return checked(self.model.prediction(outputs))


def checked(prediction: Prediction) -> Prediction:
    """With the arrays that reranking needs, whatever kind of array the model gave."""
    if not isinstance(prediction, Prediction):
        raise InputError(f"prediction() must return a Prediction, not {type(prediction).__name__}.")
    plans = [Plan(_array(plan.waypoints_m), _array(plan.path_m)) for plan in prediction.plans]
    for plan in plans:
        if (plan.waypoints_m.shape, plan.path_m.shape) != ((WAYPOINTS, 2), (PATH_POINTS, 2)):
            raise InputError(
                f"A Plan has waypoints of shape {(WAYPOINTS, 2)} and a path of shape "
                f"{(PATH_POINTS, 2)}, not {plan.waypoints_m.shape} and {plan.path_m.shape}."
            )
    confidences = _array(prediction.confidences)
    if not plans or confidences.shape != (len(plans),):
        raise InputError(
            f"A Prediction needs a plan or more, and a confidence for each. This one has "
            f"{len(plans)} plans, and confidences of shape {confidences.shape}."
        )
    return replace(prediction, plans=plans, confidences=confidences)


def _array(values: object) -> np.ndarray:
    on_cpu = values.detach().cpu().double() if isinstance(values, torch.Tensor) else values
    return np.ascontiguousarray(on_cpu, float)
