"""A model of your own: a pretrained ResNet on the front camera, and an MLP that plans.

carla-pilot train data/mine --model examples/own_network.py --out runs/own
carla-pilot eval --model examples/own_network.py --weights runs/own/weights.safetensors
"""

import numpy as np
import torch
from torch import Tensor, nn
from transformers import ResNetModel

import carla_pilot as cp

POINTS = 40  # in a plan's waypoints, and in its path
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)
STRAIGHT_STEPS_M = [[[0.4, 0.0]], [[1.0, 0.0]]]  # of waypoints at 4 m/s, and of a path


class ResNetPlanner(cp.Model):
    def __init__(self, config: cp.PolicyConfig, width: int = 256) -> None:
        super().__init__(config)  # change `width` with --set policy.model.width=512
        self.resnet = ResNetModel.from_pretrained("microsoft/resnet-18")
        features = self.resnet.config.hidden_sizes[-1] + 5  # with the speed and two targets
        self.mlp = nn.Sequential(
            nn.Linear(features, width), nn.ReLU(), nn.Linear(width, 2 * POINTS * 2)
        )

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.resnet.parameters())  # these learn at a tenth of the rate

    def inputs(self, observation: cp.Observation) -> dict[str, np.ndarray]:
        picture = (observation.pictures[0] / np.float32(255) - IMAGENET_MEAN) / IMAGENET_STD
        state = np.append(observation.target_points_m / 20, observation.motion.speed_mps / 5)
        return {"picture": picture.transpose(2, 0, 1), "state": state}

    def forward(self, batch: cp.Batch) -> Tensor:
        """(B, 2, POINTS, 2): the waypoints and the path, as changes to driving straight on."""
        seen = self.resnet(batch["picture"]).pooler_output.flatten(1)
        changes = self.mlp(torch.cat([seen, batch["state"]], 1)).float().view(-1, 2, POINTS, 2)
        points_m: Tensor = (changes.new_tensor(STRAIGHT_STEPS_M) + 0.1 * changes).cumsum(2)
        return points_m

    def prediction(self, outputs: Tensor) -> cp.Prediction:
        waypoints_m, path_m = outputs[0].cpu().numpy()
        return cp.Prediction([cp.Plan(waypoints_m, path_m)])

    def losses(self, outputs: Tensor, batch: cp.Batch) -> dict[str, Tensor]:
        return {
            "waypoints": nn.functional.l1_loss(outputs[:, 0], batch["waypoints_m"]),
            "path": nn.functional.l1_loss(outputs[:, 1], batch["path_m"]),
        }
