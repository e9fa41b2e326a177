"""Records numbered episodes, or batches of posed frames. Each depends on its number and seed."""

import random
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Protocol

from pydantic import NonNegativeInt, PositiveFloat

from agent.settings import PilotSettings
from data_collection.dataset.doubts import DriverKind
from data_collection.dataset.records import TICKS_PER_FRAME, Manifest
from data_collection.dataset.route_folder import RouteFolder
from data_collection.disturbance import Disturbance
from data_collection.episodes.episode import Episode, Setup
from data_collection.episodes.grounds import Grounds, TownData
from data_collection.episodes.posing import Poser, Posing
from data_collection.episodes.situations import MOST_DRAWS, GeneratedRoutes, GivenRoutes, seed_of
from data_collection.episodes.stepping import Equipment
from data_collection.episodes.wheel import at_the_wheel, drive_to_the_end
from data_collection.expert.planning import TOP_SPEED_MPS
from data_collection.recorder import Recorder
from pilot_core.errors import InputError
from pilot_core.settings import Settings
from pilot_eval.scoring.results import Record, route_record
from pilot_sim.towns import Towns
from planner.control import ControlGains

POSED_PER_PLACE = 32  # frames
# Building scenery costs as much as driving through it, so this many in a row share a look.
NUMBERS_PER_LOOK = 32


class EpisodeRecipe(Settings):
    manifest: Manifest
    seed: int
    cars: NonNegativeInt
    top_speed_mps: PositiveFloat = TOP_SPEED_MPS
    control: ControlGains = ControlGains()
    disturb: bool = False
    learner: PilotSettings | None = None  # this policy drives, and the expert only labels
    max_game_s: PositiveFloat | None = None

    @property
    def driver(self) -> DriverKind:
        return "learned" if self.learner else "disturbed" if self.disturb else "expert"

    def equipment(self, recorder: Recorder) -> Equipment:
        rig, specs = self.manifest.rig, recorder.specs()
        return Equipment(rig, specs, top_speed_mps=self.top_speed_mps, control=self.control)


class Maker(Protocol):
    @property
    def driver(self) -> DriverKind: ...

    def make(self, number: int, folder: RouteFolder) -> tuple[TownData, Record]:
        """Records into the folder."""


class EpisodeMaker:
    def __init__(self, recipe: EpisodeRecipe, routes: GeneratedRoutes | GivenRoutes) -> None:
        self.recipe = recipe
        self._routes, self._grounds = routes, _looks(recipe.seed, len(routes.towns))

    @property
    def driver(self) -> DriverKind:
        return self.recipe.driver

    def make(self, number: int, folder: RouteFolder) -> tuple[TownData, Record]:
        recipe, seed = self.recipe, seed_of(self.recipe.seed, number)
        data, route, traced = self._routes.numbered(number, seed)
        recorder, learner = Recorder(folder, recipe.manifest, seed), None
        if recipe.learner:
            from agent.learned_driver import LearnedDriver  # the expert alone needs no torch

            learner = LearnedDriver(recipe.learner)
        every = learner.ticks_per_plan if learner else TICKS_PER_FRAME
        equipment = replace(recipe.equipment(recorder), also_observed_every=every)
        setup = Setup(route, traced, seed, recipe.cars, recipe.max_game_s)
        episode = Episode(self._grounds(data, number // NUMBERS_PER_LOOK), setup, equipment)
        disturbance = Disturbance(seed) if recipe.disturb else None
        drive_to_the_end(episode, at_the_wheel(episode, learner), disturbance, recorder)
        repetition = self._routes.repetition_of(number)
        return data, episode.record() | {"route_id": f"RouteScenario_{route.id}_rep{repetition}"}


class PosedMaker:
    driver: DriverKind = "posed"

    def __init__(
        self,
        recipe: EpisodeRecipe,
        posing: Posing,
        towns: Towns,
        names: list[str],
        frames: int = sys.maxsize,
        prefix: str = "",
    ) -> None:
        """The last batch may be short, so that there are `frames` in all.

        `prefix` is what the command's `--set` has before the names of `posing`.
        """
        self.recipe, self._posing, self._frames = recipe, posing, frames
        try:
            self._routes = {site: GeneratedRoutes(towns, names, [site]) for site in posing.sites}
        except InputError as error:
            raise InputError(
                f"{error} Or give that signal no share, as in --set {prefix}signals.stop_sign=0."
            ) from error
        self._grounds = _looks(recipe.seed, len(names))

    def make(self, number: int, folder: RouteFolder) -> tuple[TownData, Record]:
        recipe, seed = self.recipe, seed_of(self.recipe.seed, number)
        rng, count = (
            random.Random(seed),
            min(self._frames - number * POSED_PER_PLACE, POSED_PER_PLACE),
        )
        routes = self._routes[_in_turn(self._posing.sites, number)]
        for _ in range(MOST_DRAWS):
            drawn = routes.draw(rng.randrange(2**62))
            grounds = self._grounds(drawn.data, number // NUMBERS_PER_LOOK)
            poser = Poser(grounds, drawn, self._posing, recipe.cars, rng)
            if places_m := poser.places_m(count):
                recorder = Recorder(folder, recipe.manifest, seed)
                poser.record(places_m, recorder, recipe.manifest.rig, recipe.top_speed_mps)
                record = route_record(f"RouteScenario_{seed}_rep0", 0.0, [])
                return drawn.data, record | {"town_name": drawn.route.town, "status": "Posed"}
        raise InputError("The towns have no approach that is as long as farthest_m.")


def _looks(seed: int, towns: int) -> Callable[[TownData, int], Grounds]:
    return lru_cache(towns)(lambda data, look: Grounds(data, seed_of(seed, look)))


def _in_turn(shares: dict[str, float], number: int) -> str:
    """Steps of the golden ratio meet the shares closely even in a short run, as draws would not."""
    place = (number * 0.6180339887 + 0.3) % 1 * sum(shares.values())
    for name, share in shares.items():
        if (place := place - share) < 0:
            return name
    return name
