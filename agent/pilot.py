"""The learned agent. It has no connection to the world: it knows only its sensors and route."""

from pathlib import Path

from agent.base import RouteAgent, config_path
from agent.learned_driver import LearnedDriver
from agent.sensor_path import SensorData, SensorPath
from planner.control import Control
from planner.settings import Settings, read_settings
from policy.rig import SensorSpec


class PilotSettings(Settings):
    weights: Path
    drive_log: Path | None = None


class PilotAgent(RouteAgent):
    default_weights: Path  # set by the entry file
    _driver: LearnedDriver | None = None

    def setup(self, config: str) -> None:
        """`config` is empty, a weights file, or a YAML file of `PilotSettings`."""
        path = config_path(config) or self.default_weights
        is_weights = path.suffix == ".safetensors"
        settings = PilotSettings(weights=path) if is_weights else read_settings(path, PilotSettings)
        self._driver = LearnedDriver(settings.weights, settings.drive_log)
        self._rig = self._driver.rig
        self._sensor_path: SensorPath | None = None

    def sensors(self) -> list[SensorSpec]:
        return self._rig.specs()

    def drive(self, data: SensorData, time_s: float) -> Control:
        assert self._driver, "setup() comes first"
        self._sensor_path = self._sensor_path or SensorPath(self._rig, self.route)
        self._sensor_path.update(data, time_s)
        return self._driver.step(self._sensor_path, time_s)

    def destroy(self) -> None:
        if self._driver:
            self._driver.close()
