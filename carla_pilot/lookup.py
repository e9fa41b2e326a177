"""Finds what an option names: a preset, a rig, folders of maps, or the routes to score over."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from leaderboard_configs import PRESETS, RIGS
from pilot_core.errors import InputError

if TYPE_CHECKING:  # these are too slow to import for `--help`
    from pilot_core.route_files import Route
    from policy.rig import Rig
    from training.config import Preset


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
    from pilot_core.overrides import overridden
    from pilot_core.settings import read_settings
    from training.config import Preset

    preset = read_settings(_shipped_or_file("preset", name, PRESETS), Preset)
    if not backbone:
        return preset
    if not (preset.policy.scene and preset.policy.scene.image.frozen_backbone):
        raise InputError(f"--backbone replaces a frozen one, and the preset {name} has none.")
    source = str(Path(backbone).resolve()) if Path(backbone).is_dir() else backbone
    return overridden(preset, {"policy.scene.image.frozen_backbone": source})


def read_rig(name: str) -> "Rig":
    from pilot_core.settings import read_settings
    from policy.rig import Rig

    return read_settings(_shipped_or_file("rig", name, RIGS), Rig)


def _shipped_or_file(kind: str, name: str, folder: Path) -> Path:
    shipped = {path.stem: path for path in folder.glob("*.yaml")}
    if name not in shipped and not Path(name).is_file():
        raise InputError(f"Unknown {kind} {name!r}. Give {', '.join(shipped)} or a YAML file.")
    return shipped.get(name, Path(name))
