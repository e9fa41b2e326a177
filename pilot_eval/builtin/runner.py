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
from pilot_core.errors import InputError
from pilot_eval.builtin import scenarios, sensors
from pilot_eval.builtin.agent_host import SharedState, give_plan, load_agent_class
from pilot_eval.builtin.referee import Referee
from pilot_eval.builtin.scenario_world import ScenarioWorld
from pilot_eval.builtin.tracing import trace
from pilot_eval.builtin.traffic import Traffic
from pilot_eval.builtin.weather import weather_at
from pilot_eval.guard import require_guard
from pilot_eval.hosted.blame import Blame, note_agents_fault, our_own_work
from pilot_eval.hosted.notes import note_declared_track, note_sensors
from pilot_eval.hosted.witness import Witness
from pilot_eval.runs.job import Assignment
from pilot_eval.scoring import results

CLIENT_TIMEOUT_S = 300.0  # one call may have to load a large town

# As in the leaderboard.
EGO_BLUEPRINT = "vehicle.lincoln.mkz_2020"
EGO_DROP_M = 0.5  # spawned above the road, so that it does not start inside it
WARM_UP_TICKS = 10  # before the agent's first step, since some sensors miss their first ticks

TICKS_PER_WEATHER = 20  # weather changes slowly along a route, so a call each second is enough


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
        self._world.set_weather(weather_at(task.route, 0.0))
        self._town = self._world.get_map()
        self._route = trace(self._town, task.route)
        self._manager = self._client.get_trafficmanager(task.traffic_manager_port)
        self._manager.set_synchronous_mode(True)
        self._manager.set_random_device_seed(task.seed)
        self._manager.global_percentage_speed_difference(0.0)
        self._ego = self._spawn_ego()
        rng = random.Random(f"{task.seed} {task.route.town} {task.route.id}")
        self._noise_seed = rng.randrange(2**31)
        traffic = Traffic(self._world, self._manager, self._route, self._town, rng)
        self._referee = Referee(
            self._ego,
            self._town,
            self._route,
            traffic.speeds_mps,
            lambda: self._stage.may_use_oncoming_lane,
            lambda: self._stage.excused_at_s,
        )
        at_start, control = self._referee.look(0.0), carla.VehicleControl()
        self._stage: ScenarioWorld = ScenarioWorld(
            self._world, self._route, traffic, rng, at_start, control, task.folder
        )
        self._infractions: list[results.Infraction] = self._stage.infractions
        self._agent: Any = None
        self._sensor_names: list[str] = []

    def run(self) -> dict[str, Any]:
        """Drive the route, and return a results file that holds its record."""
        failure = ""
        try:
            self._drive()
        except _AgentError as error:
            failure = str(error)
        ego = self._stage.ego
        self._infractions += self._referee.finish(ego)
        record = results.route_record(
            f"RouteScenario_{self._task.route.id}_rep0",
            ego.completion_percent,
            self._infractions,
            failure,
            length_m=float(self._route.along_m[-1]),
            game_s=ego.time_s,
            system_s=time.monotonic() - self._started_s,
        )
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

    def _drive(self) -> None:
        task, stage = self._task, self._stage
        waiting = [
            (scenarios.trigger_index(task.route, self._route, s), s) for s in task.route.scenarios
        ]
        playing: list[Iterator[None]] = []
        shared, mounted = self._set_up_agent()
        line = (waypoint.transform for waypoint in self._route.waypoints)
        Witness(task.folder, self._ego, line).watch(self._agent, self._blame, task.video_encoder)
        for _ in range(WARM_UP_TICKS):
            self._world.tick()
        tick = 0
        while stage.ego.completion_percent < 100 and stage.ego.time_s < (task.max_game_s or inf):
            tick += 1
            frame = self._world.tick()
            shared.on_tick(self._world.get_snapshot().timestamp)
            stage.ego = ego = self._referee.look(tick * TICK_S)
            data = mounted.read(frame, stage.ego.time_s)
            stage.traffic.update(ego)
            with _agent_fails_with(results.AGENT_CRASHED, task.folder):
                stage.control = self._agent.run_step(data, ego.time_s)
                stage.control.manual_gear_shift = False
            found = self._referee.judge(ego)
            self._infractions += found
            if any(infraction.key in results.ENDINGS for infraction in found):
                break
            playing += [
                scenarios.SCENARIOS[s.kind](stage, s) for at, s in waiting if at <= ego.index
            ]
            waiting = [(at, scenario) for at, scenario in waiting if at > ego.index]
            playing = [script for script in playing if next(script, "ended") is None]
            self._ego.apply_control(stage.control)
            if tick % TICKS_PER_WEATHER == 0:
                self._world.set_weather(weather_at(task.route, ego.completion_percent))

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

    def _spawn_ego(self) -> carla.Vehicle:
        blueprint = self._world.get_blueprint_library().find(EGO_BLUEPRINT)
        blueprint.set_attribute("role_name", "hero")
        start = self._route.waypoints[0].transform
        start.location.z += EGO_DROP_M
        if not (ego := self._world.try_spawn_actor(blueprint, start)):
            raise InputError(
                f"Route {self._task.route.id}: there is no room for the car at its start."
            )
        self._world.tick()
        return ego
