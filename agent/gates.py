"""Which of the reranker's safety gates a model gives enough to work with."""

from collections.abc import Collection

from planner.prediction import SCENE_PARTS, Prediction, ScenePart
from planner.reranking.ranking import COLLIDES, CROSSES_STOP_LINE, LEAVES_ROAD, MEETS_A_BODY
from policy.rig import Rig

GATE_NEEDS: dict[str, ScenePart] = {
    LEAVES_ROAD: "drivable",
    COLLIDES: "occupancy",
    CROSSES_STOP_LINE: "signal",
}


def lacking_in(prediction: Prediction) -> frozenset[ScenePart]:
    return prediction.scene.lacks if prediction.scene else SCENE_PARTS


def gates_off(rig: Rig, lacking: Collection[ScenePart]) -> list[str]:
    off = [gate for gate, part in GATE_NEEDS.items() if part in lacking]
    return off if rig.lidar else [*off, MEETS_A_BODY]


def may_creep(rig: Rig, prediction: Prediction) -> bool:
    """Only a model that can tell that the way is clear, or else it would creep past red lights.

    The blind baseline is the exception: if it never pulled away, it would flatter every other.
    """
    is_blind = not (rig.cameras or rig.lidar or rig.radars)
    return is_blind or not lacking_in(prediction) & {"signal", "occupancy"}
