"""The scorer's labels: what each proposal would have come to in the future that was recorded."""

import torch
from torch import Tensor
from torch.nn import functional

from pilot_core.frames import EGO_HALF_LENGTH_M, EGO_HALF_WIDTH_M
from planner.bev import BevExtent
from planner.plan import WAYPOINT_STEP_S
from policy.network.anchors import travelled
from training.labels.futures import TIMES_S
from training.losses.common import body_off_road_m, entropy, rightward, weighted_mean

# Each recorded frame falls on a waypoint, or half way between two.
WAYPOINTS_BEFORE = [int(time_s / WAYPOINT_STEP_S + 0.01) - 1 for time_s in TIMES_S[1:]]
WAYPOINTS_AFTER = [int(time_s / WAYPOINT_STEP_S + 0.99) - 1 for time_s in TIMES_S[1:]]

AT_FAULT_ABOVE_MPS = 0.3  # recorded bodies do not react, so a standing plan that is hit is excused
COLLISION_MARGIN_M = 0.4  # at each bumper, so that a very near miss counts too
OFF_ROAD_SLACK_M = 0.4  # beyond the expert's own plan, since the raster's edge is coarse
PROGRESS_PADDING_M = 2.0  # added to both distances, so the ratio holds when the expert stands

# Bench2Drive's comfort limits, but for its 2.4 m/s² forward, which the expert's calm 2.8 exceeds.
GENTLE_FORWARD_MPS2 = (-4.05, 3.2)
GENTLE_SIDEWAYS_MPS2 = 4.89
COMFORT_FRAMES = 2  # accelerations are taken over 0.5 s, so that one uneven step is not a failure


def _at_frames(values: Tensor) -> Tensor:
    # A list as an index is copied to a GPU, and that waits for all the work before it.
    steps = values.unbind(2)
    before, after = (
        torch.stack([steps[n] for n in side], 2) for side in (WAYPOINTS_BEFORE, WAYPOINTS_AFTER)
    )
    return (before + after) / 2


@torch.no_grad()
def subscore_labels(
    paths_m: Tensor, speeds_mps: Tensor, futures: Tensor, off_road: Tensor, extent: BevExtent
) -> Tensor:
    """(B, modes, Subscores) for all plans but the first, the expert's, which sets the scale."""
    speeds_mps = speeds_mps.relu()
    nudge_mps = functional.pad(speeds_mps[..., :1] * 0 + 1, (0, speeds_mps.shape[-1] - 1))
    centres_m, ahead_m = (
        _at_frames(travelled(paths_m, speeds_mps + n * nudge_mps)) for n in (0, 10)
    )
    headings, frame_mps = functional.normalize(ahead_m - centres_m, dim=-1), _at_frames(speeds_mps)
    collides = (
        overlaps(centres_m, headings, futures.float()) & (frame_mps > AT_FAULT_ABOVE_MPS)
    ).any(-1)
    off_m = body_off_road_m(centres_m, headings, off_road, extent).amax(-1)
    gone_m = WAYPOINT_STEP_S * speeds_mps[..., : WAYPOINTS_AFTER[-1] + 1].sum(-1)
    labels = [
        collides,
        off_m <= off_m[:, :1] + OFF_ROAD_SLACK_M,
        ((gone_m + PROGRESS_PADDING_M) / (gone_m[:, :1] + PROGRESS_PADDING_M)).clamp(max=1),
        _is_comfortable(frame_mps, headings),
    ]
    return torch.stack([label.float() for label in labels], -1)[:, 1:]


def overlaps(centres_m: Tensor, headings: Tensor, futures: Tensor) -> Tensor:
    """By plan and step: does the car's box meet a body's? No separating axis may exist."""
    bodies = futures.transpose(1, 2)[:, None]  # (B, 1, steps, bodies, 5)
    theirs = torch.stack([bodies[..., 2].cos(), bodies[..., 2].sin()], -1)
    long_m, wide_m, ours = bodies[..., 3], bodies[..., 4], headings[..., None, :]
    apart_m = bodies[..., :2] - centres_m[..., None, :]
    cos, sin = ((axis * theirs).sum(-1).abs() for axis in (ours, rightward(ours)))
    own_long_m = EGO_HALF_LENGTH_M + COLLISION_MARGIN_M
    reaches_m = (
        (ours, own_long_m + long_m * cos + wide_m * sin),
        (rightward(ours), EGO_HALF_WIDTH_M + long_m * sin + wide_m * cos),
        (theirs, long_m + own_long_m * cos + EGO_HALF_WIDTH_M * sin),
        (rightward(theirs), wide_m + own_long_m * sin + EGO_HALF_WIDTH_M * cos),
    )
    touching = torch.stack(
        [(apart_m * axis).sum(-1).abs() < reach_m for axis, reach_m in reaches_m]
    )
    return (touching.all(0) & (long_m > 0)).any(-1)


def _is_comfortable(speeds_mps: Tensor, headings: Tensor) -> Tensor:
    lag, span_s = COMFORT_FRAMES, float(TIMES_S[COMFORT_FRAMES])
    forward_mps2 = (speeds_mps[..., lag:] - speeds_mps[..., :-lag]) / span_s
    turned_rad = (headings[:, :, lag:] * rightward(headings[:, :, :-lag])).sum(-1)
    gentle = (forward_mps2 > GENTLE_FORWARD_MPS2[0]) & (forward_mps2 < GENTLE_FORWARD_MPS2[1])
    return (
        gentle & ((speeds_mps[..., lag:] * turned_rad / span_s).abs() < GENTLE_SIDEWAYS_MPS2)
    ).all(-1)


def scorer_loss(logits: Tensor, labels: Tensor, has_boxes: Tensor, has_lanes: Tensor) -> Tensor:
    collision, on_road, progress, comfort = entropy(logits, labels).mean(1).unbind(-1)
    judged = 2 * weighted_mean(collision, has_boxes) + weighted_mean(on_road, has_lanes)
    return judged + (progress.mean() + comfort.mean()) / 2
