"""`CarlaPilot-v0`: one episode after another, a planning interval at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import gymnasium
import numpy as np
from pydantic import Field, PositiveFloat

from carla_pilot import choices
from carla_pilot.gym import spaces
from carla_pilot.keywords import AnyPath, AnyPaths, NameOrPath, Seed
from carla_pilot.lookup import read_preset, read_rig
from carla_pilot.runs.episode_routes import EpisodeRoutes
from carla_pilot.runs.preflight import check_rig
from data_collection.dataset.arrays import sensor_arrays
from data_collection.dataset.records import FRAME_STEP_S, TICKS_PER_FRAME
from data_collection.episodes import clip_views
from data_collection.episodes.episode import Episode, Setup
from data_collection.episodes.grounds import Grounds
from data_collection.episodes.state import StateReader
from data_collection.episodes.stepping import Equipment
from pilot_core.clock import TICK_S
from pilot_core.errors import InputError
from pilot_core.infractions import MINIMUM_SPEED
from pilot_core.module_names import modules_of
from pilot_sim.sensors.base import Moment
from planner.control import Controller
from policy.observation import Observation

Arrays = dict[str, np.ndarray]
Info = dict[str, Any]


@dataclass(frozen=True)
class SavedEpisode:
    """All that it takes to come back to a moment, in any environment with the same options."""

    options: str
    seed: int
    actions: np.ndarray


class _Options(EpisodeRoutes):
    observation: Literal["rig", "state"]
    rig: NameOrPath | None
    action: Literal["control", "plan"]
    expert: bool
    stops_at_infraction: bool
    max_game_time: PositiveFloat | None = Field(allow_inf_nan=False)
    scenery_seed: Seed
    builds_ahead: bool
    render_mode: Literal["rgb_array"] | None


class CarlaPilotEnv(gymnasium.Env[Arrays, np.ndarray]):
    """docs/episodes.md has its options, its spaces and its reward."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / FRAME_STEP_S)}  # noqa: RUF012

    @modules_of(ours=True)
    def __init__(
        self,
        *,
        town: str | Sequence[str] | None = None,
        family: str | Sequence[str] | None = None,
        routes: AnyPath | None = None,
        routes_subset: str = "",
        allow_benchmark_routes: bool = False,
        maps: AnyPaths | None = None,
        cars: int = choices.EPISODE_CARS,
        observation: str = "rig",
        rig: AnyPath | None = None,
        action: str = "control",
        expert: bool = True,
        stops_at_infraction: bool = False,
        max_game_time: float | None = None,
        scenery_seed: int = 0,
        builds_ahead: bool = True,
        render_mode: str | None = None,
    ) -> None:
        self._options = options = _Options.of(locals())
        if options.rig and options.observation == "state":
            raise InputError('A rig is only for observation="rig".')
        rig_used = read_rig(options.rig) if options.rig else read_preset("small").policy.rig
        check_rig(rig_used.specs())
        self._target_spacing_m = rig_used.target_spacing_m
        self.rig = rig_used if options.observation == "rig" else None
        self.render_mode = options.render_mode
        self.observation_space = spaces.observation_space(self.rig)
        self.action_space = spaces.action_space(options.action)
        self._routes = options.source()
        self._grounds = {data: Grounds(data, options.scenery_seed) for data in self._routes.towns}
        for grounds in self._grounds.values() if self.rig and options.builds_ahead else ():
            grounds.scene.build_ahead()
        # What decides an episode, and not only what is seen of it. Files count by their content.
        deciding = options.model_dump(
            include={"routes_subset", "action", "max_game_time", "scenery_seed"}
        )
        names = [data.town.name for data in self._routes.towns]
        self._deciding = json.dumps(options.description(names) | deciding)
        self._chase = clip_views.FollowingCamera(clip_views.CHASE_SPEC, clip_views.TOP_ROW_PX)
        self._has_ended = True
        self._warm_up()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, Info]:
        """With `options={"saved": ...}` it goes back to a moment that `save` gave."""
        super().reset(seed=seed)
        if unknown := [name for name in options or () if name != "saved"]:
            raise InputError(f'The only option of reset is "saved", not {unknown[0]!r}.')
        saved = (options or {}).get("saved")
        if saved is None:
            return self._begin(int(self.np_random.integers(2**62)), ())
        if not isinstance(saved, SavedEpisode) or saved.options != self._deciding:
            raise InputError("That was not saved by an environment with the same options.")
        return self._begin(saved.seed, saved.actions)

    def step(self, action: np.ndarray) -> tuple[Arrays, float, bool, bool, Info]:
        if self._has_ended:
            raise gymnasium.error.ResetNeeded("There is no episode under way. Call reset.")
        taken = np.array(action, np.float32)
        if taken.shape != self.action_space.shape or not np.isfinite(taken).all():
            raise InputError(f"An action is finite numbers of the shape {self.action_space.shape}.")
        score_before = self._score
        self._take(taken)
        arrays, info = self._observe()
        has_faulted = self._options.stops_at_infraction and info["infractions"] > 0
        is_over = self._episode.is_over or has_faulted
        is_cut_short = self._episode.is_out_of_time and not is_over
        if is_over or is_cut_short:
            self._has_ended, info["record"] = True, self._episode.record()
        return arrays, self._score - score_before, is_over, is_cut_short, info

    def render(self) -> Any:
        """From behind and from above, side by side."""
        if not self.render_mode:
            return None
        episode, body = self._episode, self._episode.car.body
        world, scene = episode.grounds.world, episode.grounds.scene
        behind = self._chase.picture(Moment(world, scene, TICK_S), body.tick_pose)
        above = clip_views.view_from_above(world, body, episode.dense.points_m).image
        return cv2.cvtColor(np.hstack([behind, above]), cv2.COLOR_BGR2RGB)

    def save(self, seconds_ago: float = 0.0) -> SavedEpisode:
        """It can go back as far as the episode's start, and never keeps the step that ended it."""
        if not seconds_ago >= 0:
            raise InputError(f"seconds_ago must not be negative, and is {seconds_ago}.")
        dropped = max(round(min(seconds_ago, 1e9) / FRAME_STEP_S), self._has_ended)
        kept = self._actions[: max(len(self._actions) - dropped, 0)]
        return SavedEpisode(self._deciding, self._seed, np.array(kept))

    def observation(self) -> Observation:
        """The present one, as a `Model` takes it."""
        if self._seen is None:
            raise InputError('An Observation needs observation="rig".')
        return self._seen

    def _warm_up(self) -> None:
        """Numba imports our modules as it loads their code, and a user's may have their names."""
        self._begin(0, ())
        self.step(np.zeros(self.action_space.shape or (), np.float32))
        self._has_ended = True

    def _begin(self, seed: int, actions: Sequence[np.ndarray] | np.ndarray) -> tuple[Arrays, Info]:
        options, drawn = self._options, self._routes.draw(seed)
        setup = Setup(drawn.route, drawn.traced, seed, options.cars, options.max_game_time)
        equipment = Equipment(self.rig, blind_until_tick=len(actions) * TICKS_PER_FRAME)
        self._episode = episode = Episode(self._grounds[drawn.data], setup, equipment)
        self._state = None if self.rig else StateReader(episode, self._target_spacing_m)
        self._seed, self._family, self._adviser = seed, drawn.family, Controller()
        self._actions: list[np.ndarray] = []
        self._seen: Observation | None = None
        self._has_ended = False
        for action in actions:  # whatever keeps a history has to see each step again
            if self._state:
                self._state.read()
            self._ask_expert()
            self._take(action)
        return self._observe()

    def _take(self, action: np.ndarray) -> None:
        self._actions.append(action)
        if self._options.action == "plan":
            self._episode.step(self._episode.following(spaces.plan_from(action)))
        else:
            control = spaces.control_from(action)
            self._episode.step(lambda: control)

    def _observe(self) -> tuple[Arrays, Info]:
        episode = self._episode
        self._score = episode.driving_score()
        info: Info = {
            "driving_score": self._score,
            "route_completion": episode.ego.completion_percent,
            "infractions": sum(it.key != MINIMUM_SPEED for it in episode.drive.infractions()),
            "time_s": episode.time_s,
            "cars": len(episode.traffic.cars),
            "town": episode.route.town,
            "family": self._family,
        }
        return self._state.read() if self._state else self._sense(), info | self._ask_expert()

    def _sense(self) -> Arrays:
        sensors, rig = self._episode.sensors, self.rig
        assert sensors
        assert rig
        # A drive that ends between two steps has no newer pictures than the last step's.
        if self._episode.ticks % TICKS_PER_FRAME == 0 or self._seen is None:
            self._seen = sensors.observe()
        arrays = sensor_arrays(self._seen, rig)
        return {name: np.array(array, ndmin=1) for name, array in arrays.items()} | {
            "motion": np.array(self._seen.motion, np.float32),
            "target_points_m": self._seen.target_points_m.astype(np.float32),
        }

    def _ask_expert(self) -> Info:
        if not self._options.expert:
            return {}
        episode = self._episode
        plan = episode.expert()[1].plan
        if self._options.action == "plan":
            return {"expert_action": spaces.action_for(plan)}
        self._adviser.follow(plan, episode.pose, episode.time_s)
        control = self._adviser.step(episode.pose, episode.forward_mps, episode.time_s)
        return {"expert_action": spaces.action_for(control)}
