"""Gets a car going that has stood for no visible reason, or at a light that is never green."""

from dataclasses import replace

from planner.plan import Signal
from planner.prediction import Scene

PATIENCE_S, CREEPS_FOR_S = 12.0, 2.0
UNDER_WAY_MPS, HELD_BY_LIGHT_ABOVE = 0.5, 0.3
LONGEST_RED_S, DOUBTS_FOR_M, SEEN_ABOVE = 55.0, 12.0, 0.5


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


class RedWatch:
    """A red that outlasts every light's cycle is another road's, or no light at all."""

    def __init__(self, step_s: float) -> None:
        self._step_s, self._red_s, self._doubts_for_m = step_s, 0.0, 0.0

    def believed(self, scene: Scene, speed_mps: float) -> Scene:
        """Call once a step."""
        if speed_mps > UNDER_WAY_MPS or scene.signal[Signal.GREEN] > SEEN_ABOVE:
            self._red_s = 0.0
        elif scene.signal[Signal.RED] > SEEN_ABOVE:
            self._red_s += self._step_s
        left_m = self._doubts_for_m - abs(speed_mps) * self._step_s
        self._doubts_for_m = DOUBTS_FOR_M if self._red_s > LONGEST_RED_S else left_m
        if not self._doubts_for_m > 0:
            return scene
        signal = scene.signal.copy()
        signal[Signal.NONE], signal[Signal.RED] = signal[Signal.NONE] + signal[Signal.RED], 0.0
        return replace(scene, signal=signal)
