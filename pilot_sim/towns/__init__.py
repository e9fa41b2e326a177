"""The towns that we ship, the generator of more, and the search for anyone else's."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pilot_sim.errors import SimulatorError
from pilot_sim.towns.carla_towns import CARLA_TOWNS, carla_town_file

DEFAULT_TOWN = "TownPilot"
COUNTY_TOWN = "TownCounty"


class Towns:
    """The towns that can be had, by name. An earlier folder wins, then ours, then the cache."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self._files: dict[str, Path] = {}
        for folder in (*folders, Path(__file__).parent):
            if not folder.is_dir():
                raise SimulatorError(f"The maps folder {folder} does not exist.")
            for path in sorted(folder.rglob("[!.]*.xodr")):
                self._files.setdefault(path.stem, path)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({*self._files, *CARLA_TOWNS}))

    def file(self, name: str) -> Path:
        """Its OpenDRIVE file. The first call for one of CARLA's may download them."""
        if name in self._files:
            return self._files[name]
        if name in CARLA_TOWNS:
            return carla_town_file(name)
        raise SimulatorError(
            f"Unknown town {name!r}. The embedded server has {', '.join(self)}. "
            f"Give --maps a folder that holds {name}.xodr."
        )
