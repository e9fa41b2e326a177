"""`evaluate`: drives routes with an agent, and scores them."""

from collections.abc import Sequence
from pathlib import Path

from agent.parts import Part
from carla_pilot import choices
from carla_pilot.keywords import AnyChanges, AnyPath, AnyPaths, NameOrPath, Several
from carla_pilot.lookup import read_preset
from carla_pilot.runs.agent_files import agent_files
from carla_pilot.runs.driving import Driver, drive, our_agents_files, save_agent_settings
from carla_pilot.runs.preflight import check_sensors
from carla_pilot.runs.request import Request
from carla_pilot.runs.results import RunResults
from leaderboard_configs import EXPERT_ENTRY, PILOT_ENTRY, WEIGHTS
from pilot_core.errors import InputError
from pilot_core.module_names import modules_of
from pilot_core.overrides import overridden
from pilot_core.settings import read_settings
from pilot_eval.hosted.notes import DRIVE_LOG_FILE
from pilot_eval.official.checkout import roots_restored
from pilot_eval.runs.job import Job, Run


class _Request(Request):
    command = "eval"

    agent_config: NameOrPath
    without: Several[Part]


@modules_of(ours=True)
def evaluate(
    *,
    benchmark: str | None = None,
    routes: AnyPath | None = None,
    routes_subset: str = "",
    repetitions: int = 1,
    agent: AnyPath = "learned",
    agent_config: AnyPath = "",
    agent_python: AnyPath | None = None,
    track: str | None = None,
    weights: AnyPath | None = None,
    model: AnyPath | None = None,
    set: AnyChanges | None = None,
    without: str | Sequence[str] | None = None,
    evaluator: str | None = None,
    evaluator_file: AnyPath | None = None,
    work_dir: AnyPath | None = None,
    server: str = "embedded",
    maps: AnyPaths | None = None,
    gpu: int | Sequence[int] | None = None,
    graphics_adapter: int | Sequence[int] | None = None,
    out: AnyPath | None = None,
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
    """Drive routes and score them. The keywords are the options of `carla-pilot eval`.

    With none, the shipped policy drives the three smoke routes on the embedded server. Given the
    `out` of an unfinished run, it drives only what is left.

    Raises InputError for a request that cannot be met, and RoutesFailedError if the agent or the
    server crashed on a route.
    """
    request = _Request.of(locals())
    name = request.agent
    if (request.weights or request.model or request.without) and name not in WEIGHTS:
        raise InputError("--weights, --model and --without are only for --agent learned or blind.")
    if request.agent_config and name in WEIGHTS:
        raise InputError(f"--agent {name} takes --weights, not --agent-config.")
    if request.set and name not in (*WEIGHTS, "expert"):
        raise InputError("--set changes our agents' settings. Give yours its own --agent-config.")
    with roots_restored():
        if name in WEIGHTS:
            run = request.checked_run(PILOT_ENTRY)
            return drive(run, request, _learned(run, request))
        if name == "expert":
            return drive(request.checked_run(EXPERT_ENTRY), request, _expert(request))
        run = request.checked_run(Path(name))
        return drive(run, request, _agent_file(run, request.agent_config))


def _learned(run: Run, request: _Request) -> Driver:
    from carla_pilot.runs.learner import Learner  # the other agents need no torch

    weights = request.weights or WEIGHTS[request.agent]
    learner = Learner.tried(weights, request.model)
    if request.agent == "blind" and learner.rig.cameras:
        raise InputError(f"{weights} is not blind: it reads sensors. Use --agent learned.")
    check_sensors(run, learner.rig.specs())
    driving = overridden(learner.default_settings, request.set)
    without = tuple(sorted({*request.without}))
    learner.say_which_gates_are_off()

    def agent_config(job: Job) -> str:
        logging = {"drive_log": job.folder / DRIVE_LOG_FILE, "logs_fields": request.video}
        settings = learner.settings_for(run.out, driving)
        return save_agent_settings(job, settings.model_copy(update=logging | {"without": without}))

    description = {
        "agent": request.agent,
        **learner.description(),
        "without": [part.value for part in without],
        "settings": driving.model_dump(mode="json"),
    }
    return Driver(description, agent_config, *our_agents_files(learner.model_path))


def _expert(request: _Request) -> Driver:
    from data_collection.expert_agent import ExpertDriving, ExpertSettings  # slow to import

    config = request.agent_config
    given = read_settings(Path(config), ExpertDriving) if config else ExpertDriving()
    driving = overridden(given, request.set)
    rig = read_preset("small").policy.rig if request.video else None
    settings = ExpertSettings(**dict(driving), filming_rig=rig)
    return Driver(
        {"agent": "expert", "settings": driving.model_dump(mode="json")},
        lambda job: save_agent_settings(job, settings),
        *our_agents_files(),
    )


def _agent_file(run: Run, config: str) -> Driver:
    description = {"agent": run.agent_file.name, "agent_config": config}
    return Driver(description, lambda _: config, agent_files(run, config), run.agent_file.parent)
