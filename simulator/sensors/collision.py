"""The collision sensor."""

import msgpack

from simulator.protocol.wire import encode_actor
from simulator.sensors.base import Moment, Sensor


class CollisionSensor(Sensor):
    stream_type = 0

    def measure(self, moment: Moment) -> list[bytes]:
        return [
            msgpack.packb([encode_actor(actor), encode_actor(other), impulse_ns])
            for actor, other, impulse_ns in moment.world.contacts
            if actor is self.parent
        ]
