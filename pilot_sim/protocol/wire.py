"""The layouts of CARLA's messages, as the released 0.9.15 and 0.9.16 clients read them."""

import struct
from functools import cache
from typing import Any

from pilot_sim.releases import Release
from pilot_sim.world.actors import Actor
from pilot_sim.world.blueprint import Blueprint, Value
from pilot_sim.world.boxes import actor_box
from pilot_sim.world.catalogue import BLUEPRINTS, PAINTS
from pilot_sim.world.pose import Pose3d

Wire = list[Any]  # a msgpack array: a struct's fields in order

WORLD_STREAM = 0x7FFFFFFF  # a sensor's stream has its actor's id

_TOKEN = struct.Struct("<IHBB16x")  # CARLA's token_data: stream, port, protocol and address
_MESSAGE_HEADER = struct.Struct("<IQQd6f")  # the size, then CARLA's sensor header
_UIDS = {type_id: uid for uid, type_id in enumerate(BLUEPRINTS, start=1)}


def stream_token(stream_id: int, port: int) -> bytes:
    """A TCP stream with no address, which tells the client to reuse the RPC host."""
    return _TOKEN.pack(stream_id, port, 1, 0)


def stream_message(kind: int, frame: int, time_s: float, pose: Pose3d, payload: bytes) -> bytes:
    size = _MESSAGE_HEADER.size - 4 + len(payload)
    return _MESSAGE_HEADER.pack(size, kind, frame, time_s, *pose.values()) + payload


def encode_pose(pose: Pose3d) -> Wire:
    return [pose.values()[:3], pose.values()[3:]]


def attribute_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def default_attributes(blueprint: Blueprint) -> dict[str, Value]:
    return {**blueprint.fixed, "role_name": "default", **blueprint.settable}


def _attribute_type(name: str, value: Value, release: Release) -> int:
    kind = 4 if name == "color" else (bool, int, float, str).index(type(value))
    return release.first_attribute_type + kind


@cache
def encode_blueprints(release: Release) -> Wire:
    """The evaluators ask for all of them again for each parked mesh that they spawn."""
    return [_encode_blueprint(blueprint, release) for blueprint in BLUEPRINTS.values()]


def _encode_blueprint(blueprint: Blueprint, release: Release) -> Wire:
    attributes = []
    for name, value in default_attributes(blueprint).items():
        text, settable = attribute_text(value), name not in blueprint.fixed
        recommended = PAINTS if name == "color" else [text]
        kind = _attribute_type(name, value, release)
        attributes.append([name, kind, text, recommended, settable, False])
    type_id = blueprint.type_id
    return [_UIDS[type_id], type_id, type_id.replace(".", ","), attributes]


def encode_actor(actor: Actor, release: Release, token: bytes = b"") -> Wire:
    blueprint, defaults = actor.blueprint, default_attributes(actor.blueprint)
    attributes = [
        [k, _attribute_type(k, defaults[k], release), v] for k, v in actor.attributes.items()
    ]
    description = [_UIDS.get(blueprint.type_id, 0), blueprint.type_id, attributes]
    parent_id = actor.parent.id if actor.parent else 0
    tags = bytes([blueprint.semantic_tag])
    return [actor.id, parent_id, description, actor_box(actor, actor.first_pose), tags, token]
