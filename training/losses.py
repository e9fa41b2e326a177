"""The driving losses, and the open-loop metrics."""

import torch
from torch import Tensor
from torch.nn import functional

from planner.plan import PATH_POINTS, PATH_STEP_M, WAYPOINT_STEP_S, WAYPOINTS, Signal
from policy.network.decoder import DRIVABLE, OCCUPANCY
from policy.network.model import Outputs
from policy.network.planner import Proposals
from training.samples import Sample

WEIGHTS = {
    "draft_path": 1.0,
    "path": 2.0,
    "speed": 1.5,
    "confidence": 0.7,
    "drivable": 2.0,
    "sparse_fields": 2.0,
    "signal": 1.0,
    "stop_line": 0.4,
    "lamps": 0.3,
}
MODE_SOFTNESS_MPS = 0.1
ANCHOR_PULL = 0.02


def _fading(count: int, scale: float, like: Tensor) -> Tensor:
    """Weights that sum to 1 and favour the first steps, which the controller acts on."""
    weights = torch.exp(-torch.arange(count, device=like.device) / scale) + 0.02
    return weights / weights.sum()


def path_loss(predicted_m: Tensor, label_m: Tensor) -> Tensor:
    return (
        ((predicted_m - label_m).abs().sum(-1) * _fading(PATH_POINTS, 6.0, label_m)).sum(-1).mean()
    )


def mode_losses(proposals: Proposals, label_mps: Tensor) -> tuple[Tensor, Tensor]:
    """Only modes whose anchor is near the label learn it. The rest stay alternatives."""
    weights, label_mps = _fading(WAYPOINTS, 9.0, label_mps), label_mps[:, None]
    anchor_error = ((proposals.anchor_speeds_mps - label_mps).abs() * weights).sum(-1)
    share = (-anchor_error / MODE_SOFTNESS_MPS).softmax(dim=1)
    # Any negative speed is a correct way to say "stand".
    predicted_mps = torch.where(label_mps < 0.02, proposals.speeds_mps.relu(), proposals.speeds_mps)
    error = ((predicted_mps - label_mps).abs() * weights).sum(-1)
    drift = (proposals.speeds_mps - proposals.anchor_speeds_mps).square().mean(-1)
    speed = (share * error).sum(1).mean() + ANCHOR_PULL * ((1 - share) * drift).mean()
    return speed, functional.cross_entropy(proposals.confidence_logits, share)


def stop_line_loss(proposals: Proposals, sample: Sample) -> Tensor:
    present = sample.signal != Signal.NONE
    points_m = PATH_STEP_M * torch.arange(1, PATH_POINTS + 1, device=present.device)
    nearest = (1 - (points_m - sample.stop_line_m[:, None]).abs() / PATH_STEP_M).relu()
    placed = functional.cross_entropy(proposals.stop_line_logits, nearest, reduction="none")
    error = (proposals.stop_line_m - sample.stop_line_m).abs() * 5 / (sample.stop_line_m + 5)
    return ((placed + error) * present).sum() / present.sum().clamp(min=1)


def lamp_loss(cell_logits: Tensor, sample: Sample) -> Tensor:
    """Teach the cells that show the route's lamp, and for every kind, the picture as a whole."""
    kinds = functional.one_hot(sample.signal, len(Signal))[:, 1:].float()
    anywhere = functional.binary_cross_entropy_with_logits(
        cell_logits.amax(1), kinds, reduction="none"
    )
    cells = torch.arange(cell_logits.shape[1], device=kinds.device)
    marked = (sample.lamp_cells[:, :, None] == cells).any(1)[..., None] * kinds[:, None]
    lights = slice(0, Signal.STOP_SIGN - 1)  # a sign's plate has no recorded position
    placed = _focal(cell_logits[..., lights], marked[..., lights]).sum((1, 2))
    return (anywhere.sum(1) + placed).mean()


def _focal(logits: Tensor, labels: Tensor) -> Tensor:
    entropy = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return entropy * (logits.sigmoid() - labels).square()


def driving_losses(outputs: Outputs, cell_logits: Tensor, sample: Sample) -> dict[str, Tensor]:
    proposals, fields = outputs.proposals, sample.fields.float()
    speed, confidence = mode_losses(proposals, sample.speeds_mps)
    entropy = functional.binary_cross_entropy_with_logits(
        outputs.field_logits, fields, reduction="none"
    )
    return {
        "draft_path": path_loss(proposals.draft_path_m, sample.path_m),
        "path": path_loss(proposals.paths_m, sample.path_m[:, None]),
        "speed": speed,
        "confidence": confidence,
        "drivable": entropy[:, DRIVABLE].mean(),
        "sparse_fields": 4 * entropy[:, DRIVABLE + 1 :].mean((0, 2, 3)).sum(),
        "signal": functional.cross_entropy(proposals.signal_logits, sample.signal),
        "stop_line": stop_line_loss(proposals, sample),
        "lamps": lamp_loss(cell_logits, sample),
    }


def open_loop_metrics(outputs: Outputs, sample: Sample) -> dict[str, Tensor]:
    """Errors of the most confident mode, and the quality of what the reranker reads."""
    proposals = outputs.proposals
    best = (torch.arange(len(sample.signal)), proposals.confidence_logits.argmax(1))
    speed_error_mps = proposals.speeds_mps[best].relu() - sample.speeds_mps
    predicted, fields = outputs.field_logits > 0, sample.fields.bool()
    near_line = (sample.signal != Signal.NONE) & (sample.stop_line_m < 20)
    read_right = proposals.signal_logits.argmax(1) == sample.signal

    def overlap(channel: int | slice) -> Tensor:
        ours, theirs = predicted[:, channel], fields[:, channel]
        return (ours & theirs).sum() / (ours | theirs).sum().clamp(min=1)

    metrics = {
        "path_error_at_5_m": (proposals.paths_m[best] - sample.path_m)[:, 4].norm(dim=-1).mean(),
        "progress_error_at_1_s": (speed_error_mps[:, :10].sum(1) * WAYPOINT_STEP_S).abs().mean(),
        "drivable_iou": overlap(DRIVABLE),
        "occupancy_iou": overlap(OCCUPANCY),
    }
    if near_line.any():
        metrics["signal_accuracy_within_20_m"] = read_right[near_line].float().mean()
        metrics["stop_line_error_m"] = (
            (proposals.stop_line_m - sample.stop_line_m)[near_line].abs().mean()
        )
    return metrics
