from pathlib import Path
from typing import Annotated

from typer import Option

import carla_pilot
from agent.parts import Part
from carla_pilot import choices
from carla_pilot.cli import options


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
        choices.Track | None,
        Option(case_sensitive=False, help="The agent must declare it.", show_default="the agent's"),
    ] = None,
    weights: options.Weights = None,
    model: options.ModelName = None,
    set: options.Changes = None,
    without: Annotated[
        list[Part] | None, Option(help="Drive the policy without this, to see what it is worth.")
    ] = None,
    evaluator: options.EvaluatorChoice = None,
    evaluator_file: options.EvaluatorFile = None,
    work_dir: options.WorkDir = None,
    server: options.Server = "embedded",
    maps: options.Maps = None,
    gpu: options.Gpus = None,
    graphics_adapter: options.Adapters = None,
    out: Annotated[
        Path | None, Option(help="The same run resumes in it.", show_default="runs/DATE-TIME")
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
    shard: options.Shard = "0/1",
    timeout: options.Timeout = choices.ROUTE_HANGS_AFTER_S,
    max_game_time: options.MaxGameTime = None,
    video: options.Video = False,
    slurm: options.Slurm = False,
    slurm_tasks: options.SlurmTasks = choices.SLURM_TASKS,
    slurm_option: options.SlurmOptions = None,
) -> None:
    """Drive routes and score them."""
    keywords = dict(locals())
    from carla_pilot.cli.run_display import drive_and_show

    drive_and_show(carla_pilot.evaluate, keywords)
