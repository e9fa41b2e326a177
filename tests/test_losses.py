"""Each loss, on a scene built by hand: zero when right, and a known amount when wrong."""

import math

import numpy as np
import pytest
import torch
from scenes import CANVAS, EXTENT, body, lane, plan

from pilot_core.frames import Pose
from planner.plan import Signal
from policy.network.anchors import Anchors, travelled
from policy.network.image import DEPTH_SCALE, Perceived
from policy.network.planner import PredictedStopLine, Proposals
from training.labels import futures, rasters
from training.losses import fields, plans, signals
from training.losses.common import entropy
from training.losses.perception import perception_losses
from training.losses.subscores import scorer_loss, subscore_labels

SURE, YES, NO = 30.0, torch.tensor([True]), torch.tensor([False])


def batch(array):
    return torch.tensor(np.array(array), dtype=torch.float32)[None]


def near(value, within=1e-3):
    return pytest.approx(value, abs=within)


def logits_for(label):
    return SURE * (2 * label.float() - 1)


STRAIGHT_M, OFF_ROAD = (
    batch(plan(5).path_m),
    batch(rasters.off_road(CANVAS.fill(lane(Pose(-8), 48)["corners_m"]), CANVAS)).to(torch.uint8),
)


def proposals(*driven, confidences=None, right_m=0.0):
    """Modes that are on their anchors."""
    paths_m, speeds_mps = (
        batch([p.path_m + (0, right_m) for p in driven]),
        batch([p.speeds_mps for p in driven]),
    )
    logits = batch(confidences or [0.0] * len(driven))
    waypoints_m, offsets_m = travelled(paths_m, speeds_mps), torch.zeros(len(driven), 40)
    return Proposals(
        paths_m[:, 0], paths_m, speeds_mps, waypoints_m, speeds_mps, offsets_m, logits, None
    )


def test_waypoints_are_the_path_travelled_at_the_speeds():
    bent = plan(14, 0.3)
    assert travelled(batch(bent.path_m), batch(bent.speeds_mps))[0].numpy() == near(
        bent.waypoints_m
    )


def test_only_the_nearest_mode_learns_the_trajectory_and_the_others_are_pulled_to_their_anchors():
    modes, label_mps = proposals(plan(0), plan(4), plan(9)), batch(plan(5).speeds_mps)
    shares = plans.mode_shares(modes, label_mps)
    speeds_mps = (modes.speeds_mps + 0.5).requires_grad_()
    plans.trajectory_loss(
        modes._replace(speeds_mps=speeds_mps), STRAIGHT_M, label_mps, shares
    ).backward()
    assert (shares[0].tolist(), speeds_mps.grad[0, :, 5].sign().tolist()) == (
        near([0, 1, 0]),
        [1, -1, 1],
    )
    assert plans.trajectory_loss(
        proposals(plan(0), plan(5), plan(9)), STRAIGHT_M, label_mps, shares
    ) == near(0)


def test_confidence_is_taught_that_mode():
    losses = (
        plans.confidence_loss(proposals(plan(0), plan(5), confidences=c), batch([0, 1]))
        for c in ([0, SURE], [0, 0])
    )
    assert list(losses) == near([0, math.log(2)])


def test_the_path_loss_is_the_error_in_metres_and_allows_each_mode_its_offset(config):
    assert plans.path_loss(proposals(plan(5), right_m=0.4), STRAIGHT_M) == near(0.4 + 0.2)
    anchors = Anchors(config.planner.model_copy(update={"mode_offsets_m": (0, 1)}))
    paths_m = anchors.path_m(torch.zeros(1, 16, 14), anchors.offset_headings_rad)
    shifted = proposals(plan(5))._replace(paths_m=paths_m, anchor_offsets_m=anchors.offsets_m)
    assert plans.path_loss(shifted, STRAIGHT_M) == near(0, 0.01)


def test_the_centreline_pulls_sideways_only_where_the_expert_is_on_it():
    wide, is_on = proposals(plan(5), right_m=0.3), torch.ones(1, 40, dtype=torch.bool)
    assert [
        plans.centreline_loss(wide, STRAIGHT_M, on, batch([1])) for on in (is_on, ~is_on)
    ] == near([0.3, 0], 0.01)


def test_the_boundary_counts_the_cars_width_and_forgives_what_the_expert_does():
    def loss(right_m, expert_m=0.0):
        return plans.boundary_loss(
            proposals(plan(5), right_m=right_m),
            STRAIGHT_M + torch.tensor([0, expert_m]),
            OFF_ROAD,
            YES,
            EXTENT,
        )

    assert (loss(0.7), loss(3.0), loss(3.0, expert_m=3.0)) == (near(0), near(1.8, 0.3), near(0))


def test_crossing_a_red_line_costs_as_much_as_that_mode_is_trusted():
    def loss(confidences, must_stop=YES):
        return plans.stop_crossing_loss(
            proposals(plan(0), plan(5), confidences=confidences), torch.tensor([12.95]), must_stop
        )

    assert [loss([SURE, 0]), loss([0, SURE]), loss([0, SURE], NO)] == near([0, math.log(11), 0])


def test_behaviours_and_binary_fields_are_cross_entropies_that_skip_unknown_samples():
    label = torch.eye(4)[None]
    assert entropy(logits_for(label), label).max() == near(0)
    assert [fields.binary_loss(0 * label[None], label, known) for known in (YES, NO)] == near(
        [math.log(2), 0]
    )


def test_a_missed_walker_costs_five_times_a_missed_cell_of_a_car():
    label, blind = torch.zeros(1, 4, 5, 5), torch.full((1, 4, 5, 5), -SURE)
    label[..., 2, 2] = 1
    walker, car = (
        fields.occupancy_loss(blind, label, small * label[:, 0], YES) for small in (1, 0)
    )
    assert (
        walker / car,
        fields.occupancy_loss(logits_for(label), label, label[:, 0], YES),
    ) == near((5, 0))


def test_the_distribution_is_a_softmax_over_the_ground():
    nearness = torch.tensor([[[255, 255], [0, 0]]], dtype=torch.uint8)
    losses = (
        fields.distribution_loss(logits, nearness)
        for logits in (logits_for(nearness > 0), torch.zeros(1, 1, 2, 2))
    )
    assert list(losses) == near([0, math.log(2)])


def test_a_missed_lane_line_costs_over_three_times_a_false_one():
    classes = torch.tensor([[[0, 2]]], dtype=torch.uint8)
    none, all_lines = (
        SURE * torch.eye(5)[kind].view(1, 5, 1, 1).expand(1, 5, 1, 2) for kind in (0, 2)
    )
    assert fields.lane_class_loss(none, classes, YES) / fields.lane_class_loss(
        all_lines, classes, YES
    ) == near(10 / 3)


@pytest.mark.parametrize(("vector", "expected"), [((0, 3), 0), ((3, 0), 1), ((0, -3), 2)])
def test_lane_direction_tells_the_two_ways_apart_and_only_on_lines(vector, expected):
    vectors = batch(vector)[..., None, None].expand(1, 2, 1, 2)
    assert fields.lane_direction_loss(vectors, batch([[64, 0]]), batch([[1, 0]])) == near(expected)


def test_one_cell_of_stop_line_weighs_as_much_as_all_the_rest():
    label = torch.zeros(1, 9, 9)
    label[0, 4, 4] = 1
    losses = (fields.stop_line_loss(torch.full((1, 1, 9, 9), v), label, YES) for v in (SURE, -SURE))
    assert list(losses) == near([SURE / 2, SURE / 2])


def test_the_lights_state_is_judged_on_the_line_alone():
    logits, on_line = torch.zeros(1, 4, 1, 2), batch([[1, 0]])
    logits[0, Signal.RED - 1, 0, 0] = logits[0, Signal.GREEN - 1, 0, 1] = SURE
    losses = (
        fields.light_state_loss(logits, on_line, torch.tensor([s]))
        for s in (Signal.RED, Signal.GREEN)
    )
    assert list(losses) == near([0, SURE])


def test_the_signal_its_distance_and_its_lamp():
    red, none = torch.tensor([Signal.RED]), torch.tensor([Signal.NONE])
    line = PredictedStopLine(
        logits_for(torch.eye(5)[red]), logits_for(torch.eye(40)[[9]]), torch.tensor([10.0])
    )
    assert [signals.signal_loss(line, signal, YES) for signal in (red, none)] == near([0, 2 * SURE])
    distances = (
        signals.stop_distance_loss(line, s, torch.tensor([m]))
        for s, m in ((red, 10.0), (red, 20.0), (none, 20.0))
    )
    assert list(distances) == near([0, 2 * SURE + 2, 0])
    lamps = torch.full((1, 6, 4), -SURE)
    lamps[0, 3, Signal.RED - 1] = SURE
    assert [
        signals.lamp_loss(lamps, red, torch.tensor([[token, -1]]), YES) for token in (3, 4)
    ] == near([0, 2 * SURE])


def subscores(boxes, *driven):
    """The first plan is the expert's."""
    modes, bodies = proposals(*driven), futures.padded(futures.futures_of([(Pose(), boxes)]))[:, 1:]
    return subscore_labels(modes.paths_m, modes.speeds_mps, batch(bodies), OFF_ROAD, EXTENT)[
        0
    ].T.tolist()


def test_a_proposal_collides_only_where_a_body_is_when_it_gets_there():
    crossing = body(1, 16, 16, velocity_mps=(0, -8), yaw_rad=-math.pi / 2)
    assert subscores([crossing], plan(2), plan(2), plan(8), plan(20))[0] == [0, 1, 0]
    assert subscores([body(1, 15, 2.2), body(2, 30, 0, velocity_mps=(-12, 0))], plan(0), plan(0))[
        0
    ] == [0]
    assert subscores([body(1, 15, 2.2)], plan(8), plan(8), plan(8, 0.05))[0] == [0, 1]


def test_the_road_the_progress_and_the_comfort_of_proposals():
    braking = type(plan(0)).along(plan(0).path_m, np.maximum(12 - 0.6 * np.arange(40), 0))
    _, on_road, progress, comfort = subscores([], plan(6), plan(2), plan(9, 0.3), braking)
    assert (on_road, progress[:2], comfort) == ([1, 0, 1], near([0.4, 1]), [1, 1, 0])


def test_the_scorer_is_not_taught_what_a_dataset_does_not_know():
    labels = batch([[1, 0, 1, 1]])
    assert scorer_loss(logits_for(labels), labels, YES, YES) == near(0)
    hopeful = logits_for(batch([[0, 1, 1, 1]]))
    assert [
        scorer_loss(hopeful, labels, *known) for known in ((YES, NO), (NO, YES), (NO, NO))
    ] == near([2 * SURE, SURE, 0])


def test_the_four_losses_of_pretraining():
    tags, depth_m = torch.tensor([[[1, 2], [0, 11]]]), batch([[5, 10], [20, 600]])
    right = Perceived(
        logits_for(torch.eye(29)[tags].permute(0, 3, 1, 2)),
        DEPTH_SCALE * depth_m.log1p(),
        logits_for(depth_m < 128),
    )

    def wrong(**changes):
        losses = perception_losses(right._replace(**changes), tags, depth_m)
        return {name for name, loss in losses.items() if loss > 1e-4}

    assert wrong() == wrong(log_depth=right.log_depth + batch([[0, 0], [0, 9]])) == set()
    assert wrong(semantic_logits=right.semantic_logits * batch([[1, 1], [-1, 1]])) == set()
    assert wrong(semantic_logits=-right.semantic_logits) == {"semantic"}
    assert wrong(log_depth=right.log_depth + 0.1) == {"depth"}
    assert wrong(log_depth=right.log_depth + batch([[0.1, 0], [0, 0]])) == {
        "depth",
        "depth_gradient",
    }
    assert wrong(in_range_logits=right.in_range_logits.abs()) == {"depth_range"}
