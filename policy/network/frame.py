"""Encodes one frame, once: its pictures and LiDAR become a BEV, and its signals a summary."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from planner.plan import Signal
from policy.config import PolicyConfig
from policy.network.attention import blocks
from policy.network.backbones import FrozenLoader
from policy.network.geometry import LIFT_HEIGHTS_M, ColumnEncoding, FrustumEncoding, Lift
from policy.network.image import ImageEncoder
from policy.network.layers import Residual, add_constants, convolution, grid_of, tokens_of
from policy.network.lidar import LidarFusion

SIGNAL_KINDS = len(Signal) - 1  # all but NONE
RARE_LOGIT = -5.0  # under 1% at first, or the many tokens with no lamp would swamp the loss


class Geometry(NamedTuple):
    """The same for every frame, for as long as the weights are."""

    frustums: Tensor  # (image tokens, C)
    queries: Tensor  # (BEV tokens, C)


class EncodedFrame(NamedTuple):
    cells: Tensor  # (B, C, rows, columns)
    tokens: Tensor  # (B, BEV tokens, C)
    lamp_logits: Tensor  # (B, image tokens, SIGNAL_KINDS): is the route's signal seen here?
    lamp_summary: Tensor  # (B, LampFinder.summary_channels)


class LampFinder(nn.Module):
    """A lamp fills a fraction of one token, so look where it is instead of averaging it away."""

    places: Tensor

    def __init__(self, config: PolicyConfig, channels: int) -> None:
        super().__init__()
        self.logits = nn.Linear(channels, SIGNAL_KINDS)
        nn.init.constant_(self.logits.bias, RARE_LOGIT)
        _, rows, columns = config.image_grid
        camera, row, column = torch.cartesian_prod(*map(torch.arange, config.image_grid)).T
        across = torch.stack([4 * row / rows - 2, 4 * column / columns - 2], dim=1)
        add_constants(self, places=torch.cat([functional.one_hot(camera), across], 1))
        self.summary_channels = SIGNAL_KINDS + channels + self.places.shape[1]

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.logits(tokens).float()
        attention = (2 * logits.amax(dim=2)).softmax(dim=1)
        seen = (attention[:, None] @ tokens)[:, 0].float()
        where = (attention[..., None] * self.places).sum(dim=1)
        return logits, torch.cat([logits.amax(dim=1).sigmoid(), seen, where], 1)


class FrameEncoder(nn.Module):
    token_centres_m: Tensor

    def __init__(self, config: PolicyConfig, load_frozen: FrozenLoader) -> None:
        super().__init__()
        assert config.scene
        scene, self._image_rows = config.scene, config.image_grid[1]
        image, bev, cell_channels = scene.image, scene.bev, scene.bev.cell_channels[0]
        self.image = ImageEncoder(config, load_frozen)
        self.trunk_norm = nn.LayerNorm(image.channels)
        self.neck = nn.Linear(image.channels + self.image.backbone.channels, image.channels)
        self.frustums = FrustumEncoding(config, image.channels)
        self.refine = nn.Sequential(*(Residual(image.channels) for _ in range(image.neck_blocks)))
        self.lamps = LampFinder(config, image.channels)
        self.narrow = nn.Linear(image.channels, cell_channels // 2)
        self.lift = Lift(config)
        self.lifted = convolution(len(LIFT_HEIGHTS_M) * (cell_channels // 2), cell_channels, 1)
        self.lidar = LidarFusion(scene) if config.rig.lidar else None
        patch = round(bev.token_m / bev.cell_m)
        self.to_tokens = nn.Conv2d(cell_channels, bev.channels, patch, patch)
        self.queries = ColumnEncoding(bev.query_heights, bev.channels)
        self.read_pictures = blocks(bev.image_layers, bev, image.channels)
        add_constants(self, token_centres_m=scene.extent.centres_m(bev.token_m).reshape(-1, 2))

    def geometry(self) -> Geometry:
        return Geometry(self.frustums(), self.queries(self.token_centres_m))

    def image_tokens(self, pictures: Tensor, frustums: Tensor) -> Tensor:
        """(B, cameras, H, W, 3) to (B, image tokens, C)."""
        trunk, raw = self.image(pictures.flatten(0, 1))
        seen = functional.silu(self.neck(torch.cat([self.trunk_norm(trunk), raw], -1)))
        seen = (seen.view(len(pictures), -1, seen.shape[-1]) + frustums).view_as(seen)
        seen = tokens_of(self.refine(grid_of(seen, self._image_rows)))
        return seen.reshape(len(pictures), -1, seen.shape[-1])

    def forward(self, pictures: Tensor, voxels: Tensor, geometry: Geometry) -> EncodedFrame:
        """Takes (B, cameras, H, W, 3) and (B, rows, columns, bands, features)."""
        seen = self.image_tokens(pictures, geometry.frustums)
        cells = self.lifted(self.lift(self.narrow(seen)))
        if self.lidar:
            cells = cells + self.lidar(voxels, seen)
        tokens = geometry.queries + tokens_of(self.to_tokens(cells))
        for block in self.read_pictures:
            tokens = block(tokens, seen)
        return EncodedFrame(cells, tokens, *self.lamps(seen))
