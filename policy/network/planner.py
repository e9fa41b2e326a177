"""Proposes the modes. It drafts a path, reads the BEV along it, then sets speeds and refines."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from planner.plan import PATH_POINTS, PATH_STEP_M, WAYPOINT_TIMES_S, WAYPOINTS, Signal
from policy.config import PolicyConfig
from policy.inputs import MOTION_FEATURES, MOTION_SCALES
from policy.network.decoder import DecodedBev
from policy.network.layers import perceptron, sample_bev

TARGET_FEATURES = 14
ALONG_PATH_CHANNELS = 12
HEADING_KNOTS = 14
ANCHOR_ACCELERATION_MPS2, ANCHOR_BRAKING_MPS2, ANCHOR_HARD_BRAKING_MPS2 = 2.4, 2.8, 6.0


class Proposals(NamedTuple):
    draft_path_m: Tensor  # (B, PATH_POINTS, 2)
    paths_m: Tensor  # (B, modes, PATH_POINTS, 2)
    speeds_mps: Tensor  # (B, modes, WAYPOINTS); below zero means standing
    anchor_speeds_mps: Tensor
    confidence_logits: Tensor  # (B, modes)
    signal_logits: Tensor  # (B, len(Signal))
    stop_line_logits: Tensor  # (B, PATH_POINTS): which path point the line is at
    stop_line_m: Tensor  # (B,)


class Planner(nn.Module):
    mode_speeds_mps: Tensor
    times_s: Tensor
    along_m: Tensor
    knots_to_steps: Tensor

    def __init__(self, config: PolicyConfig, signal_channels: int) -> None:
        super().__init__()
        self._extent, width, bev = config.extent, config.planner_channels, config.bev_channels
        # Knots crowd near the car, where the path decides the steering.
        steps = torch.linspace(0, 1, PATH_POINTS) ** 0.7 * (HEADING_KNOTS - 1)
        constants = {
            "mode_speeds_mps": torch.tensor(config.mode_speeds_mps),
            "times_s": torch.tensor(WAYPOINT_TIMES_S[1:], dtype=torch.float32),
            "along_m": PATH_STEP_M * torch.arange(1.0, PATH_POINTS + 1),
            "knots_to_steps": (1 - (steps - torch.arange(HEADING_KNOTS)[:, None]).abs()).relu(),
        }
        for name, value in constants.items():
            self.register_buffer(name, value, persistent=False)
        self.targets = perceptron(TARGET_FEATURES, width, width)
        self.draft = nn.Sequential(nn.LayerNorm(width), perceptron(width, width, HEADING_KNOTS))
        self.along_path = nn.Sequential(
            nn.Conv1d(3 * bev + 2, 2 * bev, 3, padding=1),
            nn.SiLU(),
            nn.Conv1d(2 * bev, ALONG_PATH_CHANNELS + 1, 3, padding=1),
        )
        self.read_path = nn.Linear(ALONG_PATH_CHANNELS * PATH_POINTS, width)
        self.read_signal = perceptron(signal_channels + 2, width, width)
        self.motion = perceptron(MOTION_FEATURES, width, width)
        self.signal = nn.Sequential(nn.LayerNorm(width), perceptron(width, width, len(Signal)))
        self.refine = nn.Sequential(nn.LayerNorm(width), perceptron(width, width, HEADING_KNOTS))
        self.think = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), perceptron(width, 2 * width, width))
            for _ in range(2)
        )
        self.queries = nn.Parameter(0.5 * torch.randn(len(config.mode_speeds_mps), width))
        self.modes = nn.Sequential(
            nn.LayerNorm(width), perceptron(width, width, WAYPOINTS + HEADING_KNOTS)
        )
        self.confidence = nn.Sequential(
            nn.LayerNorm(width), perceptron(width, width, len(self.queries))
        )
        with torch.no_grad():  # start at the anchors, on a straight path
            for head in (self.draft, self.refine, self.modes):
                for parameter in list(head.parameters())[-2:]:
                    parameter.zero_()

    def forward(
        self, bev: DecodedBev, signals: Tensor, motion: Tensor, targets_m: Tensor
    ) -> Proposals:
        # Metres and radians need more precision than BF16 has.
        with torch.autocast(motion.device.type, enabled=False):
            scene = bev.scene.float() + self.targets(_target_features(targets_m))
            draft_rad = self.draft(scene)
            draft_m = self._path(draft_rad)
            stops_m = draft_m.detach()
            read = [
                sample_bev(f, stops_m[:, None], self._extent)[:, :, 0]
                for f in (bev.fine, bev.middle)
            ]
            along = self.along_path(torch.cat([*read, stops_m.transpose(1, 2) / 20], 1))
            line_logits = along[:, 0]
            line_m = line_logits.softmax(dim=1) @ self.along_m
            line = torch.stack([line_m / 15, torch.exp(-line_m / 6) * 3], 1).detach()
            state = scene + self.read_path(along[:, 1:].flatten(1))
            # The path and the signal are judged without the ego's motion, so they cannot copy it.
            path_rad = draft_rad.detach() + 0.3 * self.refine(state)
            state = state + self.read_signal(torch.cat([2 * signals.float(), line], 1))
            signal_logits = self.signal(state)
            state = state + self.motion(2 * motion)
            for block in self.think:
                state = state + block(state)
            changes = self.modes(state[:, None] + self.queries)
            anchors_mps = self._anchors(motion[:, 0] * MOTION_SCALES[0])
            return Proposals(
                draft_path_m=draft_m,
                paths_m=self._path(path_rad[:, None] + 0.02 * changes[..., WAYPOINTS:]),
                speeds_mps=anchors_mps + changes[..., :WAYPOINTS],
                anchor_speeds_mps=anchors_mps,
                confidence_logits=self.confidence(state),
                signal_logits=signal_logits,
                stop_line_logits=line_logits,
                stop_line_m=line_m,
            )

    def _path(self, knots_rad: Tensor) -> Tensor:
        headings_rad = knots_rad @ self.knots_to_steps
        return PATH_STEP_M * torch.stack([headings_rad.cos(), headings_rad.sin()], -1).cumsum(-2)

    def _anchors(self, speed_mps: Tensor) -> Tensor:
        """Each mode tends from the present speed to its own. A mode that stops brakes hard."""
        goals_mps, now_mps = self.mode_speeds_mps[:, None], speed_mps[:, None, None]
        braking_mps2 = torch.where(goals_mps > 0, ANCHOR_BRAKING_MPS2, ANCHOR_HARD_BRAKING_MPS2)
        slowest_mps = now_mps - braking_mps2 * self.times_s
        return goals_mps.clamp(slowest_mps, now_mps + ANCHOR_ACCELERATION_MPS2 * self.times_s)


def _target_features(targets_m: Tensor) -> Tensor:
    distances_m = targets_m.norm(dim=-1, keepdim=True)
    leg_m = targets_m[:, 1] - targets_m[:, 0]
    each = [
        targets_m / (distances_m + 1.0),
        (targets_m / 25).clamp(-3, 3),
        torch.tanh(targets_m[..., 1:] / 4),
    ]
    leg = [leg_m / (leg_m.norm(dim=-1, keepdim=True) + 1.0), torch.tanh(leg_m / 15)]
    return torch.cat([torch.cat(each, -1).flatten(1), *leg], 1)
