"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from carla_pilot.choices import (
    EPISODE_TOWN,
    HIGHEST_SEED,
    MOST_EPISODE_CARS,
    MOST_REPETITIONS,
    Benchmark,
    Evaluator,
    Label,
)

BenchmarkChoice = Annotated[Benchmark | None, Option(help="Selects rules, evaluator and routes.")]
Routes = Annotated[
    Path | None, Option(help="A leaderboard routes file.", show_default="the benchmark's, or smoke")
]
ScoredRoutes = Annotated[Path | None, Option(help="The set of routes to score over.")]
ScoredMaps = Annotated[
    list[Path] | None, Option(metavar="DIR", help="OpenDRIVE towns, for the traffic_signs ability.")
]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]
Subset = Annotated[str, Option(metavar="IDS", help="Route ids and ranges, such as 0-4,7.")]
Repetitions = Annotated[
    int, Option(min=1, max=MOST_REPETITIONS, help="Drives of each route, each with the next seed.")
]
Weights = Annotated[
    Path | None, Option(help="For a learned agent.", show_default="shipped weights")
]
ModelName = Annotated[
    str | None,
    Option(metavar="FILE", help="Your own model: a Python file or a module, and perhaps :Class."),
]
Changes = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="Change a setting. Repeat it for several.")
]
EvaluatorChoice = Annotated[
    Evaluator | None,
    Option(help="leaderboard runs the one in LEADERBOARD_ROOT.", show_default="builtin"),
]
AgentPython = Annotated[
    Path | None,
    Option(help="Runs the official evaluator and the agent.", show_default="carla-pilot's own"),
]
EvaluatorFile = Annotated[
    Path | None,
    Option(help="A fork's evaluator, such as leaderboard_evaluator_local.py, with its checkout."),
]
WorkDir = Annotated[
    Path | None, Option(help="The agent's working folder.", show_default="the current one")
]
Server = Annotated[
    str, Option(help="embedded; carla, to launch the one in CARLA_ROOT; or a running HOST:PORT.")
]
Gpus = Annotated[
    list[int] | None, Option(min=0, help="For --server carla. Repeat it.", show_default="all")
]
Adapters = Annotated[
    list[int] | None,
    Option(min=0, help="Vulkan's number for each --gpu.", show_default="looked up"),
]
Timeout = Annotated[
    float, Option(min=1, metavar="SECONDS", help="With no tick for this long, a route has hung.")
]
MaxGameTime = Annotated[
    float | None, Option(metavar="SECONDS", help="Stop each drive then. Not for a benchmark.")
]
Video = Annotated[bool, Option("--video", help="Write an MP4 of each drive.")]
Slurm = Annotated[bool, Option(help="Drive the routes as an array of Slurm tasks.")]
SlurmTasks = Annotated[int, Option(min=1, help="The size of that array.")]
SlurmOptions = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="For sbatch, such as partition=gpu.")
]
Maps = Annotated[list[Path] | None, Option(metavar="DIR", help="More OpenDRIVE towns.")]
Seed = Annotated[int, Option(min=0, max=HIGHEST_SEED, help="The seed of everything random.")]
Workers = Annotated[int, Option(min=1, help="Routes to drive at once.")]
Shard = Annotated[str, Option(metavar="I/N", help="Every Nth route, from route I; 0 is the first.")]
Backbone = Annotated[
    str | None,
    Option(
        help="A hub id or a folder, such as facebook/dinov2-small.", show_default="the preset's"
    ),
]
PresetName = Annotated[str, Option(help="small, full, blind, or a YAML file like theirs.")]
DatasetOut = Annotated[Path, Option(help="The dataset's folder. Use it again to resume.")]
RigName = Annotated[
    str | None, Option(help="simlingo, or a YAML file.", show_default="the preset's")
]
Labels = Annotated[list[Label] | None, Option(help="More to store. Repeat it for several.")]
EpisodeTowns = Annotated[
    list[str] | None, Option(help="For episodes. Repeat it.", show_default=EPISODE_TOWN)
]
Families = Annotated[
    list[str] | None,
    Option(help="Of the episodes' situations, or a scenario type. Repeat it.", show_default="all"),
]
Cars = Annotated[int, Option(min=0, max=MOST_EPISODE_CARS, help="The most around the ego.")]
