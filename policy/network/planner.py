"""Proposes the modes. It drafts a path, reads the BEV along it, then sets speeds and refines."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from planner.plan import PATH_POINTS, PATH_STEP_M, Signal
from policy.config import PolicyConfig, SceneConfig
from policy.inputs import MOTION_FEATURES, MOTION_SCALES
from policy.network.anchors import HEADING_KNOTS, Anchors, travelled
from policy.network.attention import blocks
from policy.network.bev import Bev, read_along
from policy.network.layers import add_constants, head, in_full_precision, perceptron

TARGET_FEATURES = 14  # from `_target_features`: five for each target, and four for the leg between
BEHAVIOURS = 8  # one for each field of the training labels' `Behaviours`

# These size the inputs of two flattening layers. More keeps more detail, for more weights.
ALONG_PATH_CHANNELS = 12  # for each path point
OVERVIEW_FEATURES = 2048  # shared among the BEV's tokens, however many the preset has

SPEED_SCALE_MPS = float(MOTION_SCALES[0])  # turns the motion input back into a speed


class Proposals(NamedTuple):
    draft_path_m: Tensor  # (B, PATH_POINTS, 2)
    paths_m: Tensor  # (B, modes, PATH_POINTS, 2)
    speeds_mps: Tensor  # (B, modes, WAYPOINTS); below zero means standing
    waypoints_m: Tensor  # (B, modes, WAYPOINTS, 2): each path, travelled at its speeds
    anchor_speeds_mps: Tensor
    anchor_offsets_m: Tensor  # (modes, PATH_POINTS)
    confidence_logits: Tensor  # (B, modes)
    behaviour_logits: Tensor  # (B, BEHAVIOURS)


class PredictedStopLine(NamedTuple):
    signal_logits: Tensor  # (B, len(Signal))
    place_logits: Tensor  # (B, PATH_POINTS): which path point the line is at
    distance_m: Tensor  # (B,)


class SceneReader(nn.Module):
    """All that the planner takes from the sensors."""

    along_m: Tensor

    def __init__(self, config: PolicyConfig, scene: SceneConfig, lamp_channels: int) -> None:
        super().__init__()
        self._scene, width, bev = scene, config.planner.channels, scene.bev
        rows, columns = scene.extent.shape(bev.token_m)
        each = max(OVERVIEW_FEATURES // (rows * columns), 2)
        self.overview = nn.Sequential(
            nn.LayerNorm(bev.channels),
            nn.Linear(bev.channels, each),
            nn.SiLU(),
            nn.Flatten(),
            nn.Linear(rows * columns * each, width),
        )
        read = sum(bev.decoder_channels[-2:])
        self.along_path = nn.Sequential(
            nn.Conv1d(read + 2, read, 3, padding=1),
            nn.SiLU(),
            nn.Conv1d(read, ALONG_PATH_CHANNELS + 1, 3, padding=1),
        )
        self.read_path = nn.Linear(ALONG_PATH_CHANNELS * PATH_POINTS, width)
        self.read_lamps = perceptron(lamp_channels + 2, width, width)
        self.signal = head(width, len(Signal))
        self.read_tokens = blocks(2, config.planner, bev.channels)
        add_constants(self, along_m=PATH_STEP_M * torch.arange(1.0, PATH_POINTS + 1))

    def follow(self, bev: Bev, path_m: Tensor) -> tuple[Tensor, Tensor]:
        """What lies along a path, and the logits of the stop line's place on it."""
        read = torch.cat([read_along(bev, path_m[:, None], self._scene)[:, 0], path_m / 20], -1)
        along = self.along_path(read.transpose(1, 2))
        return self.read_path(along[:, 1:].flatten(1)), along[:, 0]

    def obey(
        self, state: Tensor, lamps: Tensor, place_logits: Tensor
    ) -> tuple[Tensor, PredictedStopLine]:
        line_m = place_logits.softmax(dim=1) @ self.along_m
        line = torch.stack([line_m / 15, torch.exp(-line_m / 6) * 3], 1).detach()
        state = state + self.read_lamps(torch.cat([2 * lamps, line], 1))
        return state, PredictedStopLine(self.signal(state), place_logits, line_m)


class Planner(nn.Module):
    def __init__(self, config: PolicyConfig, lamp_channels: int) -> None:
        super().__init__()
        width, modes = config.planner.channels, config.planner.modes
        self.anchors = Anchors(config.planner)
        self.reader = SceneReader(config, config.scene, lamp_channels) if config.scene else None
        self.targets = perceptron(TARGET_FEATURES, width, width)
        self.motion = perceptron(MOTION_FEATURES, width, width)
        # Every mode starts at its anchor, on a straight path.
        self.draft = head(width, HEADING_KNOTS, starts_at_zero=True)
        self.refine = head(width, HEADING_KNOTS, starts_at_zero=True)
        self.changes = head(width, self.anchors.change_features, starts_at_zero=True)
        self.think = head(width, width)
        self.queries = nn.Parameter(0.5 * torch.randn(modes, width))
        self.confer = blocks(config.planner.self_layers, config.planner)
        self.confidence = head(width, modes)
        self.behaviours = nn.Linear(width, BEHAVIOURS)

    def forward(
        self, bev: Bev | None, lamps: Tensor | None, motion: Tensor, targets_m: Tensor
    ) -> tuple[Proposals, PredictedStopLine | None, Tensor]:
        """Also returns what it knows of the scene, for the scorer."""
        reader, line = self.reader, None
        overview = reader.overview(bev.tokens[-1]).float() if reader and bev else 0.0
        with in_full_precision(motion):
            state = overview + self.targets(_target_features(targets_m))
            draft_rad = self.draft(state)
            draft_m = self.anchors.path_m(draft_rad)
            if reader and bev:
                along, place_logits = reader.follow(bev, draft_m.detach())
                state = state + along
            # The path and the signal are judged without the ego's motion, so they cannot copy it.
            path_rad = draft_rad.detach() + 0.3 * self.refine(state)
            if reader and lamps is not None:
                state, line = reader.obey(state, lamps, place_logits)
            moving = state + self.motion(2 * motion)
            modes = (moving + self.think(moving))[:, None] + self.queries
        if reader and bev:
            for block, tokens in zip(reader.read_tokens, bev.tokens, strict=True):
                modes = block(modes, tokens)
        for block in self.confer:
            modes = block(modes)
        with in_full_precision(motion):
            anchors_mps = self.anchors.speeds_mps(motion[:, 0] * SPEED_SCALE_MPS)
            paths_m, speeds_mps = self.anchors.changed(path_rad, anchors_mps, self.changes(modes))
            proposals = Proposals(
                draft_path_m=draft_m,
                paths_m=paths_m,
                speeds_mps=speeds_mps,
                waypoints_m=travelled(paths_m, speeds_mps),
                anchor_speeds_mps=anchors_mps,
                anchor_offsets_m=self.anchors.offsets_m,
                confidence_logits=self.confidence(modes).diagonal(dim1=1, dim2=2),
                behaviour_logits=self.behaviours(modes.mean(dim=1)),
            )
        return proposals, line, state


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
