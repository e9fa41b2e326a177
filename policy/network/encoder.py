"""Encodes one frame, once: its pictures and LiDAR become a BEV, and its signals a summary."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from planner.plan import Signal
from policy.config import BEV_CELL_M, IMAGE_STRIDE_PX, LIDAR_CELL_M, PolicyConfig
from policy.inputs import LIDAR_BANDS
from policy.network.layers import convolution, doubled

LIFT_HEIGHTS_M = (0.0, 0.9)
SIGNAL_KINDS = len(Signal) - 1
RARE_LOGIT = -5.0


class EncodedFrame(NamedTuple):
    bev: Tensor  # (B, bev_channels, rows, columns)
    signal_logits: Tensor  # (B, image cells, SIGNAL_KINDS): is the route's signal seen here?
    signal_summary: Tensor  # (B, FrameEncoder.summary_channels)


class ConvolutionalBackbone(nn.Module):
    """A backbone maps (N, 3, H, W) pictures in [0, 1] to features at an eighth of that size."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        first, wide = channels * 3 // 5, channels * 8 // 5
        self.fine = nn.Sequential(convolution(3, first, 4, 4), convolution(first, channels, 3, 2))
        self.context = nn.Sequential(
            convolution(channels, wide, 3, 2),
            convolution(wide, wide),
            convolution(wide, channels, 1),
        )
        self.mix = convolution(channels, channels, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        fine = self.fine(pictures)
        mixed: Tensor = self.mix(fine + doubled(self.context(fine)))
        return mixed


class Lift(nn.Module):
    """Each BEV cell reads the picture where it appears, at a few heights. The rig fixes where."""

    taps: Tensor
    weights: Tensor

    def __init__(self, config: PolicyConfig) -> None:
        super().__init__()
        rig, centres_m = config.rig, config.extent.centres_m(BEV_CELL_M)
        self._shape = (*centres_m.shape[:2], len(LIFT_HEIGHTS_M))
        points_m = np.array(
            [(x, y, z) for x, y in centres_m.reshape(-1, 2) for z in LIFT_HEIGHTS_M]
        )
        size = np.array([rig.image_width_px, rig.image_height_px]) // IMAGE_STRIDE_PX
        taps, weights = np.zeros((len(points_m), 4), np.int64), np.zeros((len(points_m), 4))
        for number, camera in reversed(list(enumerate(rig.cameras))):  # so the first one wins
            pixels, seen = rig.project(camera, points_m)
            cells = np.clip(pixels[seen] / IMAGE_STRIDE_PX - 0.5, 0, size - 1.001)
            corners = np.floor(cells)[:, None] + [(0, 0), (0, 1), (1, 0), (1, 1)]
            taps[seen] = (number * size[1] + corners[..., 1]) * size[0] + corners[..., 0]
            weights[seen] = (1 - np.abs(corners - cells[:, None])).prod(axis=2)
        self.register_buffer("taps", torch.from_numpy(taps), persistent=False)
        self.register_buffer("weights", torch.from_numpy(weights).float(), persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        """(B, image cells, C) to (B, heights x C, rows, columns)."""
        table = tokens.transpose(0, 1).flatten(1).float()
        read = functional.embedding_bag(
            self.taps, table, per_sample_weights=self.weights, mode="sum"
        )
        cells = read.to(tokens.dtype).view(*self._shape, len(tokens), -1)
        return cells.permute(3, 0, 1, 2, 4).flatten(3).permute(0, 3, 1, 2)


class FrameEncoder(nn.Module):
    places: Tensor

    def __init__(self, config: PolicyConfig) -> None:
        super().__init__()
        image, bev, rig = config.image_channels, config.bev_channels, config.rig
        patch = round(BEV_CELL_M / LIDAR_CELL_M)
        self.backbone = ConvolutionalBackbone(image)
        self.narrow = nn.Linear(image, bev // 2)
        self.lift = Lift(config)
        self.lidar = convolution(LIDAR_BANDS, bev, patch, patch)
        self.fuse = convolution(bev + len(LIFT_HEIGHTS_M) * (bev // 2), bev)
        self.signal = nn.Linear(image, SIGNAL_KINDS)
        nn.init.constant_(self.signal.bias, RARE_LOGIT)
        sizes = (
            len(rig.cameras),
            *(px // IMAGE_STRIDE_PX for px in (rig.image_height_px, rig.image_width_px)),
        )
        camera, row, column = torch.cartesian_prod(*map(torch.arange, sizes)).T
        across = torch.stack([4 * row / sizes[1] - 2, 4 * column / sizes[2] - 2], dim=1)
        self.register_buffer(
            "places", torch.cat([functional.one_hot(camera), across], 1), persistent=False
        )
        self.summary_channels = SIGNAL_KINDS + image + self.places.shape[1]

    def forward(self, pictures: Tensor, lidar: Tensor) -> EncodedFrame:
        """Takes uint8 (B, cameras, H, W, 3) and (B, rows, columns, bands)."""
        device = pictures.device.type
        dtype = (
            torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
        )
        features = self.backbone(pictures.flatten(0, 1).permute(0, 3, 1, 2).to(dtype).div_(255))
        tokens = features.permute(0, 2, 3, 1).reshape(len(pictures), -1, features.shape[1])
        layers = [self.lift(self.narrow(tokens)), self.lidar(lidar.permute(0, 3, 1, 2).to(dtype))]
        logits = self.signal(tokens).float()
        # A lamp fills a fraction of one cell, so look where it is instead of averaging it away.
        attention = (2 * logits.amax(dim=2)).softmax(dim=1)
        found = [
            logits.amax(dim=1).sigmoid(),
            (attention[:, None] @ tokens)[:, 0],
            attention @ self.places,
        ]
        return EncodedFrame(self.fuse(torch.cat(layers, 1)), logits, torch.cat(found, 1))
