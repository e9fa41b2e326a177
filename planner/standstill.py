"""Says when a car that has stood for no visible reason should try to creep on."""

from planner.plan import Signal
from planner.prediction import Scene

PATIENCE_S, CREEPS_FOR_S = 12.0, 2.0
UNDER_WAY_MPS, HELD_BY_LIGHT_ABOVE = 0.5, 0.3


class Standstill:
    def __init__(self) -> None:
        self._since_s: float | None = None
        self._creeps_until_s = 0.0

    def wants_to_creep(self, scene: Scene | None, speed_mps: float, time_s: float) -> bool:
        by_light = scene.signal[Signal.RED] + scene.signal[Signal.YELLOW] if scene else 0.0
        is_held = not by_light < HELD_BY_LIGHT_ABOVE
        if is_held or speed_mps > UNDER_WAY_MPS or self._since_s is None:
            self._since_s = time_s
        if time_s - self._since_s > PATIENCE_S:
            self._creeps_until_s = time_s + CREEPS_FOR_S
        return not is_held and time_s < self._creeps_until_s
