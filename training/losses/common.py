"""What several losses need."""

import torch
from torch import Tensor
from torch.nn import functional

from pilot_core.frames import EGO_HALF_LENGTH_M, EGO_HALF_WIDTH_M
from planner.bev import BevExtent
from policy.network.layers import sample_bev
from training.labels.rasters import OFF_ROAD_STEP_M


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Weights line up with the first axes. Nothing to weigh gives zero, with a gradient."""
    weights = weights.view(*weights.shape, *[1] * (values.ndim - weights.ndim))
    repeats = values.numel() // weights.numel()
    return (values * weights).sum() / (weights.sum() * repeats).clamp(min=1e-6)


def entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, labels.float(), reduction="none")


def fading(count: int, scale: float, like: Tensor) -> Tensor:
    """Weights that sum to 1 and favour the first steps, which the controller acts on."""
    weights = torch.exp(-torch.arange(count, device=like.device) / scale) + 0.02
    return weights / weights.sum()


def headings_of(paths_m: Tensor) -> Tensor:
    return functional.normalize(paths_m.diff(dim=-2, prepend=0 * paths_m[..., :1, :]), dim=-1)


def rightward(headings: Tensor) -> Tensor:
    return torch.stack([-headings[..., 1], headings[..., 0]], -1)


def body_off_road_m(
    centres_m: Tensor, headings: Tensor, off_road: Tensor, extent: BevExtent
) -> Tensor:
    """How far the worst of nine points of the car is off the road, at (B, M, T, 2) places."""
    steps = torch.arange(-1.0, 2.0, device=centres_m.device)
    ahead, right = (axis[:, None] for axis in torch.cartesian_prod(steps, steps).T)
    along_m, across_m = EGO_HALF_LENGTH_M * headings, EGO_HALF_WIDTH_M * rightward(headings)
    points_m = (
        centres_m[..., None, :] + ahead * along_m[..., None, :] + right * across_m[..., None, :]
    )
    read = sample_bev(off_road[:, None], points_m.flatten(1, 2), extent)[:, 0]
    return OFF_ROAD_STEP_M * read.amax(dim=-1).view(centres_m.shape[:-1])
