"""All of the driving stage's losses, and their weights."""

import torch
from torch import Tensor

from planner.bev import BevExtent
from policy.network.outputs import Outputs, SceneOutputs
from policy.network.planner import Proposals
from training.data.samples import DrivingLabels
from training.labels.manoeuvre import Behaviours
from training.labels.rasters import planes_of
from training.losses import fields, plans, signals
from training.losses.common import entropy
from training.losses.subscores import scorer_loss, subscore_labels

DRIVING_WEIGHTS = {
    "trajectory": 1.5,
    "confidence": 0.7,
    "behaviour": 0.5,
    "distribution": 0.05,
    "risk": 1.5,  # at 0.3, the other losses drown it
    "drivable": 2.0,
    "lane_class": 4.0,  # at 0.5, its gradient in the BEV layers is a twentieth of the path's
    "lane_direction": 0.3,
    "centreline": 0.5,
    "boundary": 0.5,
    "stop_line": 0.3,
    "light_state": 0.1,
    "stop_crossing": 0.5,
    "path": 2.0,
    "route": 8.0,
    "occupancy": 60.0,  # a mean over cells, of which about one in a hundred is occupied
    "signal": 1.0,
    "stop_distance": 0.4,
    "lamps": 0.3,
    "scorer": 1.0,
}
STOPS_FOR_RED = Behaviours._fields.index("stops_for_red")


def driving_losses(
    outputs: Outputs, sample: DrivingLabels, extent: BevExtent | None
) -> dict[str, Tensor]:
    proposals, scene_outputs = outputs
    shares = plans.mode_shares(proposals, sample.speeds_mps)
    losses = {
        "trajectory": plans.trajectory_loss(proposals, sample.path_m, sample.speeds_mps, shares),
        "confidence": plans.confidence_loss(proposals, shares),
        "behaviour": entropy(proposals.behaviour_logits, sample.behaviours).mean(),
        "path": plans.path_loss(proposals, sample.path_m),
    }
    if not (scene_outputs and extent):
        return losses
    off_road, has_lanes = planes_of(sample.planes).off_road, sample.has_label("lanes")
    must_stop, has_signals = sample.behaviours[:, STOPS_FOR_RED], sample.has_label("signals")
    labels = scorer_labels(proposals, sample, extent)
    return {
        **losses,
        **_field_losses(scene_outputs, sample),
        "centreline": plans.centreline_loss(
            proposals, sample.centreline_m, sample.on_centreline, shares
        ),
        "boundary": plans.boundary_loss(proposals, sample.path_m, off_road, has_lanes, extent),
        "stop_crossing": plans.stop_crossing_loss(proposals, sample.stop_line_m, must_stop),
        "signal": signals.signal_loss(scene_outputs.stop_line, sample.signal, has_signals),
        "stop_distance": signals.stop_distance_loss(
            scene_outputs.stop_line, sample.signal, sample.stop_line_m
        ),
        "lamps": signals.lamp_loss(
            scene_outputs.lamp_logits, sample.signal, sample.lamp_tokens, has_signals
        ),
        "scorer": scorer_loss(
            scene_outputs.subscore_logits, labels, sample.has_label("boxes"), has_lanes
        ),
    }


def scorer_labels(proposals: Proposals, sample: DrivingLabels, extent: BevExtent) -> Tensor:
    paths_m = torch.cat([sample.path_m[:, None], proposals.paths_m], 1)
    speeds_mps = torch.cat([sample.speeds_mps[:, None], proposals.speeds_mps], 1)
    return subscore_labels(
        paths_m, speeds_mps, sample.futures, planes_of(sample.planes).off_road, extent
    )


def _field_losses(scene_outputs: SceneOutputs, sample: DrivingLabels) -> dict[str, Tensor]:
    planes, auxiliary, has_lanes = (
        planes_of(sample.planes),
        scene_outputs.auxiliary,
        sample.has_label("lanes"),
    )
    assert auxiliary
    return {
        "distribution": fields.distribution_loss(auxiliary.distribution, planes.distribution),
        "risk": fields.binary_loss(auxiliary.risk, planes.risk, sample.has_label("visibility")),
        "drivable": fields.binary_loss(scene_outputs.fields.drivable, planes.drivable, has_lanes),
        "lane_class": fields.lane_class_loss(auxiliary.lane_class, planes.lane_class, has_lanes),
        "lane_direction": fields.lane_direction_loss(
            auxiliary.lane_direction, planes.lane_heading, planes.lane_class
        ),
        "stop_line": fields.stop_line_loss(
            auxiliary.stop_line, planes.stop_line, sample.has_label("signals")
        ),
        "light_state": fields.light_state_loss(
            auxiliary.light_state, planes.stop_line, sample.signal
        ),
        "route": fields.binary_loss(auxiliary.route, planes.route, torch.ones_like(has_lanes)),
        "occupancy": fields.occupancy_loss(
            scene_outputs.fields.occupancy,
            planes.occupancy,
            planes.small_bodies,
            sample.has_label("boxes"),
        ),
    }
