"""Joins the current BEV with the previous one and the route's targets, and predicts fields."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from planner.rerank import OCCUPANCY_TIMES_S
from policy.config import BEV_CELL_M, COARSE_CELL_M, PolicyConfig
from policy.network.layers import convolution, doubled, sample_bev

# The reranker reads the drivable area and the occupancy. The other two only shape the features.
DRIVABLE, ROUTE, STOP_LINE, OCCUPANCY = 0, 1, 2, slice(3, None)
FIELDS = 3 + len(OCCUPANCY_TIMES_S)
TARGET_SPREAD_M = 4.0


class DecodedBev(NamedTuple):
    fine: Tensor  # (B, C, rows, columns)
    middle: Tensor  # (B, 2C, rows / 2, columns / 2)
    scene: Tensor  # (B, planner_channels)
    field_logits: Tensor  # (B, FIELDS, 2 rows, 2 columns)


class BevDecoder(nn.Module):
    centres_m: Tensor

    def __init__(self, config: PolicyConfig) -> None:
        super().__init__()
        self._extent, width = config.extent, config.bev_channels
        centres_m = torch.from_numpy(config.extent.centres_m(BEV_CELL_M)).float()
        self.register_buffer("centres_m", centres_m, persistent=False)
        self.merge = convolution(2 * width + 8, width, 1)
        self.down = nn.Sequential(
            convolution(width, 2 * width, 3, 2), convolution(2 * width, 2 * width)
        )
        self.coarse = nn.Sequential(
            convolution(2 * width, 3 * width, 3, 2), convolution(3 * width, 3 * width)
        )
        self.squeeze = convolution(3 * width, width // 2, 1)
        rows, columns = config.extent.shape(COARSE_CELL_M)
        self.scene = nn.Linear(rows * columns * (width // 2), config.planner_channels)
        self.from_coarse = convolution(3 * width, 2 * width, 1)
        self.middle = convolution(2 * width, 2 * width)
        self.from_middle = convolution(2 * width, width, 1)
        self.fine = convolution(width, width)
        self.fields = nn.Conv2d(width, 4 * FIELDS, 1)
        with torch.no_grad():
            assert self.fields.bias is not None
            self.fields.bias[4 * ROUTE :] = -4.0  # all but the drivable area are nearly empty

    def forward(
        self, bev: Tensor, previous: Tensor, history: Tensor, targets_m: Tensor
    ) -> DecodedBev:
        extras = [self._aligned(previous, history), self._guides(history, targets_m)]
        stacked = torch.cat([bev, *(extra.to(bev.dtype) for extra in extras)], 1)
        merged = bev + self.merge(stacked.contiguous(memory_format=torch.channels_last))
        down = self.down(merged)
        coarse = self.coarse(down)
        middle = self.middle(down + doubled(self.from_coarse(coarse)))
        fine = self.fine(merged + doubled(self.from_middle(middle)))
        scene = self.scene(self.squeeze(coarse).flatten(1))
        return DecodedBev(
            fine, middle, scene, functional.pixel_shuffle(self.fields(fine), 2).float()
        )

    def _aligned(self, previous: Tensor, history: Tensor) -> Tensor:
        """The previous frame's BEV, moved into the current ego frame."""
        x_m, y_m, yaw_rad, valid = history[:, :, None, None].unbind(1)
        forward_m, right_m = self.centres_m.unbind(-1)
        cos, sin = yaw_rad.cos(), yaw_rad.sin()
        then_m = [x_m + cos * forward_m - sin * right_m, y_m + sin * forward_m + cos * right_m]
        return sample_bev(previous, torch.stack(then_m, -1), self._extent) * valid[:, None]

    def _guides(self, history: Tensor, targets_m: Tensor) -> Tensor:
        """Each cell's position, its way to the targets, and whether there is a previous frame."""
        offsets_m = targets_m[:, :, None, None] - self.centres_m
        distances_m = torch.hypot(*offsets_m.unbind(-1))
        directions = offsets_m / (distances_m[..., None] + 1.0)
        place = (self.centres_m / 16).permute(2, 0, 1).expand(len(targets_m), -1, -1, -1)
        valid = history[:, 3, None, None, None].expand_as(place[:, :1])
        nearness = torch.exp(-distances_m[:, :1] / TARGET_SPREAD_M)
        return torch.cat([place, directions[..., 0], directions[..., 1], nearness, valid], 1)
