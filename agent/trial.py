"""Takes a user's model through one decision, so that a fault shows before hours are spent on it."""

from typing import NamedTuple

import torch

from agent.decision import Decision
from agent.gates import lacking_in
from pilot_core.errors import InputError
from planner.prediction import ScenePart
from planner.reranking.ranking import rerank
from planner.reranking.weights import Scoring
from policy.inference import predictor_for
from policy.made_up import made_up_observation
from policy.model import Model
from policy.model_files import users_fault


class Trial(NamedTuple):
    lacking: frozenset[ScenePart]
    cost_names: list[str]


def trial_of(model: Model) -> Trial:
    """It leaves the model on the CPU, in evaluation mode."""
    seen, _ = made_up_observation(model.config.rig, 0, model.config.replan_s)
    try:
        prediction, targets_m = predictor_for(model).predict(seen), seen.target_points_m
        scoring = Scoring(costs=lambda plan: model.costs(plan, seen))
        candidates = rerank(prediction, seen.motion, targets_m[0], scoring=scoring)
        Decision(prediction, candidates, targets_m).described(with_fields=True)
        return Trial(lacking_in(prediction), list(model.costs(prediction.plans[0], seen)))
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The model {type(model).__name__} fails on a made-up observation: {users_fault(error)}"
        ) from error
    finally:
        model.cpu()
        torch.cuda.empty_cache()  # other processes do the driving, and need the memory
