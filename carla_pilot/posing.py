"""`pose`: a dataset of frames that need no driving."""

import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field, PositiveInt

from carla_pilot import choices
from carla_pilot.choices import Label
from carla_pilot.console import console
from carla_pilot.keywords import (
    AnyChanges,
    AnyPath,
    AnyPaths,
    NameOrPath,
    Seed,
    SetChanges,
    Several,
)
from carla_pilot.runs.episode_routes import EpisodeRoutes
from carla_pilot.runs.filling import Filling
from carla_pilot.runs.preflight import check_rig
from carla_pilot.runs.recording import default_settings, manifest_of
from carla_pilot.runs.request import parse_shard
from data_collection.episodes.making import POSED_PER_PLACE, EpisodeRecipe, PosedMaker
from data_collection.episodes.posing import Posing
from data_collection.recorder import recorded_specs
from pilot_core.module_names import modules_of
from pilot_core.overrides import overridden
from policy.rig import Rig


class PosedSettings(Posing):
    """`--set` changes these."""

    rig: Rig
    top_speed_mps: float = Field(gt=0)


class _Request(EpisodeRoutes):
    out: Path
    frames: int = Field(ge=1, le=choices.MOST_COLLECTED * POSED_PER_PLACE)
    set: SetChanges
    preset: NameOrPath
    rig: NameOrPath | None
    label: Several[Label]
    seed: Seed
    workers: PositiveInt
    shard: str


@modules_of(ours=True)
def pose(
    *,
    out: AnyPath,
    frames: int,
    town: str | Sequence[str] | None = None,
    cars: int = choices.EPISODE_CARS,
    set: AnyChanges | None = None,
    preset: AnyPath = "small",
    rig: AnyPath | None = None,
    label: str | Sequence[str] | None = None,
    maps: AnyPaths | None = None,
    seed: int = 0,
    workers: int = 1,
    shard: str = "0/1",
) -> Path:
    """Record balanced frames with exact labels in `out`, and return that folder.

    The keywords are the options of `carla-pilot pose`. Raises InputError for a request that cannot
    be met.
    """
    request = _Request.of(locals())
    usual = default_settings(request.preset, request.rig)
    settings = overridden(
        PosedSettings(rig=usual.rig, top_speed_mps=usual.top_speed_mps), request.set
    )
    manifest = manifest_of(settings.rig, request.label, request.rig or request.preset)
    check_rig(recorded_specs(settings.rig))
    places = math.ceil(request.frames / POSED_PER_PLACE)
    part, names = parse_shard(request.shard, places), request.town_names
    recipe = EpisodeRecipe(
        manifest=manifest,
        seed=request.seed,
        cars=request.cars,
        top_speed_mps=settings.top_speed_mps,
    )
    maker = PosedMaker(recipe, settings, request.towns, names, request.frames)
    described = request.description(names) | {"seed": request.seed}
    described["settings"] = settings.model_dump(mode="json", exclude={"rig"})
    title = f"Posing {POSED_PER_PLACE} frames at each place"
    options = request.as_options(without=["workers", "shard"])
    filling = Filling(
        request.out.resolve(), manifest, described, places, title, request.frames % POSED_PER_PLACE
    )
    filling.fill(maker, part, request.workers, lambda n: ["pose", *options, f"--shard={n}"])
    held = sum(route.frame_count() for route in filling.routes().values())
    console.print(f"{request.out} has {held} posed frames.")
    return request.out
