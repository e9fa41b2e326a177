"""Checks what a model predicts, and gives it the form that reranking needs."""

import numpy as np
import torch

from pilot_core.errors import InputError
from planner.plan import PATH_POINTS, WAYPOINTS, Plan, Signal
from planner.prediction import PredictedScene, Prediction, ScenePart, Subscores
from planner.reranking.risk import OCCUPANCY_TIMES_S

ALL_CLEAR: dict[ScenePart, np.ndarray] = {
    "drivable": np.ones((1, 1)),
    "occupancy": np.zeros((len(OCCUPANCY_TIMES_S), 1, 1)),
    "signal": np.zeros(len(Signal)),
}
SHAPES = {
    "drivable": "(rows, columns)",
    "occupancy": f"({len(OCCUPANCY_TIMES_S)}, rows, columns)",
    "signal": f"({len(Signal)},)",
}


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
    scene = _checked_scene(prediction.scene, len(plans)) if prediction.scene else None
    return Prediction(plans, confidences, scene)


def _checked_scene(scene: PredictedScene, plans: int) -> PredictedScene:
    parts, lacks = dict(ALL_CLEAR), set(scene.lacks)
    for name, clear in ALL_CLEAR.items():
        given = getattr(scene, name)
        # Our own fields are large, and stay in single precision.
        part = (
            given if isinstance(given, np.ndarray) and given.dtype == np.float32 else _array(given)
        )
        if not part.size:
            lacks.add(name)
        elif part.ndim != clear.ndim or (name != "drivable" and len(part) != len(clear)):
            raise InputError(f"A scene's {name} has the shape {SHAPES[name]}, not {part.shape}.")
        else:
            parts[name] = part
    subscores = [Subscores(*map(float, row)) for row in scene.subscores] or [Subscores()] * plans
    if len(subscores) != plans:
        raise InputError(f"A scene has {len(subscores)} subscores, but there are {plans} plans.")
    line_m = float(scene.stop_line_m)
    if not line_m:  # a signal with no place cannot be stopped for
        lacks.add("signal")
    drivable, occupancy, signal = parts["drivable"], parts["occupancy"], parts["signal"]
    return PredictedScene(
        scene.extent, drivable, occupancy, signal, line_m, subscores, frozenset(lacks)
    )


def _array(values: object) -> np.ndarray:
    on_cpu = values.detach().cpu().double() if isinstance(values, torch.Tensor) else values
    return np.ascontiguousarray(on_cpu, float)
