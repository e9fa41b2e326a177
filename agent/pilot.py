"""The learned agent. It has no connection to the world: it knows only its sensors and route."""

from pathlib import Path

import numpy as np

from agent.base import RouteAgent
from agent.learned_driver import LearnedDriver
from agent.sensor_path import SensorData, SensorPath
from agent.settings import PilotSettings
from pilot_core.settings import read_settings
from planner.control import Control
from policy.rig import SensorSpec


class PilotAgent(RouteAgent):
    default_weights: Path  # set by the entry file

    def configure(self, config: Path | None) -> list[SensorSpec]:
        """`config` is a weights file, or a YAML file of `PilotSettings`."""
        path = config or self.default_weights
        is_weights = path.suffix == ".safetensors"
        settings = PilotSettings(weights=path) if is_weights else read_settings(path, PilotSettings)
        self._driver = LearnedDriver(settings)
        self._sensor_path: SensorPath | None = None
        return self._driver.rig.specs()

    def drive(self, data: SensorData, time_s: float) -> Control:
        self._sensor_path = self._sensor_path or SensorPath(self._driver.rig, self.route)
        self._sensor_path.update(data, time_s)
        return self._driver.step(self._sensor_path, time_s)

    def draw_decision(self) -> np.ndarray:
        return self._driver.draw_decision()

    def close(self) -> None:
        self._driver.close()
