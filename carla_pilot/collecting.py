"""`collect`: drives routes, and records a dataset that the expert labels."""

import inspect
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from agent.settings import DrivingSettings
from carla_pilot import choices
from carla_pilot.choices import Benchmark, Label
from carla_pilot.keywords import AnyChanges, AnyPath, AnyPaths, NameOrPath, Several
from carla_pilot.runs.preflight import check_rig, check_sensors
from carla_pilot.runs.recording import Collection, DrivenCollection, default_settings, manifest_of
from carla_pilot.runs.request import Request
from carla_pilot.runs.results import RunResults
from data_collection.recorder import recorded_specs
from leaderboard_configs import EXPERT_ENTRY, SHIPPED_WEIGHTS
from pilot_core.errors import InputError
from pilot_core.module_names import modules_of
from pilot_core.overrides import overridden
from pilot_eval.official.checkout import roots_restored

# The keywords that only some ways of collecting have a use for.
OF_SERVERS = (
    *("benchmark", "repetitions", "evaluator", "server", "gpu", "graphics_adapter", "timeout"),
    *("video", "slurm", "slurm_tasks", "slurm_option"),
)
OF_EPISODES = ("town", "family", "cars")
OF_NEW_DRIVES = ("episodes", "routes", "agent", "disturb", "max_game_time")


class _Request(Request):
    command = "collect"

    out: Path
    allow_benchmark_routes: bool
    disturb: bool
    preset: NameOrPath
    rig: NameOrPath | None
    label: Several[Label]
    episodes: int | None = Field(ge=1, le=choices.MOST_COLLECTED)
    town: Several[str]
    family: Several[str]
    cars: int
    from_run: Path | None


@modules_of(ours=True)
def collect(
    *,
    out: AnyPath,
    benchmark: str | None = None,
    routes: AnyPath | None = None,
    routes_subset: str = "",
    allow_benchmark_routes: bool = False,
    repetitions: int = 1,
    episodes: int | None = None,
    town: str | Sequence[str] | None = None,
    family: str | Sequence[str] | None = None,
    cars: int = choices.EPISODE_CARS,
    from_run: AnyPath | None = None,
    agent: str = "expert",
    weights: AnyPath | None = None,
    model: AnyPath | None = None,
    set: AnyChanges | None = None,
    disturb: bool = False,
    preset: AnyPath = "small",
    rig: AnyPath | None = None,
    label: str | Sequence[str] | None = None,
    evaluator: str | None = None,
    server: str = "embedded",
    maps: AnyPaths | None = None,
    gpu: int | Sequence[int] | None = None,
    graphics_adapter: int | Sequence[int] | None = None,
    seed: int = 0,
    workers: int = 1,
    shard: str = "0/1",
    timeout: float = choices.ROUTE_HANGS_AFTER_S,
    max_game_time: float | None = None,
    video: bool = False,
    slurm: bool = False,
    slurm_tasks: int = choices.SLURM_TASKS,
    slurm_option: str | Sequence[str] | None = None,
) -> RunResults:
    """Record a dataset in `out`. The keywords are the options of `carla-pilot collect`.

    It returns the scores of the drives. `Dataset(out)` reads the data, and `train(out)` learns it.

    Raises InputError for a request that cannot be met, and RoutesFailedError if the agent or the
    server crashed on a route.
    """
    request = _Request.of(locals())
    if request.benchmark not in (None, Benchmark.smoke) and not (
        request.routes or request.allow_benchmark_routes
    ):
        raise InputError("Give --routes. A benchmark's own routes are not for training on.")
    if request.agent not in ("expert", "learned"):
        raise InputError(f"collect's --agent must be expert or learned, not {request.agent!r}.")
    if (request.weights or request.model) and request.agent != "learned":
        raise InputError("--weights and --model are only for --agent learned.")
    _check_source(request)
    collection, out = _collection(request), request.out.resolve()
    specs = recorded_specs(collection.manifest.rig)
    if not (request.episodes or request.from_run):
        with roots_restored():
            run = request.checked_run(EXPERT_ENTRY, not request.allow_benchmark_routes)
            check_sensors(run, specs)
            return DrivenCollection(**vars(collection), run=run).collect(request)
    from carla_pilot.runs import playing  # these are slow to import
    from carla_pilot.runs.episode_routes import EpisodeRoutes

    check_rig(specs)
    where = EpisodeRoutes.of(dict(request))
    if request.from_run:
        return playing.collect_logs(collection, request, where, request.from_run, out)
    return playing.collect_episodes(collection, request, where, request.episodes or 0, out)


def _check_source(request: _Request) -> None:
    """Refuses the options that would have no effect."""
    defaults = {name: it.default for name, it in inspect.signature(collect).parameters.items()}
    given = [name for name, value in request if (value or None) != (defaults.get(name) or None)]
    unused: tuple[str, ...]
    source, unused = "", OF_EPISODES
    if request.from_run:
        source, unused = "--from-run", (*OF_SERVERS, *OF_EPISODES, *OF_NEW_DRIVES)
    elif request.episodes:
        source, unused = "--episodes", OF_SERVERS
    if extra := [f"--{name.replace('_', '-')}" for name in given if name in unused]:
        raise InputError(
            f"{extra[0]} does not go with {source}." if source else f"{extra[0]} needs --episodes."
        )


def _collection(request: _Request) -> Collection:
    # The settings of a learner's reranking exist only if one drives.
    of_learner = {
        key: v for key, v in request.set.items() if key.startswith(("reranking", "costs"))
    }
    changes = {key: value for key, value in request.set.items() if key not in of_learner}
    if of_learner and request.agent != "learned":
        raise InputError(f"--set {next(iter(of_learner))} is only for --agent learned.")
    settings = overridden(default_settings(request.preset, request.rig), changes)
    source = request.rig or request.preset
    manifest = manifest_of(settings.rig, request.label, source)
    learner, driving = None, DrivingSettings()
    if request.agent == "learned":
        from carla_pilot.runs.learner import Learner  # the expert alone needs no torch

        learner = Learner.tried(request.weights or SHIPPED_WEIGHTS, request.model)
        if learner.rig != settings.rig.model_copy(update={"records_shifted_camera": False}):
            raise InputError(f"{learner.weights} has another rig than {source}.")
        driving = overridden(learner.default_settings, of_learner)
        driving = driving.model_copy(update={"control": settings.control})
        learner.say_which_gates_are_off()
    return Collection(manifest, settings, request.disturb, learner, driving)
