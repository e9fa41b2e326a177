"""Voxel statistics to BEV cells, let in through a gate that also sees the pictures."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from policy.config import SceneConfig
from policy.inputs import VOXEL_FEATURES, VOXEL_SCALE, voxel_shape
from policy.network.layers import convolution, working_dtype


def voxel_grids(occupied: Tensor, scene: SceneConfig) -> Tensor:
    """(..., N, 2) from `occupied_voxels` to (..., rows, columns, bands, VOXEL_FEATURES) int8.

    Rows of zeros add nothing, so sweeps can be padded with them to one length.
    """
    (indices, features), shape = occupied.unbind(-1), voxel_shape(scene)
    grids = occupied.new_zeros(*indices.shape[:-1], math.prod(shape))
    grids.scatter_add_(-1, indices, features)
    return grids.view(torch.int8).view(*indices.shape[:-1], *shape, VOXEL_FEATURES)


class LidarFusion(nn.Module):
    def __init__(self, scene: SceneConfig) -> None:
        super().__init__()
        lidar, channels = scene.lidar, scene.bev.cell_channels[0]
        self._bands, patch = lidar.bands, round(scene.bev.cell_m / lidar.voxel_m)
        self.voxel = nn.Linear(VOXEL_FEATURES, lidar.voxel_channels)  # its bias is an empty voxel
        widths = (lidar.bands * lidar.voxel_channels, *lidar.column_channels)
        self.columns = nn.Sequential(
            *(convolution(a, b, 1) for a, b in zip(widths, widths[1:], strict=False)),  # noqa: RUF007
            nn.Conv2d(widths[-1], channels, patch, patch, bias=False),
            nn.BatchNorm2d(channels),
        )
        self.gate_from_lidar = nn.Conv2d(channels, channels // 3, 1)
        self.gate_from_pictures = nn.Linear(scene.image.channels, channels // 3, bias=False)
        self.gate = nn.Conv2d(channels // 3, channels, 1)

    def forward(self, voxels: Tensor, image_tokens: Tensor) -> Tensor:
        """What to add to the cells. It is exactly zero for a sweep with no return."""
        columns = voxels.flatten(3).permute(0, 3, 1, 2).to(working_dtype(voxels))
        # One layer for every voxel, run as one wide product, which is far faster than many narrow.
        weight = torch.block_diag(*[self.voxel.weight / VOXEL_SCALE] * self._bands)
        bias = self.voxel.bias.repeat(self._bands)
        cells = self.columns(functional.conv2d(columns, weight[..., None, None], bias))
        overall = self.gate_from_pictures(image_tokens.mean(dim=1))[..., None, None]
        logits = self.gate(functional.silu(self.gate_from_lidar(cells) + overall))
        shut = torch.where(voxels.flatten(1).amax(dim=1) > 0, 0.0, -torch.inf).to(logits.dtype)
        gated: Tensor = (logits + shut[:, None, None, None]).sigmoid() * cells
        return gated
