"""Which of the reranker's safety gates a model gives enough to work with."""

from collections.abc import Container
from typing import get_args

from planner.prediction import Prediction
from planner.reranking.ranking import COLLIDES, CROSSES_STOP_LINE, LEAVES_ROAD, MEETS_A_BODY
from policy.config import OptionalLabel
from policy.model import Model
from policy.network.model import DrivingNetwork

GATE_NEEDS: dict[str, OptionalLabel] = {
    LEAVES_ROAD: "lanes",
    COLLIDES: "boxes",
    CROSSES_STOP_LINE: "signals",
}


def gates_off(model: Model, predicts_scene: bool) -> list[str]:
    predicted = _predicted(model, predicts_scene)
    off = [gate for gate, label in GATE_NEEDS.items() if label not in predicted]
    return off if model.config.rig.lidar else [*off, MEETS_A_BODY]


def may_creep(model: Model, prediction: Prediction) -> bool:
    """Only a model that can tell that the way is clear, or else it would creep past red lights.

    The blind baseline is the exception: if it never pulled away, it would flatter every other.
    """
    predicted = _predicted(model, prediction.scene is not None)
    is_blind = isinstance(model, DrivingNetwork) and not model.config.scene
    return is_blind or ("signals" in predicted and "boxes" in predicted)


def _predicted(model: Model, predicts_scene: bool) -> Container[OptionalLabel]:
    if not predicts_scene:
        return ()
    return model.trained_labels if isinstance(model, DrivingNetwork) else get_args(OptionalLabel)
