"""Model, reranker and controller in a row, and the log of what they decided."""

from dataclasses import replace

import numpy as np

from agent.decision import Decision
from agent.gates import may_creep
from agent.parts import Part
from agent.sensor_path import SensorPath
from agent.settings import PilotSettings
from pilot_core.clock import TICK_S
from pilot_core.files import json_line
from planner.control import Control, Controller
from planner.reranking.ranking import braking_only, most_confident, rerank
from planner.reranking.standstill import Standstill
from planner.reranking.weights import Scoring
from planner.tracking.tracker import Tracker
from policy.inference import predictor_for
from policy.model_files import ModelFile
from policy.observation import Observation
from policy.weights import load_model

BLACK_BELOW = 3  # of 255 levels, which leaves room for JPEG's noise


class LearnedDriver:
    def __init__(self, settings: PilotSettings) -> None:
        model_file = ModelFile.find(settings.model) if settings.model else None
        self._predictor = predictor_for(load_model(settings.weights, model_file))
        self._settings, config = settings, self._predictor.config
        self.rig = config.rig
        self.ticks_per_plan = round(config.replan_s / TICK_S)
        self._controller = Controller(settings.control)
        self._tracker = Tracker()
        self._standstill = Standstill(config.replan_s)
        self._tick = 0
        self._log = settings.drive_log.open("w", encoding="utf-8") if settings.drive_log else None

    def step(self, sensors: SensorPath, time_s: float) -> Control:
        if replans := self._tick % self.ticks_per_plan == 0:
            self._decision = self._decide(sensors.observe())
            self._controller.follow(self._decision.candidates[0].plan, sensors.pose, time_s)
        self._tick += 1
        control = self._controller.step(sensors.pose, sensors.motion.speed_mps, time_s)
        if self._log:
            state = {"time_s": time_s, **sensors.pose._asdict(), **sensors.motion._asdict()}
            decided = self._decision.described(self._settings.logs_fields) if replans else {}
            self._log.write(json_line({**state, **control._asdict(), **decided}))
        return control

    def _decide(self, seen: Observation) -> Decision:
        settings, model, targets_m = self._settings, self._predictor.model, seen.target_points_m
        if Part.LIDAR in settings.without:
            seen = replace(seen, lidar_m=seen.lidar_m[:0])
        pending = self._predictor.start(seen, Part.PREVIOUS_FRAME not in settings.without)
        if Part.RERANKING in settings.without:
            prediction = pending.prediction()
            return Decision(prediction, most_confident(prediction), targets_m)
        # The tracks come before the outputs are read, so that a GPU works in the meantime.
        obstacles = None
        if self.rig.lidar:
            obstacles = self._tracker.update(seen.lidar_m, seen.pose, seen.time_s)
        prediction = pending.prediction()
        is_stuck = self._standstill.wants_to_creep(prediction.scene, seen.motion.speed_mps)
        creeps = is_stuck and may_creep(self.rig, prediction)
        seen = pending.observation
        scoring = Scoring(settings.reranking, lambda plan: model.costs(plan, seen), settings.costs)
        candidates = rerank(prediction, seen.motion, targets_m[0], creeps, obstacles, scoring)
        # The LiDAR would still show the road and the cars, but not a red light.
        if pending.first_picture is not None and pending.first_picture.max() < BLACK_BELOW:
            candidates = braking_only(candidates, "no picture")
        return Decision(prediction, candidates, targets_m, scoring, obstacles)

    def described_decision(self) -> dict[str, object]:
        """The latest, as the log has it."""
        return self._decision.described(with_fields=True)

    def draw_decision(self) -> np.ndarray:
        return self._decision.picture

    def close(self) -> None:
        if self._log:
            self._log.close()
