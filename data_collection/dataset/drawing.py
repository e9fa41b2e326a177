"""Draws a recorded frame: the cameras above, and a view from overhead below."""

from collections.abc import Callable

import cv2
import numpy as np

from agent.overhead import BACKGROUND, BODY, CANDIDATE, CHOSEN, TARGET, TEXT
from data_collection.dataset.records import Box, LabelKind, Measurement
from data_collection.dataset.route_folder import RouteFolder
from pilot_core.frames import (
    EGO_HALF_LENGTH_M,
    EGO_HALF_WIDTH_M,
    Pose,
    arc_lengths_m,
    box_corners_m,
    interpolate,
)
from planner.plan import Plan, Signal, from_origin
from policy.observation import decode_jpeg
from policy.rig import Camera, Rig

WIDTH_PX = 1536
LEGEND_WIDTH_PX = 185
FONT = cv2.FONT_HERSHEY_SIMPLEX
DEPTH_HALF_WAY_CM = 1500.0  # the middle of the colour scale
BOX_EDGES = [[n + up, (n + 1) % 4 + up] for n in range(4) for up in (0, 4)]
BOX_EDGES += [[n, n + 4] for n in range(4)]
PIXELS_PER_M = 22.0
BEHIND_M = 18.0
SIDE_M = 10.0
ABOVE_ROAD_M = 0.3  # a higher return is drawn bright
# BGR
LANE = (58, 53, 50)
GROUND = (120, 115, 110)
RAISED = (120, 225, 255)
RADAR = (255, 255, 120)
PLAN_COLOURS = {"expert": CHOSEN, "policy": CANDIDATE}
SIGNAL_COLOURS = {
    Signal.GREEN: (80, 255, 80),
    Signal.YELLOW: (40, 220, 255),
    Signal.RED: (50, 50, 255),
    Signal.STOP_SIGN: (60, 140, 255),
}
TAG_COLOURS = np.random.default_rng(3).integers(40, 256, (256, 3), np.uint8)


def draw_frame(
    route: RouteFolder,
    index: int,
    lanes_m: np.ndarray,
    labels: tuple[LabelKind, ...] = (),
    policy_plan: Plan | None = None,
) -> np.ndarray:
    stored, boxes, rig = route.measurement(index), route.boxes(index), route.rig
    plans = {"expert": stored.plan} | ({"policy": policy_plan} if policy_plan else {})
    views = sorted(zip(rig.cameras, route.jpegs(index), strict=True), key=lambda v: v[0].yaw_deg)
    width_px = WIDTH_PX // len(views)
    rows = [[_camera_view(rig, *view, width_px, stored, boxes, plans) for view in views]]
    sizes_px = [picture.shape[1::-1] for picture in rows[0]]
    for kind in labels:
        pictures = (coloured(kind, route.label(index, kind, camera)) for camera, _ in views)
        rows.append(
            [
                cv2.resize(*pair, interpolation=cv2.INTER_NEAREST)
                for pair in zip(pictures, sizes_px, strict=True)
            ]
        )
    top = np.vstack([_side_by_side(row) for row in rows])
    overhead = np.full((round(2 * SIDE_M * PIXELS_PER_M), top.shape[1], 3), BACKGROUND, np.uint8)
    _draw_overhead(overhead, stored, boxes, lanes_m, route.lidar_m(index))
    for point_px in _overhead_px(route.radar(index)[:, :2]).tolist():
        cv2.drawMarker(overhead, point_px, RADAR, cv2.MARKER_DIAMOND, 8)
    _draw_plans(overhead, plans, _overhead_px)
    _draw_legend(overhead, stored, plans)
    return np.vstack([top, overhead])


def _side_by_side(pictures: list[np.ndarray]) -> np.ndarray:
    tallest_px = max(map(len, pictures))
    return np.hstack([np.pad(p, ((0, tallest_px - len(p)), (0, 0), (0, 0))) for p in pictures])


def _draw_overhead(
    image: np.ndarray,
    stored: Measurement,
    boxes: list[Box],
    lanes_m: np.ndarray,
    lidar_m: np.ndarray,
) -> None:
    near = np.abs(lanes_m[:, 0] - stored.pose.position_m).max(axis=1) < WIDTH_PX / PIXELS_PER_M
    for quad_px in _overhead_px(stored.pose.to_local(lanes_m[near])):
        cv2.fillConvexPoly(image, quad_px, LANE)
    for point_px, z_m in zip(_overhead_px(lidar_m[:, :2]).tolist(), lidar_m[:, 2], strict=True):
        is_raised = z_m > ABOVE_ROAD_M
        cv2.circle(image, point_px, int(is_raised), RAISED if is_raised else GROUND, -1)
    ego_m = box_corners_m(Pose(), EGO_HALF_LENGTH_M, EGO_HALF_WIDTH_M)
    for corners_m, colour in ((ego_m, TEXT), *((_footprint_m(box), BODY) for box in boxes)):
        cv2.polylines(image, [_overhead_px(corners_m)], True, colour, 2, cv2.LINE_AA)
    if line := stored.stop_line:
        path_m = from_origin(stored.plan.path_m)
        if line.distance_m < (along_m := arc_lengths_m(path_m))[-1]:
            centre_px = _overhead_px(interpolate(line.distance_m, along_m, path_m)).tolist()
            cv2.drawMarker(image, centre_px, SIGNAL_COLOURS[line.signal], cv2.MARKER_SQUARE, 24, 4)
    for point_px in _overhead_px(
        np.array([stored.target_point, stored.target_point_next])
    ).tolist():
        cv2.drawMarker(image, point_px, TARGET, thickness=2)


def _draw_legend(image: np.ndarray, stored: Measurement, plans: dict[str, Plan]) -> None:
    legend = [(f"{stored.time_s:.1f} s, {stored.speed:.1f} m/s", TEXT), ("target points", TARGET)]
    legend += [(f"{name} plan", PLAN_COLOURS[name]) for name in plans]
    if line := stored.stop_line:
        name = line.signal.name.lower().replace("_", " ")
        legend.append((f"{name}, {line.distance_m:.0f} m", SIGNAL_COLOURS[line.signal]))
    image[: 18 + 26 * len(legend), :LEGEND_WIDTH_PX] = BACKGROUND
    for row, (text, colour) in enumerate(legend):
        cv2.putText(image, text, (14, 30 + 26 * row), FONT, 0.65, colour, 1, cv2.LINE_AA)


def _overhead_px(points_m: np.ndarray) -> np.ndarray:
    """The car points to the right of the picture."""
    return np.asarray(np.round((points_m + (BEHIND_M, SIDE_M)) * PIXELS_PER_M), np.int32)


def _footprint_m(box: Box) -> np.ndarray:
    return box_corners_m(Pose(*box.position[:2], box.yaw), *box.extent[:2])


def _camera_view(
    rig: Rig,
    camera: Camera,
    jpeg: bytes,
    width_px: int,
    stored: Measurement,
    boxes: list[Box],
    plans: dict[str, Plan],
) -> np.ndarray:
    scale = width_px / rig.size_px(camera)[0]
    picture = cv2.resize(decode_jpeg(jpeg), None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)

    def to_pixels(points_m: np.ndarray) -> np.ndarray:
        if points_m.shape[1] == 2:  # on the road, whose slope the car shares
            pixels, seen = rig.project(camera, np.insert(points_m, 2, 0.0, axis=1))
        else:
            pixels, seen = rig.project(camera, points_m @ stored.body_from_ego.T)
        return np.asarray(np.round(pixels[seen] * scale), np.int32)

    for box in boxes:
        levels_m = (box.position[2] + side * box.extent[2] for side in (-1, 1))
        corners_m = np.vstack([np.insert(_footprint_m(box), 2, z_m, axis=1) for z_m in levels_m])
        edges_px = [edge for ends in BOX_EDGES if len(edge := to_pixels(corners_m[ends])) == 2]
        cv2.polylines(picture, edges_px, False, BODY, 1, cv2.LINE_AA)
    if line := stored.stop_line:
        for face_px in to_pixels(np.reshape(line.faces_m, (-1, 3))).tolist():
            cv2.circle(picture, face_px, 16, SIGNAL_COLOURS[line.signal], 1, cv2.LINE_AA)
    for point_px in to_pixels(np.array([stored.target_point, stored.target_point_next])).tolist():
        cv2.drawMarker(picture, point_px, TARGET, markerSize=12, thickness=2)
    _draw_plans(picture, plans, to_pixels)
    return picture


def coloured(kind: LabelKind, values: np.ndarray) -> np.ndarray:
    if kind == "semantics":
        return np.asarray(TAG_COLOURS[values])
    if kind == "depth":
        nearness = 255 * DEPTH_HALF_WAY_CM / (values.astype(float) + DEPTH_HALF_WAY_CM)
        return np.asarray(cv2.applyColorMap(nearness.astype(np.uint8), cv2.COLORMAP_INFERNO))
    flow = values.astype(float) @ (1, 1j)
    hsv = [np.angle(flow, deg=True) % 360 / 2, 255 * np.tanh(np.abs(flow) / 3), 255 + 0 * flow.real]
    return cv2.cvtColor(np.dstack(hsv).astype(np.uint8), cv2.COLOR_HSV2BGR)


def _draw_plans(
    image: np.ndarray, plans: dict[str, Plan], to_pixels: Callable[[np.ndarray], np.ndarray]
) -> None:
    """A line for the path, and a dot for each half second of the waypoints."""
    for name, plan in plans.items():
        cv2.polylines(
            image, [to_pixels(from_origin(plan.path_m))], False, PLAN_COLOURS[name], 1, cv2.LINE_AA
        )
        for point_px in to_pixels(plan.waypoints_m[4::5]).tolist():
            cv2.circle(image, point_px, 4, PLAN_COLOURS[name], -1, cv2.LINE_AA)
