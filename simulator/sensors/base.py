"""What all sensors share."""

import math
from dataclasses import dataclass

import numpy as np

from simulator.errors import SimulatorError
from simulator.scene.scene import Scene
from simulator.world.actors import Actor
from simulator.world.pose import Pose
from simulator.world.world import World


@dataclass(frozen=True)
class Moment:
    """What one sensor has before it at one tick."""

    world: World
    scene: Scene
    pose: Pose
    dt_s: float


class Sensor(Actor):
    stream_type: int  # tells the client how to read the payload
    age_ticks = 0

    def configure(self) -> None:
        """Read and check the attributes."""

    def measure(self, moment: Moment) -> list[bytes]:
        """This tick's payloads. It changes nothing, so a late subscriber gets the same bytes."""
        raise NotImplementedError

    def number(self, name: str, low: float = -math.inf, high: float = math.inf) -> float:
        value = float(self.attributes[name])
        if not low <= value <= high:
            kind = self.blueprint.type_id
            raise SimulatorError(f"{kind}: {name} must be from {low:g} to {high:g}, not {value:g}")
        return value

    def noise_source(self) -> np.random.Generator:
        seed = int(self.attributes["noise_seed"]) % 2**32
        return np.random.default_rng((seed, self.stream_type, self.age_ticks))
