"""The one transformer layer that every part uses, and its two-dimensional rotary positions."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from policy.config import Width

ROPE_BASE = 100.0  # bounds the longest wavelength; small, since a grid is only tens of places wide
FEW_TOKENS = 256  # up to here the whole attention matrix is small enough to keep for backward


def grid_places(rows: int, columns: int) -> Tensor:
    """(rows x columns, 2), counted from 1. Place 0 is not rotated, and is the registers'."""
    return torch.cartesian_prod(torch.arange(1.0, rows + 1), torch.arange(1.0, columns + 1))


def rotations(places: Tensor, width: Width) -> Tensor:
    """(..., T, 2) places to the (2, ..., 1, T, head size / 2) cosines and sines of their angles."""
    count = width.channels // width.heads // 4
    frequencies = ROPE_BASE ** -(torch.arange(count, device=places.device) / count)
    angles = (places[..., None] * frequencies).flatten(-2).unsqueeze(-3)
    return torch.stack([angles.cos(), angles.sin()])


def _rotated(heads: Tensor, turns: Tensor | None) -> Tensor:
    if turns is None:
        return heads
    (cos, sin), (first, second) = turns.to(heads.dtype), heads.chunk(2, dim=-1)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1)


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    # A CPU's fused kernel has a slow backward pass, which small products do better without.
    if query.requires_grad and query.is_cpu and key.shape[-2] <= FEW_TOKENS:
        return (query @ key.mT / math.sqrt(query.shape[-1])).softmax(dim=-1) @ value
    return functional.scaled_dot_product_attention(query, key, value)


class Block(nn.Module):
    """Pre-norm attention and SwiGLU. It attends to a context if it is built for one."""

    def __init__(self, width: Width, context_channels: int | None = None) -> None:
        super().__init__()
        self._heads, channels = width.heads, width.channels
        self.norm = nn.LayerNorm(channels)
        self.context_norm = nn.LayerNorm(context_channels) if context_channels else None
        self.query = nn.Linear(channels, channels)
        self.key_value = nn.Linear(context_channels or channels, 2 * channels)
        self.out = nn.Linear(channels, channels)
        self.widen = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, 4 * channels))
        self.narrow = nn.Linear(2 * channels, channels)

    def forward(
        self,
        tokens: Tensor,
        context: Tensor | None = None,
        turns: Tensor | None = None,
        context_turns: Tensor | None = None,
    ) -> Tensor:
        normed = self.norm(tokens)
        source = self.context_norm(context) if self.context_norm else normed
        query, key, value = (
            part.unflatten(-1, (self._heads, -1)).transpose(1, 2)
            for part in (self.query(normed), *self.key_value(source).chunk(2, dim=-1))
        )
        key = _rotated(key, context_turns if self.context_norm else turns)
        read = _attend(_rotated(query, turns), key, value)
        tokens = tokens + self.out(read.transpose(1, 2).flatten(2))
        gate, hidden = self.widen(tokens).chunk(2, dim=-1)
        changed: Tensor = tokens + self.narrow(functional.silu(gate) * hidden)
        return changed


def blocks(count: int, width: Width, context_channels: int | None = None) -> nn.ModuleList:
    return nn.ModuleList(Block(width, context_channels) for _ in range(count))
