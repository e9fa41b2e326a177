"""The part that both training stages share, and the heads that only pretraining has."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pilot_core.errors import InputError
from policy.config import PolicyConfig
from policy.model import Batch, Model
from policy.network.attention import blocks, grid_places, rotations
from policy.network.backbones import FrozenLoader, load_pretrained, make_backbone
from policy.network.layers import Doubling, Residual, add_constants, grid_of, working_dtype

SEMANTIC_CLASSES = 29  # CARLA's tags

DEPTH_RANGE_M = 128.0  # anything farther, such as the sky, is learned only as out of range
DEPTH_SCALE = 1 / 7  # the head predicts this x log(1 + metres), which keeps its output under 1
COARSEST_STRIDE_PX = 16  # of either backbone


class ImageEncoder(nn.Module):
    """A backbone, the fusion of its layers, and a trunk."""

    turns: Tensor

    def __init__(self, config: PolicyConfig, load_frozen: FrozenLoader) -> None:
        super().__init__()
        assert config.scene
        image, rig, step_px = config.scene.image, config.rig, COARSEST_STRIDE_PX * config.shrink
        if rig.image_width_px % step_px or rig.image_height_px % step_px:
            raise InputError(
                f"This preset needs the rig's image_width_px and image_height_px to be multiples "
                f"of {step_px}, not {rig.image_width_px} and {rig.image_height_px}."
            )
        self.backbone = backbone = make_backbone(image, load_frozen)
        self.norms = nn.ModuleList(
            nn.LayerNorm(backbone.channels) for _ in range(backbone.sequences)
        )
        self.fuse = nn.Linear(backbone.sequences * backbone.channels, image.channels)
        self.trunk = blocks(image.trunk_layers, image)
        places = torch.cat([torch.zeros(backbone.prefix, 2), grid_places(*config.image_grid[1:])])
        add_constants(self, turns=rotations(places, image))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """(N, H, W, 3) uint8 to the patch tokens of the trunk, and of the backbone's last layer."""
        layers = self.backbone(
            pictures.permute(0, 3, 1, 2).to(working_dtype(pictures)).mul_(1 / 255)
        )
        normed = [norm(layer) for norm, layer in zip(self.norms, layers, strict=True)]
        tokens = self.fuse(torch.cat(normed, dim=-1) if normed[1:] else normed[0])
        for block in self.trunk:
            tokens = block(tokens, turns=self.turns)
        return tokens[:, self.backbone.prefix :], normed[-1][:, self.backbone.prefix :]


class Perceived(NamedTuple):
    semantic_logits: Tensor  # (N, SEMANTIC_CLASSES, H, W)
    log_depth: Tensor  # (N, H, W)
    in_range_logits: Tensor

    @property
    def depth_m(self) -> Tensor:
        return (self.log_depth / DEPTH_SCALE).expm1().clamp(0, DEPTH_RANGE_M)


class PerceptionNetwork(Model):
    def __init__(self, config: PolicyConfig, load_frozen: FrozenLoader = load_pretrained) -> None:
        super().__init__(config)
        assert config.scene
        image = config.scene.image
        self.image = ImageEncoder(config, load_frozen)
        doublings = round(math.log2(image.stride_px))
        widths = [max(image.head_channels >> n, 16) for n in range(doublings + 1)]
        self.semantics, self.depth = (
            nn.Sequential(
                Residual(image.channels),
                nn.Conv2d(image.channels, widths[0], 1),
                *map(Doubling, widths, widths[1:]),
                nn.Conv2d(widths[-1], outputs, 1),
            )
            for outputs in (SEMANTIC_CLASSES, 2)
        )

    def forward(self, batch: Batch) -> Perceived:
        grid = grid_of(self.image(batch["picture"])[0], self.config.image_grid[1])
        return Perceived(self.semantics(grid).float(), *self.depth(grid).float().unbind(1))
