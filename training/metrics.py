"""Open-loop metrics, each as a sum and a count, so that batches and devices add up exactly."""

import torch
from torch import Tensor

from planner.bev import BevExtent
from planner.plan import Signal
from planner.reranking.risk import OCCUPANCY_TIMES_S
from policy.network.anchors import travelled
from policy.network.fields import AuxiliaryFields, DrivingFields
from policy.network.image import DEPTH_RANGE_M, SEMANTIC_CLASSES, Perceived
from policy.network.outputs import Outputs
from training.data.samples import DrivingLabels
from training.labels.rasters import planes_of
from training.losses.driving import scorer_labels
from training.losses.fields import lane_cosines
from training.losses.perception import UNLABELLED

Tallies = dict[str, Tensor]  # each is (2, ...): sums, and counts
NEAR_LINE_M = 20.0  # about where a car at town speed must begin to brake


def tally(values: Tensor, counted: Tensor | None = None) -> Tensor:
    counted = torch.ones_like(values) if counted is None else counted
    return torch.stack([(values * counted).sum(), counted.sum()]).float()


def finished(tallies: Tallies) -> dict[str, float]:
    """A metric with nothing to count is left out. One with classes is their mean."""
    return {
        name: float((sums[counts > 0] / counts[counts > 0]).mean())
        for name, (sums, counts) in tallies.items()
        if counts.any()
    }


def driving_tallies(outputs: Outputs, sample: DrivingLabels, extent: BevExtent | None) -> Tallies:
    proposals, scene_outputs = outputs
    best = (torch.arange(len(sample.signal)), proposals.confidence_logits.argmax(1))
    apart_m = (proposals.waypoints_m - travelled(sample.path_m, sample.speeds_mps)[:, None]).norm(
        dim=-1
    )
    ends_m = proposals.waypoints_m[:, :, -1]
    tallies = {
        "ade_m": tally(apart_m[best].mean(-1)),
        "fde_m": tally(apart_m[best][:, -1]),
        "error_at_1_s_m": tally(apart_m[best][:, 9]),
        "best_mode_ade_m": tally(apart_m.mean(-1).amin(1)),
        "mode_spread_m": tally((ends_m - ends_m.mean(1, keepdim=True)).norm(dim=-1).mean(1)),
        "path_error_at_5_m": tally((proposals.paths_m[best] - sample.path_m)[:, 4].norm(dim=-1)),
        "behaviour_iou": _overlap(proposals.behaviour_logits > 0, sample.behaviours),
    }
    if not (scene_outputs and scene_outputs.auxiliary and extent):
        return tallies
    line = scene_outputs.stop_line
    is_near = (sample.signal != Signal.NONE) & (sample.stop_line_m < NEAR_LINE_M)
    is_right = line.signal_logits.argmax(1) == sample.signal
    collides, feared = (
        scorer_labels(proposals, sample, extent)[..., 0] > 0,
        scene_outputs.subscore_logits[..., 0] > 0,
    )
    return tallies | {
        **_field_tallies(scene_outputs.fields, scene_outputs.auxiliary, sample),
        "scorer_collision_iou": _overlap(feared, collides, sample.has_label("boxes")),
        "light_accuracy": tally(is_right, is_near & (sample.signal != Signal.STOP_SIGN)),
        "stop_sign_recall": tally(is_right, is_near & (sample.signal == Signal.STOP_SIGN)),
        "stop_line_error_m": tally((line.distance_m - sample.stop_line_m).abs(), is_near),
    }


def _field_tallies(
    fields: DrivingFields, auxiliary: AuxiliaryFields, sample: DrivingLabels
) -> Tallies:
    planes = planes_of(sample.planes)
    has_lanes, has_boxes = sample.has_label("lanes"), sample.has_label("boxes")
    occupied, at_1_s = fields.occupancy > 0, OCCUPANCY_TIMES_S.index(1.0)
    cosines = lane_cosines(auxiliary.lane_direction, planes.lane_heading)
    return {
        "drivable_iou": _overlap(fields.drivable[:, 0] > 0, planes.drivable, has_lanes),
        "occupancy_iou": _overlap(occupied, planes.occupancy, has_boxes),
        "occupancy_now_iou": _overlap(occupied[:, 0], planes.occupancy[:, 0], has_boxes),
        "occupancy_at_1_s_iou": _overlap(
            occupied[:, at_1_s], planes.occupancy[:, at_1_s], has_boxes
        ),
        "lane_line_iou": _overlap(auxiliary.lane_class.argmax(1) > 0, planes.lane_class, has_lanes),
        "lane_direction_cosine": tally(cosines, planes.lane_class > 0),
        "risk_iou": _overlap(auxiliary.risk[:, 0] > 0, planes.risk, sample.has_label("visibility")),
        "route_iou": _overlap(auxiliary.route[:, 0] > 0, planes.route),
    }


def _overlap(predicted: Tensor, label: Tensor, known: Tensor | slice = slice(None)) -> Tensor:
    """The intersection over the union, in the samples that are `known` to have the label."""
    predicted, is_marked = predicted[known], label[known] > 0
    return tally(predicted & is_marked, predicted | is_marked)


def perception_tallies(seen: Perceived, semantics: Tensor, depth_m: Tensor) -> Tallies:
    labelled, in_range = semantics != UNLABELLED, depth_m < DEPTH_RANGE_M
    ours, theirs = seen.semantic_logits.argmax(1)[labelled], semantics[labelled].long()
    both, said, were = (
        tags.bincount(minlength=SEMANTIC_CLASSES) for tags in (ours[ours == theirs], ours, theirs)
    )
    error_m = (seen.depth_m - depth_m).abs()
    return {
        "semantic_iou": torch.stack([both, said + were - both]).float(),
        "pixel_accuracy": tally(ours == theirs),
        "depth_error_m": tally(error_m, in_range),
        "depth_error_share": tally(error_m / depth_m.clamp(min=1), in_range),
    }
