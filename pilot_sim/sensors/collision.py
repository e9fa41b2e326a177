"""The collision sensor."""

import msgpack

from pilot_sim.protocol.wire import encode_actor
from pilot_sim.sensors.base import Moment, Sensor


class CollisionSensor(Sensor):
    stream_type = 0

    def measure(self, moment: Moment) -> list[bytes]:
        release = moment.release
        return [
            msgpack.packb([encode_actor(actor, release), encode_actor(other, release), impulse_ns])
            for actor, other, impulse_ns in moment.world.contacts
            if actor is self.parent
        ]
