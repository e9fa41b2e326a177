"""Draws a recorded frame: the cameras above, and a view from overhead below."""

from collections.abc import Callable

import cv2
import numpy as np

from data_collection.dataset.route_folder import RouteFolder
from planner.frames import EGO_HALF_LENGTH_M, EGO_HALF_WIDTH_M, Pose, box_corners_m
from planner.plan import Plan, from_origin
from policy.observation import decode_jpeg
from policy.rig import Camera, Rig

CAMERA_WIDTH_PX, LEGEND_WIDTH_PX = 512, 185
PIXELS_PER_M, BEHIND_M, SIDE_M = 22.0, 18.0, 10.0
ABOVE_ROAD_M = 0.3
# BGR
BACKGROUND, LANE, GROUND, RAISED = (28, 24, 22), (58, 53, 50), (120, 115, 110), (120, 225, 255)
BODY, TEXT, TARGET = (90, 90, 255), (235, 235, 235), (255, 120, 230)
PLAN_COLOURS = {"expert": (120, 220, 90), "policy": (255, 190, 40)}


def draw_frame(
    route: RouteFolder, index: int, lanes_m: np.ndarray, policy_plan: Plan | None = None
) -> np.ndarray:
    observation, stored, rig = route.observation(index), route.measurement(index), route.rig
    plans = {"expert": stored.plan}
    if policy_plan:
        plans["policy"] = policy_plan
    views = sorted(
        zip(rig.cameras, observation.jpegs, strict=True), key=lambda view: view[0].yaw_deg
    )
    cameras = np.hstack([_camera_view(rig, camera, jpeg, plans) for camera, jpeg in views])
    overhead = np.full(
        (round(2 * SIDE_M * PIXELS_PER_M), cameras.shape[1], 3), BACKGROUND, np.uint8
    )
    for quad_px in _overhead_px(stored.pose.to_local(lanes_m)):
        cv2.fillConvexPoly(overhead, quad_px, LANE)
    for point_px, z_m in zip(
        _overhead_px(observation.lidar_m[:, :2]).tolist(), observation.lidar_m[:, 2], strict=True
    ):
        cv2.circle(
            overhead,
            point_px,
            int(z_m > ABOVE_ROAD_M),
            RAISED if z_m > ABOVE_ROAD_M else GROUND,
            -1,
        )
    outlines = [(Pose(), EGO_HALF_LENGTH_M, EGO_HALF_WIDTH_M, TEXT)]
    for box in route.boxes(index):
        outlines.append(
            (Pose(box.position[0], box.position[1], box.yaw), box.extent[0], box.extent[1], BODY)
        )
    for pose, half_length_m, half_width_m, colour in outlines:
        corners_px = _overhead_px(box_corners_m(pose, half_length_m, half_width_m))
        cv2.polylines(overhead, [corners_px], True, colour, 2, cv2.LINE_AA)
    _draw_plans(overhead, plans, _overhead_px)
    cv2.drawMarker(
        overhead, _overhead_px(observation.target_points_m[0]).tolist(), TARGET, thickness=2
    )
    legend = [(f"{stored.time_s:.1f} s, {stored.speed:.1f} m/s", TEXT), ("target point", TARGET)]
    legend += [(f"{name} plan", PLAN_COLOURS[name]) for name in plans]
    overhead[: 18 + 26 * len(legend), :LEGEND_WIDTH_PX] = BACKGROUND
    for row, (text, colour) in enumerate(legend):
        cv2.putText(
            overhead,
            text,
            (14, 30 + 26 * row),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.65,
            colour,
            1,
            cv2.LINE_AA,
        )
    return np.vstack([cameras, overhead])


def _overhead_px(points_m: np.ndarray) -> np.ndarray:
    """The car points to the right of the picture."""
    return np.asarray(np.round((points_m + (BEHIND_M, SIDE_M)) * PIXELS_PER_M), np.int32)


def _camera_view(rig: Rig, camera: Camera, jpeg: bytes, plans: dict[str, Plan]) -> np.ndarray:
    scale = CAMERA_WIDTH_PX / rig.image_width_px
    picture = cv2.resize(decode_jpeg(jpeg), None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)

    def to_pixels(points_m: np.ndarray) -> np.ndarray:
        pixels, seen = rig.project(camera, np.insert(points_m, 2, 0.0, axis=1))
        return np.asarray(np.round(pixels[seen] * scale), np.int32)

    _draw_plans(picture, plans, to_pixels)
    return picture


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
