"""Small models as users write them, sound and faulty."""

import numpy as np
import torch
from torch import nn

import carla_pilot as cp


class Cruiser(cp.Model):
    """Goes straight on at one learned speed, whatever it sees."""

    def __init__(self, config, start_mps=4.0):
        super().__init__(config)
        self.speed_mps = nn.Parameter(torch.tensor(float(start_mps)))
        self.unused = nn.Linear(1, 1)  # as a pretrained backbone's classifier often is
        self.register_buffer("mask", torch.tensor([0.0, -torch.inf]))
        self.register_buffer("indices", torch.arange(1000))

    def inputs(self, observation):
        return {"points_m": observation.lidar_m, "radar": observation.radar}

    def forward(self, batch):
        assert batch.keys() == {"points_m", "radar"}
        return self.speed_mps.expand(len(batch["points_m"]))

    def prediction(self, outputs):
        ahead_m = float(outputs[0]) * 0.1 * np.arange(1, 41)
        return cp.Prediction([cp.Plan.from_waypoints(np.outer(ahead_m, (1, 0)))])

    def losses(self, outputs, batch):
        return {
            "speed": nn.functional.mse_loss(outputs, batch["speeds_mps"].mean(1)),
            "hurry": -outputs.mean(),
        }


class Remembering(Cruiser):
    history_s = 0.5

    def inputs(self, observation):
        previous = observation.previous
        return {"age_s": np.array(observation.time_s - previous.time_s if previous else -1.0)}

    def forward(self, batch):
        return batch["age_s"]


class ShortPlans(Cruiser):
    def prediction(self, outputs):
        return cp.Prediction([cp.Plan(np.zeros((8, 2)), np.zeros((40, 2)))])


class Raising(Cruiser):
    def inputs(self, observation):
        return {"third": observation.pictures[7]}


class TakesALabelsName(Cruiser):
    def inputs(self, observation):
        return {"path_m": np.zeros(2)}


class Unfinished(cp.Model):
    def inputs(self, observation):
        return {}
