"""Gets a car going that has stood for no visible reason, or at a light that is never green."""

from dataclasses import replace

from planner.plan import Signal
from planner.prediction import PredictedScene

PATIENCE_S = 12.0
CREEPS_FOR_S = 2.0
STANDSTILL_ENDS_ABOVE_MPS = 0.5
HELD_BY_LIGHT_ABOVE = 0.3
LONGEST_RED_S = 55.0
IGNORES_RED_FOR_M = 12.0
SEEN_ABOVE = 0.5


class Standstill:
    def __init__(self) -> None:
        self._since_s: float | None = None
        self._creeps_until_s = 0.0

    def wants_to_creep(self, scene: PredictedScene | None, speed_mps: float, time_s: float) -> bool:
        by_light = scene.signal[Signal.RED] + scene.signal[Signal.YELLOW] if scene else 0.0
        is_held = not by_light < HELD_BY_LIGHT_ABOVE
        if is_held or speed_mps > STANDSTILL_ENDS_ABOVE_MPS or self._since_s is None:
            self._since_s = time_s
        if time_s - self._since_s > PATIENCE_S:
            self._creeps_until_s = time_s + CREEPS_FOR_S
        return not is_held and time_s < self._creeps_until_s


class RedWatch:
    """A red that outlasts every light's cycle is another road's, or no light at all."""

    def __init__(self, step_s: float) -> None:
        self._step_s, self._red_s, self._ignores_red_for_m = step_s, 0.0, 0.0

    def believed(self, scene: PredictedScene, speed_mps: float) -> PredictedScene:
        """Call once a step."""
        if speed_mps > STANDSTILL_ENDS_ABOVE_MPS or scene.signal[Signal.GREEN] > SEEN_ABOVE:
            self._red_s = 0.0
        elif scene.signal[Signal.RED] > SEEN_ABOVE:
            self._red_s += self._step_s
        left_m = self._ignores_red_for_m - abs(speed_mps) * self._step_s
        self._ignores_red_for_m = IGNORES_RED_FOR_M if self._red_s > LONGEST_RED_S else left_m
        if not self._ignores_red_for_m > 0:
            return scene
        signal = scene.signal.copy()
        signal[Signal.NONE], signal[Signal.RED] = signal[Signal.NONE] + signal[Signal.RED], 0.0
        return replace(scene, signal=signal)
