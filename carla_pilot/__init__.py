"""End-to-end driving for CARLA: collect data, train a model, drive it and score it.

docs/library.md describes each name. Each is imported when it is first used, so that importing
this package is quick and loads no torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from carla_pilot.gym.registration import register_with_gymnasium
from pilot_core.module_names import modules_of

if TYPE_CHECKING:
    from carla_pilot.collecting import collect
    from carla_pilot.dataset import Dataset
    from carla_pilot.evaluating import evaluate
    from carla_pilot.gym.environment import CarlaPilotEnv, SavedEpisode
    from carla_pilot.posing import pose
    from carla_pilot.replaying import Replayed, replay
    from carla_pilot.runs.results import RoutesFailedError, RunResults
    from carla_pilot.scoring import Scores, score, table
    from carla_pilot.training import train
    from pilot_core.errors import InputError
    from pilot_eval.guard import guarded_environment
    from pilot_eval.scoring.table import SeedTable
    from planner.bev import BevExtent
    from planner.plan import Plan, Signal
    from planner.prediction import PredictedScene, Prediction, Subscores
    from policy.config import PolicyConfig
    from policy.model import Batch, Model
    from policy.observation import Observation
    from training.presets import PresetModel

__all__ = [
    "Batch",
    "BevExtent",
    "CarlaPilotEnv",
    "Dataset",
    "InputError",
    "Model",
    "Observation",
    "Plan",
    "PolicyConfig",
    "PredictedScene",
    "Prediction",
    "PresetModel",
    "Replayed",
    "RoutesFailedError",
    "RunResults",
    "SavedEpisode",
    "Scores",
    "SeedTable",
    "Signal",
    "Subscores",
    "collect",
    "evaluate",
    "guarded_environment",
    "pose",
    "replay",
    "score",
    "table",
    "train",
]
_NAMES_BY_MODULE = {
    "carla_pilot.collecting": ("collect",),
    "carla_pilot.dataset": ("Dataset",),
    "carla_pilot.evaluating": ("evaluate",),
    "carla_pilot.gym.environment": ("CarlaPilotEnv", "SavedEpisode"),
    "carla_pilot.posing": ("pose",),
    "carla_pilot.replaying": ("Replayed", "replay"),
    "carla_pilot.runs.results": ("RoutesFailedError", "RunResults"),
    "carla_pilot.scoring": ("Scores", "score", "table"),
    "carla_pilot.training": ("train",),
    "pilot_core.errors": ("InputError",),
    "pilot_eval.guard": ("guarded_environment",),
    "pilot_eval.scoring.table": ("SeedTable",),
    "planner.bev": ("BevExtent",),
    "planner.plan": ("Plan", "Signal"),
    "planner.prediction": ("PredictedScene", "Prediction", "Subscores"),
    "policy.config": ("PolicyConfig",),
    "policy.model": ("Batch", "Model"),
    "policy.observation": ("Observation",),
    "training.presets": ("PresetModel",),
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                with modules_of(ours=True):
                    return getattr(import_module(module), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)


register_with_gymnasium()
