"""Policy, reranker and controller in a row, and the log of what they decided."""

import json
from pathlib import Path

import numpy as np

from agent.decision import Decision
from agent.sensor_path import SensorPath
from planner.control import Control, Controller
from planner.rerank import rerank
from policy.inference import Policy
from policy.rig import TICK_S
from policy.weights import load_network


class LearnedDriver:
    def __init__(
        self, weights: Path, drive_log: Path | None = None, logs_fields: bool = False
    ) -> None:
        self._policy, self._logs_fields = Policy(load_network(weights)), logs_fields
        self.rig = self._policy.config.rig
        self._ticks_per_plan = round(self._policy.config.replan_s / TICK_S)
        self._controller = Controller()
        self._tick = 0
        self._log = drive_log.open("w", encoding="utf-8") if drive_log else None

    def step(self, sensors: SensorPath, time_s: float) -> Control:
        if replans := self._tick % self._ticks_per_plan == 0:
            prediction, targets_m = (
                self._policy.predict(sensors.observe()),
                sensors.targets.points_m,
            )
            candidates = rerank(prediction, sensors.motion, targets_m[0])
            self._controller.follow(candidates[0].plan, sensors.pose, time_s)
            self._decision = Decision(prediction, candidates, targets_m)
        self._tick += 1
        control = self._controller.step(sensors.pose, sensors.motion.speed_mps, time_s)
        if self._log:
            state = {"time_s": time_s, **sensors.pose._asdict(), **sensors.motion._asdict()}
            decided = self._decision.described(self._logs_fields) if replans else {}
            print(json.dumps({**state, **control._asdict(), **decided}), file=self._log)
        return control

    def draw_decision(self) -> np.ndarray:
        return self._decision.picture

    def close(self) -> None:
        if self._log:
            self._log.close()
