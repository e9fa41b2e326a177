"""The towns that we ship, the generator of more, and the search for anyone else's."""

from collections.abc import Iterable
from pathlib import Path

from simulator.errors import SimulatorError

DEFAULT_TOWN, COUNTY_TOWN = "TownPilot", "TownCounty"


def find_towns(folders: Iterable[Path] = ()) -> dict[str, Path]:
    """OpenDRIVE files by town name. An earlier folder wins, and ours comes last."""
    towns: dict[str, Path] = {}
    for folder in (*folders, Path(__file__).parent):
        if not folder.is_dir():
            raise SimulatorError(f"The maps folder {folder} does not exist.")
        for path in sorted(folder.rglob("*.xodr")):
            towns.setdefault(path.stem, path)
    return towns


def town_file(towns: dict[str, Path], name: str) -> Path:
    if name not in towns:
        raise SimulatorError(
            f"Unknown town {name!r}. The embedded server has {', '.join(sorted(towns))}. "
            f"Give --maps a folder that holds {name}.xodr."
        )
    return towns[name]
