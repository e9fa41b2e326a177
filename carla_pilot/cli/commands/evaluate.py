from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from agent.parts import Part
from carla_pilot.cli import options
from leaderboard_configs import EXPERT_ENTRY, PILOT_ENTRY, WEIGHTS
from pilot_core.errors import InputError

if TYPE_CHECKING:
    from carla_pilot.runs.driving import Driver

WEIGHTS_SUFFIXES = (".bin", ".ckpt", ".pt", ".pth", ".safetensors")


def evaluate(
    benchmark: options.BenchmarkChoice = None,
    routes: options.Routes = None,
    routes_subset: options.Subset = "",
    repetitions: options.Repetitions = 1,
    agent: Annotated[
        str, Option(help="learned, blind, expert, or a leaderboard agent's file.")
    ] = "learned",
    agent_config: Annotated[str, Option(help="Given to an agent file's setup().")] = "",
    agent_python: options.AgentPython = None,
    track: Annotated[
        options.Track | None,
        Option(case_sensitive=False, help="The agent must declare it.", show_default="the agent's"),
    ] = None,
    weights: options.Weights = None,
    without: Annotated[
        list[Part] | None, Option(help="Drive the policy without this, to see what it is worth.")
    ] = None,
    evaluator: options.EvaluatorChoice = None,
    evaluator_file: options.EvaluatorFile = None,
    work_dir: options.WorkDir = None,
    server: options.Server = "embedded",
    maps: options.Maps = None,
    gpu: options.Gpus = None,
    out: Annotated[
        Path | None, Option(help="The same run resumes in it.", show_default="runs/DATE-TIME")
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
    shard: options.Shard = "0/1",
    timeout: options.Timeout = options.TIMEOUT_S,
    video: options.Video = False,
    slurm: options.Slurm = False,
    slurm_tasks: options.SlurmTasks = options.SLURM_TASKS,
    slurm_option: options.SlurmOptions = None,
) -> None:
    """Drive routes and score them."""
    from carla_pilot.runs.driving import drive
    from carla_pilot.runs.request import Request

    request = Request.model_validate(locals())
    if (weights or without) and agent not in WEIGHTS:
        raise InputError("--weights and --without are only for --agent learned or blind.")
    if agent_config and agent in WEIGHTS:
        raise InputError(f"--agent {agent} takes --weights, not --agent-config.")
    entry = PILOT_ENTRY if agent in WEIGHTS else EXPERT_ENTRY if agent == "expert" else Path(agent)
    run = request.checked_run(entry)
    if agent in WEIGHTS:
        weights = (weights or WEIGHTS[agent]).resolve()
        drive(run, request, _policy(agent, weights, tuple(sorted(set(without or ()))), video))
    elif agent == "expert":
        drive(run, request, _expert(agent_config, video))
    else:
        drive(run, request, _agent_file(run.agent_file, agent_config, work_dir or Path()))


def _policy(agent: str, weights: Path, without: tuple[Part, ...], video: bool) -> "Driver":
    from agent.pilot import PilotSettings
    from carla_pilot.runs.driving import Driver, kept_weights, save_agent_settings, sha256
    from policy.weights import load_network

    if load_network(weights).config.scene and agent == "blind":
        raise InputError(f"{weights} is not blind: it reads sensors. Use --agent learned.")
    digest = sha256(weights)
    return Driver(
        {"agent": agent, "weights_sha256": digest, "without": [p.value for p in without]},
        lambda job: save_agent_settings(
            job,
            PilotSettings(
                weights=kept_weights(job, weights, digest),
                drive_log=job.folder / "drive.jsonl",
                logs_fields=video,
                without=without,
            ),
        ),
    )


def _expert(config: str, video: bool) -> "Driver":
    from carla_pilot.runs.driving import Driver, save_agent_settings
    from data_collection.expert_agent import ExpertSettings
    from pilot_core.settings import read_settings

    given = read_settings(Path(config), ExpertSettings) if config else ExpertSettings()
    rig = options.read_preset("small").policy.rig if video else None
    settings = given.model_copy(update={"filming_rig": rig})
    return Driver(
        {"agent": "expert", "top_speed_mps": given.top_speed_mps},
        lambda job: save_agent_settings(job, settings),
    )


def _agent_file(path: Path, config: str, work_dir: Path) -> "Driver":
    import os

    from carla_pilot.runs.driving import Driver, sha256

    # Agents name their weights here: as a file, a folder, or several joined by `+`.
    parts = [work_dir / part for part in {config, *config.split("+")} if part]
    named = [part for part in parts if os.path.exists(part)]  # noqa: PTH110
    files = [part for part in named if part.is_file()]
    files += [f for part in named for f in part.glob("*") if f.suffix in WEIGHTS_SUFFIXES]
    description = {
        "agent": path.name,
        "agent_sha256": sha256(path),
        "agent_config": config,
        "agent_config_sha256": sha256(*sorted(files)) if files else None,
    }
    return Driver(description, lambda _: config)
