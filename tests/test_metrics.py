"""Each open-loop metric, on outputs built by hand."""

import math

import pytest
import torch
from scenes import EXTENT, body, plan
from test_losses import SURE, batch, logits_for, near, proposals

from pilot_core.frames import Pose
from planner.plan import Signal
from policy.network.fields import AuxiliaryFields, DrivingFields
from policy.network.image import DEPTH_SCALE, Perceived
from policy.network.outputs import Outputs, SceneOutputs
from policy.network.planner import PredictedStopLine
from training.data.samples import OPTIONAL_LABELS, DrivingLabels
from training.labels import futures
from training.metrics import driving_tallies, finished, perception_tallies, tally


def cells(*channels):
    """A field of one row."""
    return batch(channels)[:, :, None]


def metrics_of(modes, scene=None, signal=Signal.NONE, line_m=10.0, known=True):
    """The expert drives at 5 m/s towards a standing car. Each plane marks two cells of four."""
    planes = cells(*[(1, 1, 0, 0)] * 13).to(torch.uint8)
    planes[:, 3] = 0  # the lanes' heading
    labels = DrivingLabels(**dict.fromkeys(DrivingLabels._fields))._replace(
        known=torch.full((1, len(OPTIONAL_LABELS)), known),
        path_m=batch(plan(5).path_m),
        speeds_mps=batch(plan(5).speeds_mps),
        behaviours=batch([1, 0, 1, 0]),
        signal=torch.tensor([signal]),
        stop_line_m=torch.tensor([line_m]),
        futures=batch(futures.padded(futures.futures_of([(Pose(), [body(1, 20, 0)])]))[:, 1:]),
        planes=planes,
    )
    outputs = Outputs(modes._replace(behaviour_logits=batch([1, 1, -1, -1])), scene)
    return finished(driving_tallies(outputs, labels, EXTENT))


def scene_metrics(**labels):
    """Only the metrics of the scene. The network sees a red light at 12 m, and fears both modes."""
    fields = DrivingFields(
        drivable=logits_for(cells((1, 1, 1, 0))),
        occupancy=logits_for(cells((1, 1, 0, 0), (0, 0, 0, 0), (1, 0, 0, 0), (0, 0, 0, 0))),
    )
    auxiliary = AuxiliaryFields(**dict.fromkeys(AuxiliaryFields._fields))._replace(
        risk=logits_for(cells((0, 1, 1, 0))),
        route=logits_for(cells((0, 1, 1, 1))),
        lane_class=torch.eye(5)[[2, 0, 0, 0]].T[None, :, None],
        lane_direction=cells((1, 0, -1, -1), (0, 1, 0, 0)),
    )
    line = PredictedStopLine(torch.eye(5)[None, int(Signal.RED)], None, torch.tensor([12.0]))
    scene = SceneOutputs(fields, line, torch.ones(1, 2, 4), None, auxiliary)
    modes = proposals(plan(2), plan(8))
    of_plans, found = metrics_of(modes), metrics_of(modes, scene, **labels)
    return {name: value for name, value in found.items() if name not in of_plans}


def test_errors_are_those_of_the_most_confident_mode_but_for_the_best_modes():
    # The waypoints' mean time is 2.05 s, and the two modes end 16 m apart.
    assert metrics_of(proposals(plan(4), plan(8), confidences=[0, SURE])) == near(
        {
            "ade_m": 3 * 2.05,
            "fde_m": 3 * 4,
            "error_at_1_s_m": 3,
            "best_mode_ade_m": 1 * 2.05,
            "mode_spread_m": 8,
            "path_error_at_5_m": 0,
            "behaviour_iou": 1 / 3,
        }
    )


@pytest.mark.parametrize("heading_rad", [0.0, 0.2])
def test_spread_and_path_error_grow_from_nothing_as_a_mode_turns_away(heading_rad):
    found = metrics_of(proposals(plan(5), plan(5, heading_rad), confidences=[0, SURE]))
    chord = 2 * math.sin(heading_rad / 2)
    assert [found["mode_spread_m"], found["path_error_at_5_m"]] == near([20 * chord / 2, 5 * chord])


def test_each_field_is_judged_against_its_label_if_the_dataset_has_that():
    always = {"route_iou": 1 / 4, "lane_direction_cosine": 1 / 2}
    optional = {
        "drivable_iou": 2 / 3,
        "occupancy_iou": 3 / 8,
        "occupancy_now_iou": 1,
        "occupancy_at_1_s_iou": 1 / 2,
        "lane_line_iou": 1 / 2,
        "risk_iou": 1 / 3,
        "scorer_collision_iou": 1 / 2,
    }
    assert scene_metrics() == near(always | optional)
    assert scene_metrics(known=False) == near(always)


@pytest.mark.parametrize(
    ("signal", "line_m", "expected"),
    [
        (Signal.RED, 10.0, {"light_accuracy": 1, "stop_line_error_m": 2}),
        (Signal.GREEN, 15.0, {"light_accuracy": 0, "stop_line_error_m": 3}),
        (Signal.STOP_SIGN, 10.0, {"stop_sign_recall": 0, "stop_line_error_m": 2}),
        (Signal.RED, 30.0, {}),
    ],
)
def test_a_signal_counts_only_when_its_line_is_near(signal, line_m, expected):
    assert scene_metrics(signal=signal, line_m=line_m) == near(scene_metrics() | expected)


def test_perception_leaves_out_unlabelled_pixels_and_those_out_of_range():
    seen = Perceived(
        torch.eye(29)[[1, 1, 2, 2, 5]].T[None, :, None],
        DEPTH_SCALE * batch([[11, 20, 10, 26, 50]]).log1p(),
        None,
    )
    tags, depth_m = torch.tensor([[[1, 1, 1, 2, 0]]]), batch([[10, 20, 10, 20, 600]])
    assert finished(perception_tallies(seen, tags, depth_m)) == near(
        {
            "semantic_iou": (2 / 3 + 1 / 2) / 2,
            "pixel_accuracy": 3 / 4,
            "depth_error_m": (1 + 6) / 4,
            "depth_error_share": (0.1 + 0.3) / 4,
        }
    )


def test_batches_of_unlike_sizes_add_up_to_the_mean_of_their_samples():
    assert finished({"error": tally(batch([1, 2, 3])) + tally(batch([10]))}) == {"error": 4}
