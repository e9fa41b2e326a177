"""The losses on what the reranker is told about the route's next stop line."""

import torch
from torch import Tensor
from torch.nn import functional

from planner.plan import PATH_POINTS, PATH_STEP_M, Signal
from policy.network.planner import PredictedStopLine
from training.losses.common import entropy, weighted_mean


def signal_loss(line: PredictedStopLine, signal: Tensor, known: Tensor) -> Tensor:
    return weighted_mean(
        functional.cross_entropy(line.signal_logits, signal, reduction="none"), known
    )


def stop_distance_loss(line: PredictedStopLine, signal: Tensor, distance_m: Tensor) -> Tensor:
    points_m = PATH_STEP_M * torch.arange(1, PATH_POINTS + 1, device=signal.device)
    nearest = (1 - (points_m - distance_m[:, None]).abs() / PATH_STEP_M).relu()
    placed = functional.cross_entropy(line.place_logits, nearest, reduction="none")
    error = (line.distance_m - distance_m).abs() * 5 / (distance_m + 5)
    return weighted_mean(placed + error, signal != Signal.NONE)


def lamp_loss(logits: Tensor, signal: Tensor, lamp_tokens: Tensor, known: Tensor) -> Tensor:
    """Teach the tokens that show the route's lamp, and for every kind, the picture as a whole."""
    kinds = functional.one_hot(signal, len(Signal))[:, 1:].float()
    tokens = torch.arange(logits.shape[1], device=kinds.device)
    lights = slice(0, Signal.STOP_SIGN - 1)  # a sign's plate has no recorded position
    marked = (lamp_tokens[:, :, None] == tokens).any(1)[..., None] * kinds[:, None, lights]
    focal = entropy(logits[..., lights], marked) * (logits[..., lights].sigmoid() - marked).square()
    return weighted_mean(entropy(logits.amax(1), kinds).sum(1) + focal.sum((1, 2)), known)
