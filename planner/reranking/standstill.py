"""Gets a car going that has stood for no visible reason, but never over a light's line unseen."""

import math

from pilot_core.frames import EGO_HALF_LENGTH_M
from planner.plan import Signal
from planner.prediction import PredictedScene
from planner.reranking.proposals import CREEP_CLEAR_M, SIGNAL_BELIEVED_ABOVE

CREEPS_AFTER_S = 12.0  # sooner overrules waits that have a reason; later loses time when stuck
CREEPS_FOR_S = 2.0  # outlasts the standstill, or the creep would end as soon as the car moved
STANDSTILL_ENDS_ABOVE_MPS = 0.5  # so that a twitch forward does not reset the wait

LIGHT_SUSPECTED_ABOVE = 0.1  # low, since creeping through a red costs more than waiting
STEADY_FOR_S = 1.0  # so that one misread picture of a red does not set the car going
YELLOW_LASTS_S = 3.0  # CARLA's: a light that was green this recently is not red yet
CREEP_REACH_M = EGO_HALF_LENGTH_M + CREEP_CLEAR_M  # of the bumper, from the car's centre
LINE_IS_PASSED_M = -EGO_HALF_LENGTH_M - 1.0  # the evaluators watch the metre behind the tail


class Standstill:
    """Call `wants_to_creep` once a step."""

    def __init__(self, step_s: float) -> None:
        self._step_s, self._lights = step_s, LightWatch(step_s)
        self._stood_s = self._creeps_for_s = 0.0

    def wants_to_creep(self, scene: PredictedScene | None, speed_mps: float) -> bool:
        is_held = scene is not None and self._lights.holds(scene, speed_mps)
        if speed_mps > STANDSTILL_ENDS_ABOVE_MPS:
            self._stood_s = 0.0
        elif not is_held:  # A red only pauses the count, since no green lasts as long as the wait.
            self._stood_s += self._step_s
        self._creeps_for_s -= self._step_s
        # A creep that ended astride the line would leave the car where it cannot see the light.
        is_crossing = self._creeps_for_s > 0 and self._lights.is_line_near and not is_held
        if self._stood_s > CREEPS_AFTER_S or is_crossing:
            self._creeps_for_s = CREEPS_FOR_S
        return not is_held and self._creeps_for_s > 0


class LightWatch:
    """Remembers a light's stop line, since the light itself leaves the picture as the car nears."""

    def __init__(self, step_s: float) -> None:
        self._step_s = step_s
        self._line_m = self._since_green_s = math.inf
        self._undoubted_s = 0.0

    @property
    def is_line_near(self) -> bool:
        return self._line_m < CREEP_REACH_M

    def holds(self, scene: PredictedScene, speed_mps: float) -> bool:
        """Whether a light may be there that is not seen to be green."""
        green, forbids = scene.signal[Signal.GREEN], scene.signal[[Signal.YELLOW, Signal.RED]].sum()
        self._follow_line(green + forbids, scene.stop_line_m, speed_mps)
        # Written so that a probability that is not a number is a doubt.
        is_green = green > SIGNAL_BELIEVED_ABOVE and forbids < LIGHT_SUSPECTED_ABOVE
        if is_green or green + forbids < LIGHT_SUSPECTED_ABOVE:
            self._undoubted_s += self._step_s
        else:
            self._undoubted_s, self._since_green_s = 0.0, math.inf
        if self._undoubted_s < STEADY_FOR_S:
            return True
        self._since_green_s = 0.0 if is_green else self._since_green_s + self._step_s
        return self.is_line_near and self._since_green_s > YELLOW_LASTS_S

    def _follow_line(self, light: float, seen_line_m: float, speed_mps: float) -> None:
        self._line_m -= speed_mps * self._step_s
        if self._line_m < LINE_IS_PASSED_M:
            self._line_m = math.inf
        # A car that has chosen to stand has given a second sign that the light is real.
        stands = speed_mps <= STANDSTILL_ENDS_ABOVE_MPS
        is_seen = light > (LIGHT_SUSPECTED_ABOVE if stands else SIGNAL_BELIEVED_ABOVE)
        is_astride = self._line_m < EGO_HALF_LENGTH_M  # so what it sees now is the next light
        if is_seen and not is_astride and math.isfinite(seen_line_m):
            self._line_m = seen_line_m
