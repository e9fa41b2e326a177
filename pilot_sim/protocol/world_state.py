"""The message that tells clients, on every tick, where every actor is."""

import struct
import time

import numpy as np

from pilot_sim.world.actors import Actor, Vehicle, Walker
from pilot_sim.world.signals import Colour, SignalActor, TrafficLight
from pilot_sim.world.streaming import Streaming
from pilot_sim.world.world import World

_HEADER = struct.Struct("<Qdf3iI")  # CARLA's EpisodeStateSerializer::Header
_ACTOR = struct.Struct("<IB15f54s")  # its ActorDynamicState, whose last 54 bytes are a tail
_VEHICLE_TAIL = struct.Struct("<3f3?ifB?IB")
_WALKER_TAIL = struct.Struct("<4f?")
_LIGHT_TAIL = struct.Struct("<32s4fI?B")
_ELAPSED_OFFSET = struct.calcsize("<IB15f32s3f")  # of a light's elapsed time, within its record
_STATE_AND_PLACE = np.dtype([("id", "<u4"), ("state", "u1"), ("at_m", "<f4", 3), ("rest", "V102")])
ACTIVE, DORMANT = 1, 2  # CARLA's ActorState


class WorldState:
    """There may be thousands of signals and props, so their records are kept between ticks."""

    def __init__(self, world: World, streaming: Streaming) -> None:
        self._world, self._streaming = world, streaming
        signs = (signal for signal in world.signals if not isinstance(signal, TrafficLight))
        self._signs = b"".join(map(self._record, signs))
        self._resting, self._resting_changes = b"", 0
        self._sizes = np.array([len(group.lights) for group in world.light_groups], int)
        self._offsets = (_ACTOR.size * (self._sizes.cumsum() - self._sizes)).tolist()
        count = int(self._sizes.sum())
        self._lights = bytearray(count * _ACTOR.size)
        layout = {"names": ["s"], "formats": ["<f4"], "offsets": [_ELAPSED_OFFSET]}
        self._elapsed_s = np.frombuffer(self._lights, layout | {"itemsize": _ACTOR.size})["s"]  # type: ignore[call-overload]

    def encode(self, episode_id: int, dt_s: float, map_changed: bool) -> bytes:
        groups = self._world.light_groups
        for group, offset in zip(groups, self._offsets, strict=True):
            if group.has_changed:
                records = b"".join(map(self._record, group.lights))
                self._lights[offset : offset + len(records)], group.has_changed = records, False
        self._elapsed_s[:] = np.array([group.elapsed_s for group in groups]).repeat(self._sizes)
        origin_m = map(int, self._streaming.origin_m)
        header = _HEADER.pack(episode_id, time.time(), dt_s, *origin_m, map_changed)
        if self._resting_changes != (resting := self._world.resting).changes:
            self._resting = b"".join(map(self._record, resting.props))
            self._resting_changes = resting.changes
        awake = map(self._record, self._world.awake_actors.values())
        fixed = bytearray().join([self._lights, self._signs, self._resting])
        if self._streaming.is_on:
            rows = np.frombuffer(fixed, _STATE_AND_PLACE)
            rows["state"][self._streaming.are_far(rows["at_m"])] = DORMANT
        return b"".join([header, fixed, *awake])

    def _record(self, actor: Actor) -> bytes:
        motion = (*actor.velocity_mps, 0.0, 0.0, actor.yaw_rate_dps, *actor.acceleration_mps2)
        state = DORMANT if actor.is_dormant else ACTIVE
        return _ACTOR.pack(actor.id, state, *actor.tick_pose.values(), *motion, self._tail(actor))

    def _tail(self, actor: Actor) -> bytes:
        if isinstance(actor, Vehicle):
            signal = self._world.signal_stopping(actor)
            if isinstance(signal, TrafficLight):
                light = (signal.colour, True, signal.id)
            else:
                # Red with no light is how the Traffic Manager learns of a stop or yield sign.
                light = (Colour.RED if signal else Colour.GREEN, False, 0)
            return _VEHICLE_TAIL.pack(*actor.control, actor.speed_limit_kmh, *light, 0)
        if isinstance(actor, Walker):
            return _WALKER_TAIL.pack(*actor.control.direction, *actor.control[1:])
        if isinstance(actor, TrafficLight):
            group, name = actor.group, actor.opendrive_id.encode()
            times_s = (actor.durations_s[c] for c in (Colour.GREEN, Colour.YELLOW, Colour.RED))
            pole_index = group.lights.index(actor)
            return _LIGHT_TAIL.pack(name, *times_s, 0.0, pole_index, group.frozen, actor.colour)
        return actor.opendrive_id.encode() if isinstance(actor, SignalActor) else b""
