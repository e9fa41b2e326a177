"""Maps of the ground around the car, as logits."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from planner.plan import Signal
from planner.reranking.risk import OCCUPANCY_TIMES_S
from policy.config import BevConfig

LANE_CLASSES = 5  # one for each `LaneLine` of the dataset
SPARSE_LOGIT = -4.0  # a mostly empty field starts at 2%, and need not first learn that it is empty


class DrivingFields(NamedTuple):
    """What the reranker reads. Each is (B, channels, rows, columns)."""

    drivable: Tensor
    occupancy: Tensor


class AuxiliaryFields(NamedTuple):
    """These only shape the features, so driving skips them."""

    risk: Tensor  # of what the LiDAR cannot see
    distribution: Tensor  # of the waypoints
    route: Tensor
    stop_line: Tensor
    light_state: Tensor  # Signal, without NONE
    lane_class: Tensor
    lane_direction: Tensor  # a vector, not logits


class FieldHead(nn.Module):
    def __init__(self, bev: BevConfig, sizes: list[int], sparse: list[bool]) -> None:
        super().__init__()
        self._sizes, self._factor = sizes, round(bev.decoded_m / bev.field_cell_m)
        self.logits = nn.Conv2d(bev.decoder_channels[-1], sum(sizes) * self._factor**2, 1)
        starts = SPARSE_LOGIT * torch.tensor(sparse)
        self.logits.bias = nn.Parameter(
            starts.repeat_interleave(torch.tensor(sizes) * self._factor**2)
        )

    def forward(self, grid: Tensor) -> tuple[Tensor, ...]:
        logits = self.logits(grid).contiguous().float()
        return tuple(
            functional.pixel_shuffle(part, self._factor)
            for part in logits.split([size * self._factor**2 for size in self._sizes], 1)
        )


def driving_head(bev: BevConfig) -> FieldHead:
    return FieldHead(bev, [1, len(OCCUPANCY_TIMES_S)], [False, True])


def auxiliary_head(bev: BevConfig) -> FieldHead:
    sizes = [1, 1, 1, 1, len(Signal) - 1, LANE_CLASSES, 2]
    return FieldHead(bev, sizes, [False, False, True, False, False, False, False])
