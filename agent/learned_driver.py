"""Policy, reranker and controller in a row, and the log of what they decided."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.decision import Decision
from agent.parts import Part
from agent.sensor_path import SensorPath
from pilot_core.clock import TICK_S
from planner.control import Control, Controller
from planner.reranking.ranking import braking_only, most_confident, rerank
from planner.reranking.standstill import RedWatch, Standstill
from planner.tracking.tracker import Tracker
from policy.inference import Policy, prediction_of
from policy.observation import Observation
from policy.weights import load_network

BLACK_BELOW = 3


class LearnedDriver:
    def __init__(
        self,
        weights: Path,
        drive_log: Path | None = None,
        logs_fields: bool = False,
        without: Collection[Part] = (),
    ) -> None:
        self._policy, self._logs_fields = Policy(load_network(weights)), logs_fields
        self._without, self._standstill = without, Standstill()
        self.rig = self._policy.config.rig
        self._ticks_per_plan = round(self._policy.config.replan_s / TICK_S)
        self._controller, self._tracker = Controller(), Tracker()
        self._red_watch = RedWatch(self._policy.config.replan_s)
        self._tick = 0
        self._log = drive_log.open("w", encoding="utf-8") if drive_log else None

    def step(self, sensors: SensorPath, time_s: float) -> Control:
        if replans := self._tick % self._ticks_per_plan == 0:
            self._decision = self._decide(sensors.observe())
            self._controller.follow(self._decision.candidates[0].plan, sensors.pose, time_s)
        self._tick += 1
        control = self._controller.step(sensors.pose, sensors.motion.speed_mps, time_s)
        if self._log:
            state = {"time_s": time_s, **sensors.pose._asdict(), **sensors.motion._asdict()}
            decided = self._decision.described(self._logs_fields) if replans else {}
            print(json.dumps({**state, **control._asdict(), **decided}), file=self._log)
        return control

    def _decide(self, seen: Observation) -> Decision:
        if Part.LIDAR in self._without:
            seen = replace(seen, lidar_m=seen.lidar_m[:0])
        given, targets_m = self._policy.inputs(seen), seen.target_points_m
        if Part.PREVIOUS_FRAME in self._without:
            given.history[:] = 0
        outputs, obstacles = self._policy.run(given, seen.pose), None
        # The tracks come before the outputs are read, so that a GPU works in the meantime.
        if outputs.scene_outputs and self.rig.lidar and Part.RERANKING not in self._without:
            obstacles = self._tracker.update(seen.lidar_m, seen.pose, seen.time_s)
        prediction = prediction_of(self._policy.network, outputs)
        if Part.RERANKING in self._without:
            return Decision(prediction, most_confident(prediction), targets_m)
        if prediction.scene:
            scene = self._red_watch.believed(prediction.scene, seen.motion.speed_mps)
            prediction = replace(prediction, scene=scene)
        creeps = self._standstill.wants_to_creep(
            prediction.scene, seen.motion.speed_mps, seen.time_s
        )
        if prediction.scene and not {"signals", "boxes"} <= self._policy.network.trained_labels:
            creeps = False  # it cannot tell that the way is clear
        candidates = rerank(prediction, seen.motion, targets_m[0], creeps, obstacles)
        # The LiDAR would still show the road and the cars, but not a red light.
        if prediction.scene and given.pictures[0].max() < BLACK_BELOW:
            candidates = braking_only(candidates, "no picture")
        return Decision(prediction, candidates, targets_m)

    def draw_decision(self) -> np.ndarray:
        return self._decision.picture

    def close(self) -> None:
        if self._log:
            self._log.close()
