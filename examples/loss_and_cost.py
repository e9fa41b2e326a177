"""The preset's network, made gentler: one more loss in training, and one more cost in reranking.

It adds no parameter, so it can start from the shipped weights, or drive with them as they are:

carla-pilot eval --model examples/loss_and_cost.py --set costs.speeding=2
"""

from typing import Any

from torch import Tensor

import carla_pilot as cp

WAYPOINT_STEP_S = 0.1
GENTLE_MPS2 = 2.4  # Bench2Drive's limit for a comfortable acceleration
WANTED_MPS = 5.0


class Gentle(cp.PresetModel):
    def losses(self, outputs: Any, batch: cp.Batch) -> dict[str, Tensor]:
        """Weigh the new one with --set driving.loss_weights.harshness=0.1."""
        accelerations_mps2 = outputs.proposals.speeds_mps.diff(dim=-1) / WAYPOINT_STEP_S
        harshness = (accelerations_mps2 - GENTLE_MPS2).relu().mean()
        return super().losses(outputs, batch) | {"harshness": harshness}

    def costs(self, plan: cp.Plan, observation: cp.Observation) -> dict[str, float]:
        return {"speeding": max(float(plan.speeds_mps.max()) - WANTED_MPS, 0.0)}
