"""Predicts what would come of each proposal. It cannot change them: they reach it detached."""

import torch
from torch import Tensor, nn

from pilot_core.frames import EGO_HALF_LENGTH_M
from planner.plan import WAYPOINT_STEP_S, WAYPOINTS
from planner.prediction import Subscores
from policy.config import PolicyConfig, SceneConfig
from policy.inputs import MOTION_FEATURES
from policy.network.anchors import travelled
from policy.network.attention import Block
from policy.network.bev import Bev, read_along
from policy.network.layers import add_constants, head, in_full_precision, perceptron
from policy.network.planner import Proposals

JUDGED_WAYPOINTS = 30  # the next 3 s, which is as far as the labels' recorded futures go
JUDGED_EVERY = 3  # 0.3 s, in which the car covers less than its own length up to 16 m/s
READ_CHANNELS = 16  # for each step; few, because all the steps are flattened into one layer


class Scorer(nn.Module):
    lead_mps: Tensor

    def __init__(self, config: PolicyConfig, scene: SceneConfig) -> None:
        super().__init__()
        self._scene, width, steps = scene, config.planner.channels, JUDGED_WAYPOINTS // JUDGED_EVERY
        read = sum(scene.bev.decoder_channels[-2:])
        self.each_step = perceptron(read + 4, read, READ_CHANNELS)
        self.embed = perceptron(steps * (READ_CHANNELS + 1), width, width)
        self.scene = nn.Linear(width, width)
        self.read_tokens = Block(config.planner, scene.bev.channels)
        self.motion = nn.Linear(MOTION_FEATURES, width)
        self.logits = head(width, len(Subscores._fields))
        add_constants(
            self, lead_mps=(torch.arange(WAYPOINTS) == 0) * EGO_HALF_LENGTH_M / WAYPOINT_STEP_S
        )

    def forward(self, proposals: Proposals, bev: Bev, scene: Tensor, motion: Tensor) -> Tensor:
        """(B, modes, Subscores) logits."""
        judged = slice(JUDGED_EVERY - 1, JUDGED_WAYPOINTS, JUDGED_EVERY)
        with in_full_precision(motion):
            speeds_mps = proposals.speeds_mps.detach().relu()
            # The car's front is what meets things, and it is half a length farther along.
            fronts_m = travelled(proposals.paths_m.detach(), speeds_mps + self.lead_mps)[
                :, :, judged
            ]
            speeds = speeds_mps[:, :, judged, None] / 5
            when = torch.linspace(-1, 1, speeds.shape[2], device=motion.device)[:, None]
            read = read_along(bev, fronts_m, self._scene)
            steps = torch.cat([read, fronts_m / 20, speeds, when.expand_as(speeds)], -1)
        tokens = self.embed(torch.cat([self.each_step(steps), speeds], -1).flatten(2))
        tokens = self.read_tokens(tokens + self.scene(scene)[:, None], bev.tokens[-1])
        with in_full_precision(motion):
            logits: Tensor = self.logits(tokens.float() + self.motion(2 * motion)[:, None])
        return logits
