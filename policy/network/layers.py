"""Small building blocks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from planner.bev import BevExtent


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    padding = 1 if size == 3 else 0
    layer = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


def sample_bev(features: Tensor, points_m: Tensor, extent: BevExtent) -> Tensor:
    """Read (B, C, rows, columns) at (B, H, W, 2) ego points, as (B, C, H, W); zero outside."""
    corner_m, size_m = (points_m.new_tensor(v) for v in (extent.corner_m, extent.size_m))
    grid = (2 * (points_m - corner_m) / size_m - 1).flip(-1)
    with torch.autocast(features.device.type, enabled=False):
        return functional.grid_sample(features.float(), grid.float(), align_corners=False)
