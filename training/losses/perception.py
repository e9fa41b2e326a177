"""The four losses of pretraining."""

from torch import Tensor
from torch.nn import functional

from policy.network.image import DEPTH_RANGE_M, DEPTH_SCALE, Perceived
from training.losses.common import entropy, weighted_mean

PERCEPTION_WEIGHTS = {"semantic": 0.3, "depth": 1.0, "depth_gradient": 1.0, "depth_range": 0.5}
UNLABELLED = 0  # CARLA's semantic tag
FARTHEST_WEIGHT = 0.1  # against the nearest pixels, whose depth matters most to driving
SMOOTH_WITHIN = 0.02  # of scaled log depth: errors under about 15% are squared


def perception_losses(seen: Perceived, semantics: Tensor, depth_m: Tensor) -> dict[str, Tensor]:
    in_range = depth_m < DEPTH_RANGE_M
    error = seen.log_depth - DEPTH_SCALE * depth_m.log1p()
    nearness = in_range * (1 - (1 - FARTHEST_WEIGHT) * depth_m / DEPTH_RANGE_M)
    tags = functional.cross_entropy(seen.semantic_logits, semantics.long(), reduction="none")
    down = weighted_mean(_smooth(error.diff(dim=1)), in_range[:, 1:] & in_range[:, :-1])
    across = weighted_mean(_smooth(error.diff(dim=2)), in_range[..., 1:] & in_range[..., :-1])
    return {
        "semantic": weighted_mean(tags, semantics != UNLABELLED),
        "depth": weighted_mean(_smooth(error), nearness),
        "depth_gradient": down + across,
        "depth_range": entropy(seen.in_range_logits, in_range).mean(),
    }


def _smooth(error: Tensor) -> Tensor:
    return functional.smooth_l1_loss(
        error, 0 * error.detach(), reduction="none", beta=SMOOTH_WITHIN
    )
