"""`collect`: drives routes, and records a dataset that the expert labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from agent.settings import DrivingSettings
from carla_pilot import choices
from carla_pilot.choices import Benchmark, Label
from carla_pilot.keywords import AnyChanges, AnyPath, AnyPaths, NameOrPath, Several
from carla_pilot.lookup import read_preset, read_rig
from carla_pilot.runs.preflight import check_sensors
from carla_pilot.runs.recording import Collection, CollectionSettings
from carla_pilot.runs.request import Request
from carla_pilot.runs.results import RunResults
from data_collection.dataset.records import LabelKind, Manifest
from leaderboard_configs import EXPERT_ENTRY, SHIPPED_WEIGHTS
from pilot_core.errors import InputError
from pilot_core.module_names import modules_of
from pilot_core.overrides import overridden
from pilot_eval.official.checkout import roots_restored
from policy.rig import SHIFTED_CAMERA


class _Request(Request):
    command = "collect"

    out: Path
    allow_benchmark_routes: bool
    disturb: bool
    preset: NameOrPath
    rig: NameOrPath | None
    label: Several[Label]


@modules_of(ours=True)
def collect(
    *,
    out: AnyPath,
    benchmark: str | None = None,
    routes: AnyPath | None = None,
    routes_subset: str = "",
    allow_benchmark_routes: bool = False,
    repetitions: int = 1,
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
    with roots_restored():
        return _collection(request).collect(request)


def _collection(request: _Request) -> Collection:
    # The settings of a learner's reranking exist only if one drives.
    of_learner = {
        key: v for key, v in request.set.items() if key.startswith(("reranking", "costs"))
    }
    changes = {key: value for key, value in request.set.items() if key not in of_learner}
    if of_learner and request.agent != "learned":
        raise InputError(f"--set {next(iter(of_learner))} is only for --agent learned.")
    settings, source = (
        overridden(_default_settings(request), changes),
        request.rig or request.preset,
    )
    if not settings.rig.cameras:
        raise InputError(f"{source} has no camera, so there is nothing to record.")
    run = request.checked_run(EXPERT_ENTRY, refuses_held_out=not request.allow_benchmark_routes)
    rig = settings.rig
    shifted = [rig.camera_spec(rig.cameras[0]) | {"id": SHIFTED_CAMERA}]
    check_sensors(run, rig.specs() + shifted * rig.records_shifted_camera)
    learner, driving = None, DrivingSettings()
    if request.agent == "learned":
        from carla_pilot.runs.learner import Learner  # the expert alone needs no torch

        learner = Learner.tried(request.weights or SHIPPED_WEIGHTS, request.model)
        if learner.rig != settings.rig.model_copy(update={"records_shifted_camera": False}):
            raise InputError(f"{learner.weights} has another rig than {source}.")
        driving = overridden(learner.default_settings, of_learner)
        driving = driving.model_copy(update={"control": settings.control})
        learner.say_which_gates_are_off()
    labels = tuple(kind for kind in get_args(LabelKind) if Label(kind) in request.label)
    manifest = Manifest(rig=settings.rig, labels=labels)
    return Collection(run, manifest, settings, request.disturb, learner, driving)


def _default_settings(request: _Request) -> CollectionSettings:
    if request.rig:
        return CollectionSettings(rig=read_rig(request.rig))
    # The expert cruises no faster than the policy that learns from it can.
    policy = read_preset(request.preset).policy
    return CollectionSettings(rig=policy.rig, top_speed_mps=max(policy.planner.mode_speeds_mps))
