"""Seeded faults in the controls, which put recoveries into the data."""

import random
from collections.abc import Callable

from planner.control import Control

# Between faults. Shorter gives more recoveries, but less time to finish each and to drive normally.
CALM_S = (3.0, 9.0)
HESITATION_CHANCE = 0.6  # of a late start after a wait; the rest show a prompt one

Fault = Callable[[Control], Control]


class Disturbance:
    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)
        self._fault: Fault | None = None
        self._until_s = self._rng.uniform(*CALM_S)
        self._was_waiting = False

    def apply(self, control: Control, speed_mps: float, time_s: float) -> Control:
        rng, waiting = self._rng, speed_mps < 0.1 and control.throttle == 0
        # An expert pulls away at once, so its own drives hardly ever show a standing start.
        if self._was_waiting and not waiting and rng.random() < HESITATION_CHANCE:
            self._fault, self._until_s = _brake(1.0), time_s + rng.uniform(0.5, 2.0)
        self._was_waiting = waiting
        if time_s >= self._until_s:
            calm = self._fault or speed_mps < 1.0
            self._fault, duration_s = (
                (None, rng.uniform(*CALM_S)) if calm else self._draw(speed_mps)
            )
            self._until_s = time_s + duration_s
        return self._fault(control) if self._fault else control

    def _draw(self, speed_mps: float) -> tuple[Fault, float]:
        rng, kind = self._rng, self._rng.random()
        if kind < 0.6:
            pull = rng.choice([-1, 1]) * rng.uniform(0.3, 1.0) * min(2.0 / speed_mps, 0.55)
            return lambda c: c._replace(steer=0.7 * c.steer + pull), rng.uniform(0.4, 1.1)
        if kind < 0.8:
            return _brake(rng.uniform(0.05, 0.4)), rng.uniform(0.6, 2.5)
        throttle = rng.uniform(0.35, 0.75)
        return lambda c: c._replace(throttle=throttle, brake=0.0), rng.uniform(0.3, 0.9)


def _brake(strength: float) -> Fault:
    return lambda control: control._replace(throttle=0.0, brake=max(strength, control.brake))
