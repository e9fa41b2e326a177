"""What all sensors share."""

from dataclasses import dataclass

import numpy as np

from pilot_sim.errors import SimulatorError
from pilot_sim.looks.look import Look
from pilot_sim.releases import INSTALLED, Release
from pilot_sim.scene.scene import Scene
from pilot_sim.world.actors import Actor
from pilot_sim.world.world import World

LONGEST_PERIOD_S = 60.0  # a LiDAR or a radar casts the rays of a whole period in one tick


@dataclass(frozen=True)
class Moment:
    """What sensors have before them at one tick."""

    world: World
    scene: Scene
    dt_s: float
    release: Release = INSTALLED
    look: Look | None = None  # the server's pictures have none


class Sensor(Actor):
    stream_type: int  # tells the client how to read the payload
    period_s = 0.0
    age_ticks, age_s = 0, 0.0
    interval_s = 0.0  # the time that this tick's measurement covers
    is_due = False
    sees_motion = False  # whether it reads `earlier_pose`

    def configure(self) -> None:
        """Read and check the attributes."""
        if "sensor_tick" in self.attributes:
            self.period_s = self.number("sensor_tick", 0, LONGEST_PERIOD_S)
        if "noise_seed" in self.attributes:
            self._seed = int(self.number("noise_seed", -(2**31), 2**32)) % 2**32

    def advance(self, dt_s: float) -> None:
        """A sensor measures on its first tick, then whenever its period has passed."""
        self.interval_s = dt_s if self.is_due else self.interval_s + dt_s
        self.age_ticks, self.age_s = self.age_ticks + 1, self.age_s + dt_s
        self.is_due = self.age_ticks == 1 or self.interval_s > self.period_s - 1e-6

    def follow_parent(self) -> None:
        """For one that is in no world, so that no tick has moved it."""
        assert self.parent
        self.tick_pose = self.parent.tick_pose.compose(self.pose)
        if self.sees_motion:
            self.earlier_pose = self.parent.earlier_pose.compose(self.pose)

    def measure(self, moment: Moment) -> list[bytes]:
        """This tick's payloads. It changes nothing, so a late subscriber gets the same bytes."""
        return []

    def read(self, moment: Moment) -> np.ndarray:
        """The same measurement as the array that a client would make of it."""
        raise NotImplementedError

    def number(self, name: str, low: float = -1e6, high: float = 1e6) -> float:
        value = float(self.attributes[name])
        if not low <= value <= high:
            kind = self.blueprint.type_id
            raise SimulatorError(f"{kind}: {name} must be from {low:g} to {high:g}, not {value:g}")
        return value

    def noise_source(self) -> np.random.Generator:
        return np.random.default_rng((self._seed, self.stream_type, self.age_ticks))
