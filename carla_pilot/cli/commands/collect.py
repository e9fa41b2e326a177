from pathlib import Path
from typing import Annotated

from typer import Option

import carla_pilot
from carla_pilot import choices
from carla_pilot.cli import options


def collect(
    out: options.DatasetOut,
    benchmark: options.BenchmarkChoice = None,
    routes: options.Routes = None,
    routes_subset: options.Subset = "",
    allow_benchmark_routes: Annotated[
        bool, Option("--allow-benchmark-routes", help="For data that no model will train on.")
    ] = False,
    repetitions: options.Repetitions = 1,
    episodes: Annotated[
        int | None,
        Option(min=1, help="Play this many in one process, or this many on each of --routes."),
    ] = None,
    town: options.EpisodeTowns = None,
    family: options.Families = None,
    cars: options.Cars = choices.EPISODE_CARS,
    from_run: Annotated[
        Path | None, Option(metavar="RUN", help="Render a run's logged drives, and drive none.")
    ] = None,
    agent: Annotated[
        str, Option(help="Who drives: expert or learned. The expert labels.")
    ] = "expert",
    weights: options.Weights = None,
    model: options.ModelName = None,
    set: options.Changes = None,
    disturb: Annotated[bool, Option("--disturb", help="Add steering and speed faults.")] = False,
    preset: options.PresetName = "small",
    rig: options.RigName = None,
    label: options.Labels = None,
    evaluator: options.EvaluatorChoice = None,
    server: options.Server = "embedded",
    maps: options.Maps = None,
    gpu: options.Gpus = None,
    graphics_adapter: options.Adapters = None,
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
    """Drive routes and record a dataset, labelled by the expert."""
    keywords = dict(locals())
    from carla_pilot.cli.run_display import drive_and_show

    drive_and_show(carla_pilot.collect, keywords)
