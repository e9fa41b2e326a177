"""Policy, reranker and controller in a row, and the log of what they decided."""

import json
from pathlib import Path

from agent.sensor_path import SensorPath
from planner.control import Control, Controller
from planner.plan import Signal
from planner.rerank import Candidate, Prediction, rerank
from policy.inference import Policy
from policy.rig import TICK_S


class LearnedDriver:
    def __init__(self, weights: Path, drive_log: Path | None) -> None:
        self._policy = Policy(weights)
        self.rig = self._policy.config.rig
        self._ticks_per_plan = round(self._policy.config.replan_s / TICK_S)
        self._controller = Controller()
        self._tick = 0
        self._log = drive_log.open("w", encoding="utf-8") if drive_log else None

    def step(self, sensors: SensorPath, time_s: float) -> Control:
        decision = {}
        if self._tick % self._ticks_per_plan == 0:
            prediction = self._policy.predict(sensors.observe())
            candidates = rerank(prediction, sensors.motion, sensors.targets.points_m[0])
            self._controller.follow(candidates[0].plan, sensors.pose, time_s)
            decision = _describe(prediction, candidates)
        self._tick += 1
        control = self._controller.step(sensors.pose, sensors.motion.speed_mps, time_s)
        if self._log:
            state = {"time_s": time_s, **sensors.pose._asdict(), **sensors.motion._asdict()}
            print(json.dumps({**state, **control._asdict(), **decision}), file=self._log)
        return control

    def close(self) -> None:
        if self._log:
            self._log.close()


def _describe(prediction: Prediction, candidates: list[Candidate]) -> dict[str, object]:
    return {
        "signal": {signal.name.lower(): float(prediction.signal[signal]) for signal in Signal},
        "stop_line_m": prediction.stop_line_m,
        "candidates": [
            {"name": c.name, "failed_gates": c.failed_gates, "score": c.score, **c.terms}
            for c in candidates
        ],
    }
