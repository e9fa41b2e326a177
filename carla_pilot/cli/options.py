"""Options that several commands share."""

import os
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from leaderboard_configs import PRESETS, RIGS
from pilot_core.errors import InputError

if TYPE_CHECKING:
    from pilot_core.route_files import Route
    from policy.rig import Rig
    from training.config import Preset


class Evaluator(str, Enum):
    builtin = "builtin"
    leaderboard = "leaderboard"


class Benchmark(str, Enum):
    smoke = "smoke"
    longest6 = "longest6"
    bench2drive = "bench2drive"
    town13 = "town13"


class Track(str, Enum):
    SENSORS = "SENSORS"
    MAP = "MAP"
    SENSORS_QUALIFIER = "SENSORS_QUALIFIER"
    MAP_QUALIFIER = "MAP_QUALIFIER"


TIMEOUT_S = 600.0
SLURM_TASKS = 8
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
    int, Option(min=1, max=10_000, help="Drives of each route, each with the next seed.")
]
Weights = Annotated[
    Path | None, Option(help="For a learned agent.", show_default="shipped weights")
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
Timeout = Annotated[
    float, Option(min=1, metavar="SECONDS", help="With no tick for this long, a route has hung.")
]
Video = Annotated[bool, Option("--video", help="Write an MP4 of each drive.")]
Slurm = Annotated[bool, Option(help="Drive the routes as an array of Slurm tasks.")]
SlurmTasks = Annotated[int, Option(min=1, help="The size of that array.")]
SlurmOptions = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="For sbatch, such as partition=gpu.")
]
Maps = Annotated[list[Path] | None, Option(metavar="DIR", help="More OpenDRIVE towns.")]
Seed = Annotated[int, Option(min=0, max=2**30, help="The seed of everything random.")]
Workers = Annotated[int, Option(min=1, help="Routes to drive at once.")]
Shard = Annotated[str, Option(metavar="I/N", help="Every Nth route, from route I; 0 is the first.")]
Backbone = Annotated[
    str | None,
    Option(
        help="A hub id or a folder, such as facebook/dinov2-small.", show_default="the preset's"
    ),
]
PresetName = Annotated[str, Option(help="small, full, blind, or a YAML file like theirs.")]


def map_folders(given: list[Path] | None) -> list[Path]:
    """The folders given, then CARLA's own if CARLA_ROOT has them."""
    folders = [folder.resolve() for folder in given or []]
    if root := os.environ.get("CARLA_ROOT"):
        folders += Path(root).resolve().glob("CarlaUE4/Content/Carla/Maps")
    return folders


def scored_routes(path: Path | None, subset: str) -> "list[Route] | None":
    from pilot_core.route_files import read_routes

    if subset and not path:
        raise InputError("--routes-subset picks from --routes, which is missing.")
    return read_routes(path, subset) if path else None


def read_preset(name: str, backbone: str | None = None) -> "Preset":
    from pilot_core.settings import read_settings
    from training.config import Preset

    preset = read_settings(_shipped_or_file("preset", name, PRESETS), Preset)
    if not backbone:
        return preset
    if not (preset.policy.scene and preset.policy.scene.image.frozen_backbone):
        raise InputError(f"--backbone replaces a frozen one, and the preset {name} has none.")
    changed = preset.model_dump()
    source = str(Path(backbone).resolve()) if Path(backbone).is_dir() else backbone
    changed["policy"]["scene"]["image"]["frozen_backbone"] = source
    return Preset.model_validate(changed)


def read_rig(name: str) -> "Rig":
    from pilot_core.settings import read_settings
    from policy.rig import Rig

    return read_settings(_shipped_or_file("rig", name, RIGS), Rig)


def _shipped_or_file(kind: str, name: str, folder: Path) -> Path:
    shipped = {path.stem: path for path in folder.glob("*.yaml")}
    if name not in shipped and not Path(name).is_file():
        raise InputError(f"Unknown {kind} {name!r}. Give {', '.join(shipped)} or a YAML file.")
    return shipped.get(name, Path(name))
