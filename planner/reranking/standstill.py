"""Gets a car going that has stood for no visible reason, or at a light that is never green."""

from dataclasses import replace

from planner.plan import Signal
from planner.prediction import PredictedScene

CREEPS_AFTER_S = 12.0  # sooner overrules waits that have a reason; later loses time when stuck
CREEPS_FOR_S = 2.0  # outlasts the standstill, or the creep would end as soon as the car moved
STANDSTILL_ENDS_ABOVE_MPS = 0.5  # so that a twitch forward does not reset the wait
HELD_BY_LIGHT_ABOVE = 0.3  # low, since creeping through a red costs more than waiting

LONGEST_RED_S = 55.0  # four roads that take turns of 15 s leave each one red for 47 s
IGNORES_RED_FOR_M = 12.0  # takes the whole car over the line; more might ignore the next light too
LIGHT_SEEN_ABOVE = 0.5  # more likely than all the other signals together


class Standstill:
    def __init__(self) -> None:
        self._since_s: float | None = None
        self._creeps_until_s = 0.0

    def wants_to_creep(self, scene: PredictedScene | None, speed_mps: float, time_s: float) -> bool:
        by_light = scene.signal[Signal.RED] + scene.signal[Signal.YELLOW] if scene else 0.0
        is_held = not by_light < HELD_BY_LIGHT_ABOVE
        if is_held or speed_mps > STANDSTILL_ENDS_ABOVE_MPS or self._since_s is None:
            self._since_s = time_s
        if time_s - self._since_s > CREEPS_AFTER_S:
            self._creeps_until_s = time_s + CREEPS_FOR_S
        return not is_held and time_s < self._creeps_until_s


class RedWatch:
    """A red that outlasts every light's cycle is another road's, or no light at all."""

    def __init__(self, step_s: float) -> None:
        self._step_s, self._red_s, self._ignores_red_for_m = step_s, 0.0, 0.0

    def believed(self, scene: PredictedScene, speed_mps: float) -> PredictedScene:
        """Call once a step."""
        if speed_mps > STANDSTILL_ENDS_ABOVE_MPS or scene.signal[Signal.GREEN] > LIGHT_SEEN_ABOVE:
            self._red_s = 0.0
        elif scene.signal[Signal.RED] > LIGHT_SEEN_ABOVE:
            self._red_s += self._step_s
        left_m = self._ignores_red_for_m - abs(speed_mps) * self._step_s
        self._ignores_red_for_m = IGNORES_RED_FOR_M if self._red_s > LONGEST_RED_S else left_m
        if not self._ignores_red_for_m > 0:
            return scene
        signal = scene.signal.copy()
        signal[Signal.NONE], signal[Signal.RED] = signal[Signal.NONE] + signal[Signal.RED], 0.0
        return replace(scene, signal=signal)
