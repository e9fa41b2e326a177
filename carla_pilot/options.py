"""Options that several commands share."""

import os
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from leaderboard_configs import PRESETS, RIGS
from planner.errors import InputError

if TYPE_CHECKING:
    from policy.rig import Rig
    from training.config import Preset


class Evaluator(str, Enum):
    builtin = "builtin"
    leaderboard = "leaderboard"


Routes = Annotated[Path, Option(help="A leaderboard 2.x routes file.", show_default="smoke routes")]
Subset = Annotated[str, Option(metavar="IDS", help="Route ids and ranges, such as 0-4,7.")]
Repetitions = Annotated[int, Option(min=1, help="Drives of each route, each with the next seed.")]
Weights = Annotated[
    Path | None, Option(help="For --agent learned.", show_default="shipped weights")
]
EvaluatorChoice = Annotated[Evaluator, Option(help="leaderboard runs the one in LEADERBOARD_ROOT.")]
Server = Annotated[str, Option(help="embedded, or the HOST:PORT of a running server.")]
Maps = Annotated[list[Path] | None, Option(metavar="DIR", help="More OpenDRIVE towns.")]
Seed = Annotated[int, Option(min=0, max=2**30, help="The seed of everything random.")]
Workers = Annotated[int, Option(min=1, help="Routes to drive at once.")]
Shard = Annotated[str, Option(metavar="I/N", help="Every Nth route, from route I; 0 is the first.")]
PresetName = Annotated[str, Option(help="small, or a YAML file laid out like it.")]


def map_folders(given: list[Path] | None) -> list[Path]:
    """The folders given, then CARLA's own if CARLA_ROOT has them."""
    folders = [folder.resolve() for folder in given or []]
    if root := os.environ.get("CARLA_ROOT"):
        folders += Path(root).resolve().glob("CarlaUE4/Content/Carla/Maps")
    return folders


def read_preset(name: str) -> "Preset":
    from planner.settings import read_settings
    from training.config import Preset

    return read_settings(_shipped_or_file("preset", name, PRESETS), Preset)


def read_rig(name: str) -> "Rig":
    from planner.settings import read_settings
    from policy.rig import Rig

    return read_settings(_shipped_or_file("rig", name, RIGS), Rig)


def _shipped_or_file(kind: str, name: str, folder: Path) -> Path:
    shipped = {path.stem: path for path in folder.glob("*.yaml")}
    if name not in shipped and not Path(name).is_file():
        raise InputError(f"Unknown {kind} {name!r}. Give {', '.join(shipped)} or a YAML file.")
    return shipped.get(name, Path(name))
