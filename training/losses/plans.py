"""The losses on the proposals."""

import torch
from torch import Tensor
from torch.nn import functional

from pilot_core.frames import EGO_HALF_LENGTH_M
from planner.bev import BevExtent
from planner.plan import PATH_POINTS, WAYPOINT_STEP_S, WAYPOINTS
from policy.network.anchors import travelled
from policy.network.planner import Proposals
from training.losses.common import body_off_road_m, fading, headings_of, rightward, weighted_mean

MODE_SOFTNESS_MPS = 0.12  # more shares a label among more modes, which then grow alike
ANCHOR_PULL = 0.02  # weak, so that it holds the idle modes without fighting the label
WAYPOINT_SHARE = 0.1  # small, since the speeds and the path already have losses of their own
STANDS_BELOW_MPS = 0.02  # only a label that is all but zero, so that a slow start is still learned

# Weights fall by a factor of e over these. Longer spends more on what is planned again before use.
PATH_FADES_M = 7.0
SPEED_FADES_STEPS = 9.0

BOUNDARY_POINTS = slice(1, 20, 2)  # the nearer 20 m; the car is long enough to span 2 m steps
STOP_MARGIN_M = 0.5  # so that the loss starts before the bumper is on the line


def mode_shares(proposals: Proposals, speeds_mps: Tensor) -> Tensor:
    """How much each mode is to learn the label. It goes by the anchors, so modes cannot merge."""
    weights = fading(WAYPOINTS, SPEED_FADES_STEPS, speeds_mps)
    apart_mps = ((proposals.anchor_speeds_mps - speeds_mps[:, None]).abs() * weights).sum(-1)
    return (-(apart_mps + proposals.anchor_offsets_m[:, -1].abs()) / MODE_SOFTNESS_MPS).softmax(
        dim=1
    )


def trajectory_loss(
    proposals: Proposals, path_m: Tensor, speeds_mps: Tensor, shares: Tensor
) -> Tensor:
    """The modes near the label learn it. The rest stay near their anchors, as alternatives."""
    weights, label_mps = fading(WAYPOINTS, SPEED_FADES_STEPS, path_m), speeds_mps[:, None]
    # Any negative speed is a correct way to say "stand".
    predicted_mps = torch.where(
        label_mps < STANDS_BELOW_MPS, proposals.speeds_mps.relu(), proposals.speeds_mps
    )
    apart_m = (proposals.waypoints_m - travelled(path_m, speeds_mps)[:, None]).abs().sum(-1)
    error = (((predicted_mps - label_mps).abs() + WAYPOINT_SHARE * apart_m) * weights).sum(-1)
    drift = (proposals.speeds_mps - proposals.anchor_speeds_mps).square().mean(-1)
    return (shares * error).sum(1).mean() + ANCHOR_PULL * ((1 - shares) * drift).mean()


def confidence_loss(proposals: Proposals, shares: Tensor) -> Tensor:
    return functional.cross_entropy(proposals.confidence_logits, shares)


def path_loss(proposals: Proposals, path_m: Tensor) -> Tensor:
    """Every mode steers like the expert, apart from its own offset. So does the draft."""
    offsets_m = proposals.anchor_offsets_m[..., None] * rightward(headings_of(path_m))[:, None]
    modes_m = (proposals.paths_m - path_m[:, None] - offsets_m).abs().sum(-1).mean(1)
    draft_m = (proposals.draft_path_m - path_m).abs().sum(-1)
    return ((modes_m + draft_m / 2) * fading(PATH_POINTS, PATH_FADES_M, path_m)).sum(-1).mean()


def centreline_loss(
    proposals: Proposals, centreline_m: Tensor, is_on: Tensor, shares: Tensor
) -> Tensor:
    apart_m = (proposals.paths_m - centreline_m[:, None]) * rightward(headings_of(centreline_m))[
        :, None
    ]
    sideways_m = (shares[..., None] * apart_m.sum(-1).abs()).sum(1)
    return weighted_mean(sideways_m, is_on * fading(PATH_POINTS, PATH_FADES_M, shares))


def boundary_loss(
    proposals: Proposals, path_m: Tensor, off_road: Tensor, known: Tensor, extent: BevExtent
) -> Tensor:
    """No mode's body may be farther off the road than the expert's, which may be parked."""
    paths_m = torch.cat([path_m[:, None], proposals.paths_m], 1)
    centres_m, headings = (part[:, :, BOUNDARY_POINTS] for part in (paths_m, headings_of(paths_m)))
    off_m = body_off_road_m(centres_m, headings, off_road, extent)
    return weighted_mean((off_m[:, 1:] - off_m[:, :1]).relu(), known)


def stop_crossing_loss(proposals: Proposals, stop_line_m: Tensor, must_stop: Tensor) -> Tensor:
    """The overshoot that the confidences expect. Modes that nobody would choose may stay fast."""
    reach_m = WAYPOINT_STEP_S * proposals.speeds_mps.relu().sum(-1) + EGO_HALF_LENGTH_M
    over_m = (reach_m + STOP_MARGIN_M - stop_line_m[:, None]).relu()
    expected = (proposals.confidence_logits.softmax(dim=1) * over_m.log1p()).sum(1)
    return (expected * must_stop).mean()
