"""Drives one route with one agent."""

import random
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import Any

import carla

from pilot_core.clock import TICK_S
from pilot_eval.builtin import sensors
from pilot_eval.builtin.agent_host import SharedState, give_plan, load_agent_class
from pilot_eval.builtin.route_drive import WARM_UP_TICKS, RouteDrive, spawn_ego
from pilot_eval.builtin.tracing import trace
from pilot_eval.builtin.traffic import ManagedTraffic
from pilot_eval.guard import require_guard
from pilot_eval.hosted.blame import Blame, note_agents_fault, our_own_work
from pilot_eval.hosted.notes import note_declared_track, note_sensors, note_skipped
from pilot_eval.hosted.witness import Witness
from pilot_eval.runs.job import Assignment
from pilot_eval.scoring import results

CLIENT_TIMEOUT_S = 300.0  # one call may have to load a large town


class _AgentError(Exception):
    """Carries the failure to record."""


@contextmanager
def _agent_fails_with(failure: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        traceback.print_exc()
        note_agents_fault(folder, f"{type(error).__name__}: {error}")
        invalid = isinstance(error, sensors.InvalidSensorsError)
        raise _AgentError(results.SENSORS_INVALID if invalid else failure) from error


class RouteRunner:
    def __init__(self, task: Assignment) -> None:
        require_guard()
        self._task, self._started_s = task, time.monotonic()
        self._blame = Blame(task.folder)
        self._agent_class = load_agent_class(task.agent_file, self._blame)
        self._client = carla.Client(task.host, task.port, 2)
        self._client.set_timeout(CLIENT_TIMEOUT_S)
        settings = carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=TICK_S)
        self._client.get_world().apply_settings(settings)
        self._world = self._client.load_world(task.route.town, reset_settings=False)
        self._world.reset_all_traffic_lights()
        self._town = self._world.get_map()
        self._route = trace(self._town, task.route)
        self._manager = self._client.get_trafficmanager(task.traffic_manager_port)
        self._manager.set_synchronous_mode(True)
        self._manager.set_random_device_seed(task.seed)
        self._manager.global_percentage_speed_difference(0.0)
        self._ego = spawn_ego(self._world, task.route, self._route)
        rng = random.Random(f"{task.seed} {task.route.town} {task.route.id}")
        self._noise_seed = rng.randrange(2**31)
        traffic = ManagedTraffic(self._world, self._manager, self._route, self._town, rng)
        self._skipped: list[str] = []
        self._drive = RouteDrive(
            self._ego, self._town, task.route, self._route, traffic, rng, self._note_skip
        )
        self._agent: Any = None
        self._sensor_names: list[str] = []

    def run(self) -> dict[str, Any]:
        """Drive the route, and return a results file that holds its record."""
        failure = ""
        try:
            self._drive_to_the_end()
        except _AgentError as error:
            failure = str(error)
        record = self._drive.record(failure, time.monotonic() - self._started_s)
        return results.results_file([record], 1, self._sensor_names)

    def destroy_agent(self) -> None:
        if self._agent is not None:
            try:
                self._agent.destroy()
            except Exception:  # as in the leaderboard, the drive still counts
                traceback.print_exc()

    def release_server(self) -> None:
        """Leave a server that is not ours empty and running by itself, as the leaderboard does."""
        self._manager.shut_down()
        for actor in self._world.get_actors():
            if actor.type_id.startswith(("vehicle.", "walker.", "sensor.", "static.prop.")):
                actor.destroy()
        self._world.apply_settings(carla.WorldSettings())

    def _note_skip(self, kind: str, reason: str) -> None:
        print(f"Skipping scenario {kind}: {reason}")
        self._skipped.append(kind)
        note_skipped(self._task.folder, self._skipped)

    def _drive_to_the_end(self) -> None:
        task, drive = self._task, self._drive
        shared, mounted = self._set_up_agent()
        line = zip((w.transform for w in self._route.waypoints), self._route.options, strict=True)
        Witness(task.folder, self._ego, line).watch(self._agent, self._blame, task.video_encoder)
        for _ in range(WARM_UP_TICKS):
            self._world.tick()
        while not drive.is_over and drive.ego.time_s < (task.max_game_s or inf):
            frame = self._world.tick()
            shared.on_tick(self._world.get_snapshot().timestamp)
            time_s = drive.look().time_s
            data = mounted.read(frame, time_s)
            with _agent_fails_with(results.AGENT_CRASHED, task.folder):
                control = self._agent.run_step(data, time_s)
                control.manual_gear_shift = False
            drive.act(control)

    def _set_up_agent(self) -> tuple[SharedState, sensors.MountedSensors]:
        task = self._task
        shared = SharedState(self._client, self._world, self._ego)
        with _agent_fails_with(results.AGENT_NOT_SET_UP, task.folder):
            self._agent = self._agent_class(task.host, task.port, False)
            give_plan(self._agent, self._town, self._route)
            self._agent.setup(task.agent_config)
            specs = self._agent.sensors()
            with our_own_work():
                track = note_declared_track(task.folder, getattr(self._agent, "track", "SENSORS"))
                note_sensors(task.folder, specs)
            if task.track not in (None, track):
                raise sensors.InvalidSensorsError(f"the agent declares the {track} track")
            self._sensor_names = sensors.validate(specs, track)
            return shared, sensors.MountedSensors(self._world, self._ego, specs, self._noise_seed)
