"""The boxes that CARLA's server reports, with their faults.

It merges boxes by two opposite corners of each, turned into the world. What results lies on the
world's axes, and need not even contain the box that it was made from.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pilot_sim.world.actors import REST, Actor, RigidBody
from pilot_sim.world.pose import Pose3d, Vector
from pilot_sim.world.signals import TRIGGER_HALF_HEIGHT_M, TRIGGER_HALF_LENGTH_M, SignalActor

TRIGGER_HALF_WIDTH_LANES = 0.25  # of each lane's own box, as in CARLA
REMEMBERED_SIGNALS = 1024  # an episode asks for a sign's box on every tick


class BoundingBox(NamedTuple):
    """In the order of its fields on the wire."""

    centre_m: Vector
    half_size_m: Vector
    rotation_deg: Vector = REST  # pitch, yaw and roll


def actor_box(actor: Actor, pose: Pose3d) -> BoundingBox:
    """Its `bounding_box` or `trigger_volume`, as worked out while it has that pose."""
    if isinstance(actor, SignalActor) and not actor.is_hand_placed:
        return _trigger_volume(actor)
    half_size_m = actor.blueprint.canopy_m or actor.half_size_m
    if type(actor) is not RigidBody:
        return BoundingBox(actor.centre_m, half_size_m)
    centre_m = np.divide(actor.centre_m, float(actor.attributes.get("scale", 1.0)))
    turned_m = np.abs(pose.matrix()[:3, :3] @ half_size_m)
    return BoundingBox(_vector(centre_m), _vector(turned_m), _rotation_deg(pose))


def level_box(actor: Actor) -> BoundingBox:
    """As `get_level_bbs` has it: in the world, and true unless it has a rider."""
    pose, (x_m, y_m, z_m), half_size_m = actor.world_pose(), actor.centre_m, actor.half_size_m
    if actor.blueprint.fixed.get("number_of_wheels") == 2:
        # Adding the rider, CARLA takes the lesser corner twice. Only the tail is left.
        x_m, half_size_m = x_m - half_size_m[0], (0.0, *half_size_m[1:])
    centre = pose.compose(Pose3d(x_m, y_m, z_m))
    return BoundingBox((centre.x, centre.y, centre.z), half_size_m, _rotation_deg(pose))


@lru_cache(REMEMBERED_SIGNALS)
def _trigger_volume(signal: SignalActor) -> BoundingBox:
    half_width_m = TRIGGER_HALF_WIDTH_LANES * signal.lane_width_m
    corner = (TRIGGER_HALF_LENGTH_M, half_width_m, TRIGGER_HALF_HEIGHT_M)
    corners_m = [
        (trigger.matrix() @ (*(side * m for m in corner), 1.0))[:3]
        for trigger in signal.triggers
        for side in (-1, 1)
    ]
    low_m, high_m, pole = np.min(corners_m, axis=0), np.max(corners_m, axis=0), signal.pose
    x, y, z = _vector((low_m + high_m) / 2)
    centre_m = (*pole.to_local_xy(x, y), z - pole.z)
    return BoundingBox(centre_m, _vector((high_m - low_m) / 2), (0.0, -pole.yaw_deg, 0.0))


def _rotation_deg(pose: Pose3d) -> Vector:
    return pose.pitch_deg, pose.yaw_deg, pose.roll_deg


def _vector(values: Sequence[float] | np.ndarray) -> Vector:
    x, y, z = map(float, values)
    return x, y, z
