"""Turns the network's outputs for one frame into what the reranker takes."""

from collections.abc import Container

import numpy as np
from torch import Tensor

from planner.bev import BevExtent
from planner.plan import Plan
from planner.prediction import PredictedScene, Prediction, ScenePart, Subscores
from planner.reranking.pooling import pooled
from policy.config import OptionalLabel
from policy.network.outputs import Outputs, SceneOutputs

PART_LEARNED_FROM: dict[ScenePart, OptionalLabel] = {
    "drivable": "lanes",
    "occupancy": "boxes",
    "signal": "signals",
}


def lacking_without(trained_labels: Container[OptionalLabel]) -> frozenset[ScenePart]:
    return frozenset(p for p, label in PART_LEARNED_FROM.items() if label not in trained_labels)


def prediction_of(
    outputs: Outputs, extent: BevExtent | None, trained_labels: Container[OptionalLabel]
) -> Prediction:
    proposals, scene_outputs = outputs
    modes = zip(_first(proposals.waypoints_m), _first(proposals.paths_m), strict=True)
    plans = [Plan(*mode) for mode in modes]
    confidences = pooled(plans, _first(proposals.confidence_logits.softmax(1)))
    if not (scene_outputs and extent):
        return Prediction(plans, confidences)
    return Prediction(plans, confidences, _scene(scene_outputs, extent, trained_labels))


def _scene(
    outputs: SceneOutputs, extent: BevExtent, trained_labels: Container[OptionalLabel]
) -> PredictedScene:
    """A head that never saw its labels says that all is clear."""
    drivable, occupancy = (field[0].sigmoid().cpu().numpy() for field in outputs.fields)
    subscores = [Subscores(*row) for row in _first(outputs.subscore_logits.sigmoid()).tolist()]
    if "lanes" not in trained_labels:
        drivable = np.ones_like(drivable)
        subscores = [scores._replace(on_road=1.0) for scores in subscores]
    if "boxes" not in trained_labels:
        occupancy = 0 * occupancy
        subscores = [scores._replace(collision=0.0) for scores in subscores]
    signal = _first(outputs.stop_line.signal_logits.softmax(1)) * ("signals" in trained_labels)
    line_m = float(outputs.stop_line.distance_m)
    return PredictedScene(
        extent, drivable[0], occupancy, signal, line_m, subscores, lacking_without(trained_labels)
    )


def _first(batch: Tensor) -> np.ndarray:
    return batch[0].cpu().double().numpy()
