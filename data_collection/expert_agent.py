"""The expert as a leaderboard agent, which can record what it sees and plans."""

from typing import TYPE_CHECKING

from pydantic import PositiveFloat

from agent.base import RouteAgent, config_path
from agent.sensor_path import SensorData, SensorPath
from data_collection.disturbance import Disturbance
from data_collection.expert.planning import TOP_SPEED_MPS, Expert
from data_collection.expert.world_reader import WorldReader
from data_collection.recorder import Recorder, Recording
from planner.control import Control, Controller
from planner.settings import Settings, read_settings
from policy.rig import MOTION_SENSORS, SensorSpec

if TYPE_CHECKING:
    from agent.learned_driver import LearnedDriver


class ExpertSettings(Settings):
    recording: Recording | None = None
    disturbance_seed: int | None = None
    top_speed_mps: PositiveFloat = TOP_SPEED_MPS


class ExpertAgent(RouteAgent):
    def __init__(self, carla_host: str, carla_port: int, debug: bool = False) -> None:
        super().__init__(carla_host, carla_port, debug)
        self._address = (carla_host, carla_port)
        self._recording: tuple[SensorPath, Recorder] | None = None
        self._learner: LearnedDriver | None = None

    def setup(self, config: str) -> None:
        """`config` is empty, or a YAML file of `ExpertSettings`."""
        path = config_path(config)
        settings = read_settings(path, ExpertSettings) if path else ExpertSettings()
        self._reader = WorldReader(*self._address, self.route)
        self._expert = Expert(self._reader.line, settings.top_speed_mps)
        self._controller = Controller()
        seed = settings.disturbance_seed
        self._disturbance = None if seed is None else Disturbance(seed)
        self._specs = MOTION_SENSORS
        if recording := settings.recording:
            recorder = Recorder(recording, self._reader)
            self._specs = recorder.specs()
            self._recording = (SensorPath(recording.manifest.rig, self.route), recorder)
            if recording.driver_weights:
                from agent.learned_driver import LearnedDriver  # the expert alone needs no torch

                self._learner = LearnedDriver(recording.driver_weights, None)

    def sensors(self) -> list[SensorSpec]:
        return self._specs

    def drive(self, data: SensorData, time_s: float) -> Control:
        frame = data["imu"][0]
        world = self._reader.snapshot(frame)
        decision, ego = self._expert.decide(world), world.ego
        self._controller.follow(decision.plan, ego.pose, time_s)
        control = self._controller.step(ego.pose, ego.speed_mps, time_s)
        if self._recording:
            sensors, _ = self._recording
            sensors.update(data, time_s)
            control = self._learner.step(sensors, time_s) if self._learner else control
        if self._disturbance:
            control = self._disturbance.apply(control, ego.speed_mps, time_s)
        if self._recording:
            sensors, recorder = self._recording
            recorder.add_tick(frame, time_s, sensors, world, decision, control)
        return control

    def destroy(self) -> None:
        if self._recording:
            self._recording[1].close()
