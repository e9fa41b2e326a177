"""The views of a world that a clip is made of: by a camera, from behind, and from above."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from agent import overhead
from agent.overhead import Overhead
from pilot_core.frames import Pose
from pilot_sim.scene.plan_view import roads_around
from pilot_sim.sensors.base import Moment
from pilot_sim.sensors.camera import CameraSensor
from pilot_sim.spawning import new_actor
from pilot_sim.world.actors import Actor, Vehicle
from pilot_sim.world.doors import HALF_SIZE_M, open_pose
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.signals import Colour, SignalActor, TrafficLight
from pilot_sim.world.world import World
from planner.bev import BevExtent

TOP_ROW_PX = 352
CHASE_SPEC = {"x": -9.0, "y": 0.0, "z": 4.6, "pitch": -16.0, "fov": 90, "width": 640, "height": 352}
ABOVE_EXTENT = BevExtent(behind_m=24, ahead_m=40, side_m=22)
ABOVE_PX_PER_M = 8.0
BOXED_WITHIN_M = 50.0  # of the ego: out to the corners of the view from above
BOXED_WITHIN_HEIGHT_M = 6.0  # a body this far above or below the ego is on a bridge, or under one
NEAREST_DEPTH_M = 0.2

# BGR
TRUE_BOX = (255, 160, 120)
ROUTE_BAND = (140, 95, 60)
PAVEMENT = (52, 48, 46)
LANE_PAINT = (150, 146, 142)
STOP_SIGN_BAR = (60, 140, 255)
LIGHT_BARS = {Colour.RED: (50, 50, 255), Colour.YELLOW: (40, 220, 255), Colour.GREEN: (80, 255, 80)}

_CORNER_SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))
_BOX_EDGES = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]


class FollowingCamera:
    """It is no actor of the world, so filming changes nothing there."""

    def __init__(self, spec: Mapping[str, Any], height_px: int) -> None:
        """`spec` is as in an agent's `sensors()`, and its picture is scaled to a height."""
        self._size_px = np.array([height_px * int(spec["width"]) // int(spec["height"]), height_px])
        fov_deg = float(spec.get("fov", 90))  # CARLA's default
        self._focal_px = self._size_px[0] / 2 / math.tan(math.radians(fov_deg) / 2)
        self._mount = Pose3d(
            *(float(spec.get(k, 0)) for k in ("x", "y", "z", "pitch", "yaw", "roll"))
        )
        names, values = ("image_size_x", "image_size_y", "fov"), (*self._size_px, fov_deg)
        given = {name: str(value) for name, value in zip(names, values, strict=True)}
        camera = new_actor("sensor.camera.rgb", self._mount, given)
        assert isinstance(camera, CameraSensor)
        self._camera = camera

    def picture(self, moment: Moment, carrier: Pose3d) -> np.ndarray:
        self._camera.tick_pose = carrier.compose(self._mount)
        self._camera.advance(moment.dt_s)  # or the rain would stand still
        return cv2.cvtColor(self._camera.read(moment), cv2.COLOR_BGRA2BGR)

    def draw_boxes(self, image: np.ndarray, moment: Moment, actors: list[Actor]) -> None:
        """On its last picture, and only around what that shows."""
        view = self._camera.view(moment)
        shown_ids = set(view.mesh.actor_ids[view.seen[view.seen >= 0]].tolist()) if actors else ()
        camera_from_world = np.linalg.inv(self._camera.tick_pose.matrix())
        for actor in (actor for actor in actors if actor.id in shown_ids):
            corners_m = np.c_[_CORNER_SIGNS * actor.half_size_m + actor.centre_m, np.ones(8)]
            depth_m, right_m, up_m, _ = camera_from_world @ actor.tick_pose.matrix() @ corners_m.T
            if depth_m.min() > NEAREST_DEPTH_M:
                offsets_px = self._focal_px * np.c_[right_m, -up_m] / depth_m[:, None]
                corners_px = (self._size_px / 2 + offsets_px).round().astype(np.int32)
                edges_px = list(corners_px[np.array(_BOX_EDGES)])
                cv2.polylines(image, edges_px, False, TRUE_BOX, 1, cv2.LINE_AA)


def ground_pose(pose: Pose3d) -> Pose:
    return Pose(pose.x, pose.y, math.radians(pose.yaw_deg))


def bodies_near(world: World, ego: Actor) -> list[Actor]:
    at = ego.tick_pose
    return [
        actor
        for actor in world.actors_around(at, BOXED_WITHIN_M)
        if actor.blueprint.shape and actor is not ego and _is_near(actor.tick_pose, at)
    ]


def view_from_above(world: World, ego: Actor, route_m: np.ndarray) -> Overhead:
    """The true roads, route, signals and boxes, in the ego frame."""
    view, viewer = Overhead(ABOVE_EXTENT, ABOVE_PX_PER_M), ground_pose(ego.tick_pose)
    roads = roads_around(world.town, viewer.position_m[None], BOXED_WITHIN_M)
    for outlines_m, colour in ((roads.pavements, PAVEMENT), (roads.lanes, overhead.ROAD)):
        for outline_m in outlines_m:
            view.area(viewer.to_local(outline_m), colour)
    local_route_m = viewer.to_local(route_m[:, :2])
    near = np.flatnonzero(np.abs(local_route_m).max(axis=1) < BOXED_WITHIN_M)
    for stretch in np.split(near, np.flatnonzero(np.diff(near) > 1) + 1):
        view.line(local_route_m[stretch], ROUTE_BAND, 9)
    dashes_m = [
        line_m[n : n + 2] for line_m in roads.dashed_lines for n in range(0, len(line_m), 3)
    ]
    for line_m in (*roads.solid_lines, *dashes_m):
        view.line(viewer.to_local(line_m), LANE_PAINT)
    for signal in world.signals:
        if _is_near(signal.pose, ego.tick_pose) and (bar := _bar_colour(signal)):
            (across_m, along_m, _), half_m = signal.centre_m, signal.half_size_m[0]
            ends_m = [signal.pose.to_parent_xy(across_m + end * half_m, along_m) for end in (-1, 1)]
            view.line(viewer.to_local(ends_m), bar, 3)
    for actor in bodies_near(world, ego):
        pose = actor.tick_pose
        view.box(ground_pose(pose).seen_from(viewer), *actor.half_size_m[:2], TRUE_BOX)
        for door in actor.open_doors if isinstance(actor, Vehicle) else ():
            panel = ground_pose(pose.compose(open_pose(door, actor.half_size_m)))
            view.box(panel.seen_from(viewer), *HALF_SIZE_M[:2], TRUE_BOX)
    view.with_ego()
    return view


def _is_near(pose: Pose3d, ego: Pose3d) -> bool:
    is_level = abs(pose.z - ego.z) < BOXED_WITHIN_HEIGHT_M
    return is_level and math.hypot(pose.x - ego.x, pose.y - ego.y) < BOXED_WITHIN_M


def _bar_colour(signal: SignalActor) -> overhead.Colour | None:
    if isinstance(signal, TrafficLight):
        return LIGHT_BARS.get(signal.colour)
    return STOP_SIGN_BAR if signal.blueprint.type_id == "traffic.stop" else None
