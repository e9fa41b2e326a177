"""Episodes and posed frames as a source of samples for `train`, with no disk."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from carla_pilot.choices import POSED_PREFIX
from carla_pilot.runs.episode_routes import EpisodeRoutes
from data_collection.dataset.doubts import doubts_about
from data_collection.dataset.held_route import HeldRoute
from data_collection.dataset.records import Manifest
from data_collection.dataset.store import FOLDERS
from data_collection.episodes.making import EpisodeMaker, EpisodeRecipe, Maker, PosedMaker
from data_collection.episodes.posing import Posing
from training.data.fresh import FreshRoute, FreshSource

DISTURBED_EVERY = 2  # episodes, so that the samples show recoveries too


def fresh_sources(
    where: EpisodeRoutes,
    manifest: Manifest,
    top_speed_mps: float,
    driven: int,
    posed: int,
    posing: Posing,
) -> list[FreshSource]:
    """Of so many samples an epoch. The towns load now, so that the loaders share them."""
    recipe = EpisodeRecipe(manifest=manifest, seed=0, cars=where.cars, top_speed_mps=top_speed_mps)
    routes = where.source()
    for data in routes.towns:
        _ = data.lanes

    def episodes(seed: int) -> Iterator[FreshRoute]:
        maker = EpisodeMaker(recipe.model_copy(update={"seed": seed}), routes)
        for number in itertools.count():
            maker.recipe = maker.recipe.model_copy(update={"disturb": number % DISTURBED_EVERY > 0})
            yield _made(maker, number, manifest)

    def poser(seed: int) -> PosedMaker:
        names = [data.town.name for data in routes.towns]
        return PosedMaker(
            recipe.model_copy(update={"seed": seed}),
            posing,
            where.towns,
            names,
            prefix=POSED_PREFIX,
        )

    def posed_frames(seed: int) -> Iterator[FreshRoute]:
        maker = poser(seed)
        return (_made(maker, number, manifest) for number in itertools.count())

    if posed:
        poser(0)  # refuses towns that lack a kind of signal
    sources = FreshSource(driven, episodes), FreshSource(posed, posed_frames)
    return [source for source in sources if source.count]


def _made(maker: Maker, number: int, manifest: Manifest) -> FreshRoute:
    route = HeldRoute(Path(FOLDERS[maker.driver], "in memory", str(number)), manifest.rig)
    data, record = maker.make(number, route)
    route.write_result(record)
    return FreshRoute(route, np.flatnonzero(doubts_about(route, maker.driver) == ""), data.lanes)
