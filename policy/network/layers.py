"""Small building blocks. Grids are (B, C, rows, columns), and tokens are (B, T, C)."""

import copy
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from planner.bev import BevExtent

AnyModule = TypeVar("AnyModule", bound=nn.Module)


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    padding = 1 if size == 3 else 0
    layer = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def with_norms_folded(network: AnyModule) -> AnyModule:
    """A copy that cannot train, with each batch norm inside the convolution before it."""
    folded = copy.deepcopy(network)
    for layers in [m for m in folded.modules() if isinstance(m, nn.Sequential)]:
        for index, (layer, norm) in enumerate(zip(layers, list(layers)[1:], strict=False)):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                layers[index] = nn.utils.fuse_conv_bn_eval(layer, norm)
                layers[index + 1] = nn.Identity()
    return folded


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def head(channels: int, outputs: int, starts_at_zero: bool = False) -> nn.Sequential:
    layers = nn.Sequential(nn.LayerNorm(channels), perceptron(channels, channels, outputs))
    for parameter in list(layers.parameters())[-2:] if starts_at_zero else ():
        nn.init.zeros_(parameter)
    return layers


def add_constants(module: nn.Module, **values: np.ndarray | Tensor) -> None:
    """They follow the module to its device, and stay out of its weights."""
    for name, value in values.items():
        tensor = torch.as_tensor(value)
        module.register_buffer(
            name, tensor.float() if tensor.is_floating_point() else tensor, False
        )


def in_full_precision(like: Tensor) -> torch.autocast:
    """Metres and radians need more precision than BF16 has."""
    return torch.autocast(like.device.type, enabled=False)


def working_dtype(like: Tensor) -> torch.dtype:
    device = like.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32


def symlog(values: Tensor) -> Tensor:
    return values.sign() * values.abs().log1p()


def tokens_of(grid: Tensor) -> Tensor:
    return grid.permute(0, 2, 3, 1).flatten(1, 2)


def grid_of(tokens: Tensor, rows: int) -> Tensor:
    return torch.unflatten(tokens, 1, (rows, -1)).permute(0, 3, 1, 2)


def sample_bev(features: Tensor, points_m: Tensor, extent: BevExtent) -> Tensor:
    """Read a grid at (B, H, W, 2) ego points, as (B, C, H, W); zero outside."""
    forward = 2 * (points_m[..., 0] + extent.behind_m) / (extent.behind_m + extent.ahead_m) - 1
    places = torch.stack([points_m[..., 1] / extent.side_m, forward], -1)
    with in_full_precision(features):
        return functional.grid_sample(features.float(), places.float(), align_corners=False)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.layers = nn.Sequential(convolution(channels, half), nn.Conv2d(half, channels, 1))

    def forward(self, grid: Tensor) -> Tensor:
        changed: Tensor = grid + self.layers(grid)
        return changed


class Doubling(nn.Module):
    """Twice the rows and columns, by PixelShuffle."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.spread = nn.Conv2d(inputs, 4 * outputs, 3, padding=1)
        self.mix = nn.Conv2d(outputs, outputs, 1)
        # A cell's four parts start alike. Else they start as a chequerboard, which hides whatever
        # is only a few cells wide until it is unlearned.
        with torch.no_grad():
            for parameter in self.spread.parameters():
                parameter.copy_(parameter[::4].repeat_interleave(4, dim=0))

    def forward(self, grid: Tensor, skip: Tensor | None = None) -> Tensor:
        larger = functional.pixel_shuffle(self.spread(grid), 2)
        larger = larger if skip is None else larger + skip
        mixed: Tensor = larger + self.mix(functional.silu(larger))
        return mixed
