"""The losses on the maps of the ground. `known` leaves out samples that lack the label."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from training.labels.rasters import TURN_STEPS
from training.losses.common import entropy, weighted_mean

# Lines are thin, so the cells with none count for less, and a cell is called a line from these odds
# on. At 0.1, any cell of a road would qualify.
BACKGROUND_WEIGHT = 0.3
SMALL_BODY_EXTRA_WEIGHT = 4.0  # more misses fewer walkers, but sees more that are not there


def binary_loss(logits: Tensor, labels: Tensor, known: Tensor) -> Tensor:
    return weighted_mean(entropy(logits[:, 0], labels).mean((1, 2)), known)


def occupancy_loss(logits: Tensor, labels: Tensor, small_bodies: Tensor, known: Tensor) -> Tensor:
    """A walker covers a tenth of the cells that a car does, so its cells count for more."""
    weighted = entropy(logits, labels).mean(1) * (1 + SMALL_BODY_EXTRA_WEIGHT * small_bodies)
    return weighted_mean(weighted.mean((1, 2)), known)


def distribution_loss(logits: Tensor, nearness: Tensor) -> Tensor:
    shares = functional.normalize(nearness.flatten(1).float(), p=1)
    return functional.kl_div(logits.flatten(1).log_softmax(1), shares, reduction="batchmean")


def lane_class_loss(logits: Tensor, classes: Tensor, known: Tensor) -> Tensor:
    weights = torch.where(classes > 0, 1.0, BACKGROUND_WEIGHT) * known[:, None, None]
    return weighted_mean(
        functional.cross_entropy(logits, classes.long(), reduction="none"), weights
    )


def lane_cosines(vectors: Tensor, headings: Tensor) -> Tensor:
    angles_rad, (x, y) = headings * (math.tau / TURN_STEPS), vectors.unbind(1)
    return (x * angles_rad.cos() + y * angles_rad.sin()) * (x * x + y * y + 1e-4).rsqrt()


def lane_direction_loss(vectors: Tensor, headings: Tensor, classes: Tensor) -> Tensor:
    """The cosine distance on the lines, so the opposite way is the worst."""
    return weighted_mean(1 - lane_cosines(vectors, headings), classes > 0)


def stop_line_loss(logits: Tensor, labels: Tensor, known: Tensor) -> Tensor:
    """The line's few cells count as much as all the others."""
    each, on_line = entropy(logits[:, 0], labels), labels > 0
    return (weighted_mean(each, on_line) + weighted_mean(each, ~on_line & known[:, None, None])) / 2


def light_state_loss(logits: Tensor, on_line: Tensor, signal: Tensor) -> Tensor:
    """Of the mean logits on the route's stop line."""
    cells = on_line.sum((1, 2))
    means = (logits * on_line[:, None]).sum((2, 3)) / cells.clamp(min=1)[:, None]
    each = functional.cross_entropy(means, (signal - 1).clamp(min=0), reduction="none")
    return weighted_mean(each, cells > 0)
