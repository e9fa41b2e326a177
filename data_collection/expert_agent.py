"""The expert as a leaderboard agent, which can record what it sees and plans."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveFloat

from agent.base import RouteAgent
from agent.overhead import BODY, CHOSEN, Overhead, write, write_key
from agent.sensor_path import SensorData, SensorPath
from data_collection.dataset.records import EgoTick
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import LANES_FILE
from data_collection.disturbance import Disturbance
from data_collection.expert.planning import TOP_SPEED_MPS, Expert
from data_collection.expert.world_reader import WorldReader, expert_client
from data_collection.lane_survey import lane_pieces
from data_collection.recorder import Recorder, Recording
from pilot_core.settings import Settings, read_settings
from planner.bev import BevExtent
from planner.control import Control, ControlGains, Controller
from policy.rig import MOTION_SENSORS, Rig, SensorSpec

if TYPE_CHECKING:
    from agent.learned_driver import LearnedDriver

DRAWN_EXTENT = BevExtent(behind_m=40, ahead_m=72, side_m=16)


class ExpertDriving(Settings):
    """`--set` changes these."""

    top_speed_mps: PositiveFloat = TOP_SPEED_MPS
    control: ControlGains = ControlGains()


class ExpertSettings(ExpertDriving):
    recording: Recording | None = None
    disturbance_seed: int | None = None
    filming_rig: Rig | None = None  # its cameras are mounted, for a video


class ExpertAgent(RouteAgent):
    def configure(self, config: Path | None) -> list[SensorSpec]:
        """`config` is a YAML file of `ExpertSettings`."""
        self._settings = settings = (
            read_settings(config, ExpertSettings) if config else ExpertSettings()
        )
        self._reader: WorldReader | None = None
        self._controller, seed = Controller(settings.control), settings.disturbance_seed
        self._disturbance = None if seed is None else Disturbance(seed)
        self._recorder: Recorder | None = None
        if recording := settings.recording:
            folder = RouteFolder(recording.folder, recording.manifest.rig)
            self._recorder = Recorder(folder, recording.manifest, recording.seed)
        self._learner: LearnedDriver | None = None
        if settings.recording and (learner := settings.recording.learner):
            from agent import learned_driver  # the expert alone needs no torch

            self._learner = learned_driver.LearnedDriver(learner)
        if self._recorder:
            return self._recorder.specs()
        rig = settings.filming_rig
        return [*(map(rig.camera_spec, rig.cameras) if rig else ()), *MOTION_SENSORS]

    def drive(self, data: SensorData, time_s: float) -> Control:
        frame = data["imu"][0]
        self._world = world = (self._reader or self._start()).snapshot(frame)
        self._decision, ego = self._expert.decide(world), world.ego
        self._controller.follow(self._decision.plan, ego.pose, time_s)
        control = self._controller.step(ego.pose, ego.forward_mps, time_s)
        if self._recorder:
            self._sensors.update(data, time_s)
            control = self._learner.step(self._sensors, time_s) if self._learner else control
        if self._disturbance:
            control = self._disturbance.apply(control, ego.speed_mps, time_s)
        if self._recorder:
            tick = EgoTick.of(frame, time_s, ego.pose, ego.forward_mps, control)
            self._recorder.add_tick(tick, self._sensors, lambda: (world, self._decision))
        return control

    def draw_decision(self) -> np.ndarray:
        if self._learner:
            return self._learner.draw_decision()
        picture, ego = Overhead(DRAWN_EXTENT), self._world.ego
        for body in self._world.others:
            picture.box(body.pose.seen_from(ego.pose), *body.half_size_m[:2], BODY)
        picture.plan(self._decision.plan, CHOSEN)
        write(picture.image, "What the expert saw", (8, 18))
        write_key(picture.image, {"body": BODY, "plan": CHOSEN}, (8, len(picture.image) - 10))
        return picture.with_ego()

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()

    def _start(self) -> WorldReader:
        self._client = expert_client(self.address)
        self._reader = WorldReader(self._client.get_world(), self.route)
        self._expert = Expert(self._reader.line, self._settings.top_speed_mps)
        if self._recorder and (recording := self._settings.recording):
            self._sensors = SensorPath(recording.manifest.rig, self.route)
            if recording.with_lanes:
                np.save(recording.folder / LANES_FILE, lane_pieces(self._reader.map))
            self._recorder.start(self._reader)
        return self._reader
