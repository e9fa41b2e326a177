"""Draws a network's predictions for a recorded frame, each beside its label."""

import math

import cv2
import numpy as np
import torch

from agent import overhead
from agent.overhead import Overhead, write
from data_collection.dataset.drawing import coloured
from planner.plan import Plan, Signal
from policy.network.image import DEPTH_RANGE_M, PerceptionNetwork
from policy.network.model import DrivingNetwork
from policy.network.outputs import Outputs
from training.data.samples import DrivingLabels, Sample, batch_of
from training.labels.rasters import TURN_STEPS, Planes, planes_of

LINE_COLOURS = ((255, 190, 40), (235, 235, 235), (90, 90, 255), (40, 220, 255))  # by LaneLine
STOP_LINE_COLOURS = (overhead.FAINT, (80, 255, 80), (40, 220, 255), (50, 50, 255), (60, 140, 255))
HIDDEN = (110, 60, 90)
ARROW_EVERY_M = 3.0
NO_DEPTH_CM = 2**16 - 1


@torch.no_grad()
def perception_rows(network: PerceptionNetwork, samples: list[Sample]) -> np.ndarray:
    """A row for each camera."""
    seen, rows = network(batch_of(samples).inputs), []
    depths_m = torch.where(seen.in_range_logits > 0, seen.depth_m, DEPTH_RANGE_M)
    for sample, logits, depth_m in zip(samples, seen.semantic_logits, depths_m, strict=True):
        label_cm, our_cm = (
            np.where(m < DEPTH_RANGE_M, 100 * m.numpy(), NO_DEPTH_CM)
            for m in (sample.labels["depth_m"], depth_m)
        )
        panels = {
            "camera": sample.inputs["picture"].numpy().copy(),
            "semantics, label": coloured("semantics", sample.labels["semantics"].numpy()),
            "predicted": coloured("semantics", logits.argmax(0).numpy()),
            "depth, label": coloured("depth", label_cm),
            "predicted ": coloured("depth", our_cm),
        }
        rows.append(np.hstack([_titled(panel, title, 384) for title, panel in panels.items()]))
    return np.vstack(rows)


def driving_rows(
    network: DrivingNetwork, sample: DrivingLabels, outputs: Outputs, width_px: int
) -> np.ndarray:
    """The labels above, and the predictions below."""
    proposals, labels = outputs.proposals, planes_of(sample.planes.numpy())
    labels = Planes(**vars(labels) | {"distribution": labels.distribution / 255})
    order = proposals.confidence_logits[0].argsort()
    modes = [
        Plan(proposals.waypoints_m[0, n].numpy(), proposals.paths_m[0, n].numpy()) for n in order
    ]
    expert = Plan.along(sample.path_m.numpy(), sample.speeds_mps.numpy())
    assert outputs.scene
    signal = int(outputs.scene.stop_line.signal_logits.argmax())
    rows = [
        _panels(network, "label", labels, [expert], int(sample.signal), width_px // 3),
        _panels(network, "predicted", _predicted(outputs), modes, signal, width_px // 3),
    ]
    return np.asarray(cv2.resize(np.vstack(rows), (width_px, 2 * len(rows[0]))))


def _predicted(outputs: Outputs) -> Planes[np.ndarray]:
    assert outputs.scene
    fields, auxiliary = outputs.scene.fields, outputs.scene.auxiliary
    assert auxiliary
    x, y = auxiliary.lane_direction[0]
    shares = {
        "drivable": fields.drivable,
        "risk": auxiliary.risk,
        "route": auxiliary.route,
        "stop_line": auxiliary.stop_line,
    }
    return Planes(
        **{name: logits[0, 0].sigmoid().numpy() for name, logits in shares.items()},
        lane_class=auxiliary.lane_class[0].argmax(0).numpy(),
        lane_heading=(y.atan2(x) / math.tau * TURN_STEPS).numpy(),
        distribution=(auxiliary.distribution - auxiliary.distribution.max()).exp()[0, 0].numpy(),
        occupancy=fields.occupancy[0].sigmoid().numpy(),
        off_road=np.zeros(0),
        small_bodies=np.zeros(0),
    )


def _panels(
    network: DrivingNetwork,
    source: str,
    planes: Planes[np.ndarray],
    plans: list[Plan],
    signal: int,
    width_px: int,
) -> np.ndarray:
    assert network.config.scene
    extent, cell_m = network.config.scene.extent, network.config.scene.bev.field_cell_m
    road, lanes, unseen = (Overhead(extent, width_px / extent.size_m[0]) for _ in range(3))
    road.road_and_bodies(planes.drivable, planes.occupancy)
    for plan in plans:
        road.plan(plan, overhead.CHOSEN if plan is plans[-1] else overhead.CANDIDATE, 2)
    for kind, colour in enumerate(LINE_COLOURS, start=1):
        lanes.field(0.6 * (planes.lane_class == kind), colour)
    step = round(ARROW_EVERY_M / cell_m)
    for row, column in np.argwhere(planes.lane_class == 1)[:: 2 * step + 1]:
        at_m, angle_rad = (
            extent.corner_m + cell_m * np.add((row, column), 0.5),
            float(planes.lane_heading[row, column]) * math.tau / TURN_STEPS,
        )
        start_px, end_px = lanes.pixels(
            [at_m, at_m + (2 * math.cos(angle_rad), 2 * math.sin(angle_rad))]
        ).tolist()
        cv2.arrowedLine(
            lanes.image, start_px, end_px, overhead.CHOSEN, 1, cv2.LINE_AA, tipLength=0.4
        )
    unseen.field(planes.risk, HIDDEN)
    unseen.field(planes.route, overhead.ROAD)
    unseen.field(planes.distribution, overhead.CHOSEN)
    unseen.field(planes.stop_line, STOP_LINE_COLOURS[signal])
    titles = (
        "road, bodies and plans",
        "lane lines",
        f"risk, waypoints and stop line ({Signal(signal).name.lower()})",
    )
    views = zip((road, lanes, unseen), titles, strict=True)
    return np.hstack(
        [_titled(view.with_ego(), f"{source}: {title}", width_px) for view, title in views]
    )


def _titled(panel: np.ndarray, title: str, width_px: int) -> np.ndarray:
    size_px = (width_px - 2, round(len(panel) * width_px / panel.shape[1]))
    framed = cv2.copyMakeBorder(cv2.resize(panel, size_px), 22, 0, 0, 2, cv2.BORDER_CONSTANT)
    write(framed, title, (6, 15))
    return framed
