"""Joins the current BEV with the previous one and the route's targets, and reasons over it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from policy.config import SceneConfig
from policy.network.attention import blocks, grid_places, rotations
from policy.network.frame import EncodedFrame
from policy.network.geometry import ColumnEncoding
from policy.network.layers import (
    Doubling,
    add_constants,
    convolution,
    grid_of,
    sample_bev,
    tokens_of,
)

TARGET_SPREAD_M = 4.0  # of the target's mark on the cells: about a lane, so it singles one out
GUIDE_CHANNELS = 8  # a cell's place (2), its way to each target (4), nearness, and a history flag

# Each field is one narrow layer on the decoded features, and Adam moves a weight by about the
# learning rate a step. At a spread of 1, a sparse field is slow to rise above its prior.
FIRST_DECODED_SPREAD = 5.0


class Bev(NamedTuple):
    tokens: list[Tensor]  # after the middle layer, and after the last
    grids: list[Tensor]  # from each of the decoder's stages, the finest last


class BevEncoder(nn.Module):
    cell_centres_m: Tensor
    token_centres_m: Tensor
    turns: Tensor

    def __init__(self, scene: SceneConfig) -> None:
        super().__init__()
        self._scene, bev, widths = scene, scene.bev, scene.bev.cell_channels
        self.merge = nn.ModuleList(
            nn.Conv2d(inputs, widths[0], 1, bias=False)
            for inputs in (widths[0], widths[0], GUIDE_CHANNELS)
        )
        self.merged = nn.Sequential(nn.BatchNorm2d(widths[0]), nn.ReLU(inplace=True))
        self.down = nn.ModuleList(
            nn.Sequential(convolution(inputs, outputs, 3, 2), convolution(outputs, outputs))
            for inputs, outputs in zip(widths, widths[1:], strict=False)  # noqa: RUF007
        )
        self.to_tokens = nn.Conv2d(widths[-1], bev.channels, 1)
        self.read_history = blocks(bev.history_layers, bev, bev.channels)
        self.registers = nn.Parameter(0.02 * torch.randn(bev.registers, bev.channels))
        self.layers = blocks(bev.layers, bev)
        self.norm = nn.LayerNorm(bev.channels)
        decoded = bev.decoder_channels
        self.up = nn.ModuleList(map(Doubling, (bev.channels, *decoded), decoded))
        self.skips = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 1)
            for inputs, outputs in zip(widths[-2::-1], decoded, strict=False)
        )
        self.finish = convolution(decoded[-1], decoded[-1])
        nn.init.constant_(self.finish[1].get_parameter("weight"), FIRST_DECODED_SPREAD)
        places = grid_places(*scene.extent.shape(bev.token_m))
        add_constants(
            self,
            cell_centres_m=scene.extent.centres_m(bev.cell_m),
            token_centres_m=scene.extent.centres_m(bev.token_m).reshape(-1, 2),
            turns=rotations(torch.cat([torch.zeros(bev.registers, 2), places]), bev),
        )

    def forward(
        self,
        frame: EncodedFrame,
        previous: EncodedFrame,
        history: Tensor,
        targets_m: Tensor,
        columns: ColumnEncoding,
    ) -> Bev:
        cells, registers = frame.cells, len(self.registers)
        parts = cells, self.aligned_cells(previous.cells, history), self._guides(history, targets_m)
        first, *others = (
            layer(part.to(cells.dtype, memory_format=torch.channels_last))
            for layer, part in zip(self.merge, parts, strict=True)
        )
        levels = [cells + self.merged(sum(others, first))]
        for stage in self.down:
            levels.append(stage(levels[-1]))
        tokens = frame.tokens + tokens_of(self.to_tokens(levels[-1]))
        tokens = self._with_history(tokens, previous.tokens, history, columns)
        tokens = torch.cat([self.registers.expand(len(tokens), -1, -1).to(tokens.dtype), tokens], 1)
        layers = []
        for block in self.layers:
            tokens = block(tokens, turns=self.turns)
            layers.append(tokens[:, registers:])
        grids = [grid_of(self.norm(layers[-1]), levels[-1].shape[2])]
        for number, stage in enumerate(self.up):
            skip = self.skips[number](levels[-2 - number]) if number < len(self.skips) else None
            grids.append(stage(grids[-1], skip))
        grids[-1] = self.finish(grids[-1])
        return Bev([layers[len(layers) // 2 - 1], layers[-1]], grids[1:])

    def aligned_cells(self, previous: Tensor, history: Tensor) -> Tensor:
        """The previous frame's cells, moved into the current ego frame."""
        x_m, y_m, yaw_rad, valid = history[:, :, None, None].unbind(1)
        forward_m, right_m = self.cell_centres_m.unbind(-1)
        cos, sin = yaw_rad.cos(), yaw_rad.sin()
        then_m = [x_m + cos * forward_m - sin * right_m, y_m + sin * forward_m + cos * right_m]
        return sample_bev(previous, torch.stack(then_m, -1), self._scene.extent) * valid[:, None]

    def aligned_centres_m(self, history: Tensor) -> Tensor:
        """Where the previous frame's tokens are now."""
        x_m, y_m, yaw_rad, _ = history[:, :, None].unbind(1)
        forward_m, right_m = self.token_centres_m[:, 0] - x_m, self.token_centres_m[:, 1] - y_m
        cos, sin = yaw_rad.cos(), yaw_rad.sin()
        return torch.stack([cos * forward_m + sin * right_m, cos * right_m - sin * forward_m], -1)

    def _with_history(
        self, tokens: Tensor, previous: Tensor, history: Tensor, columns: ColumnEncoding
    ) -> Tensor:
        bev, centres_m = self._scene.bev, self.aligned_centres_m(history)
        context, informed = previous + columns(centres_m), tokens
        then = rotations((centres_m - self.token_centres_m[0]) / bev.token_m + 1, bev)
        for block in self.read_history:
            informed = block(informed, context, self.turns[..., bev.registers :, :], then)
        return torch.where(history[:, 3, None, None] > 0, informed, tokens)

    def _guides(self, history: Tensor, targets_m: Tensor) -> Tensor:
        """Each cell's position, its way to the targets, and whether there is a previous frame."""
        forward_m, right_m = (
            targets_m[..., axis, None, None] - self.cell_centres_m[..., axis].contiguous()
            for axis in (0, 1)
        )
        distances_m = (forward_m * forward_m + right_m * right_m).sqrt()
        place = (self.cell_centres_m / 16).permute(2, 0, 1).expand(len(targets_m), -1, -1, -1)
        valid = history[:, 3, None, None, None].expand_as(place[:, :1])
        nearness = torch.exp(-distances_m[:, :1] / TARGET_SPREAD_M)
        ways = (offset_m / (distances_m + 1.0) for offset_m in (forward_m, right_m))
        return torch.cat([place, *ways, nearness, valid], 1)


def read_along(bev: Bev, points_m: Tensor, scene: SceneConfig) -> Tensor:
    """The two finest grids at (B, H, W, 2) ego points, as (B, H, W, C)."""
    read = [sample_bev(grid, points_m, scene.extent) for grid in bev.grids[-2:]]
    return torch.cat(read, 1).permute(0, 2, 3, 1)
