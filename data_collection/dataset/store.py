"""A dataset's folders: where routes and towns go, and which routes are fit to train on."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from data_collection.dataset.records import Manifest
from data_collection.dataset.route_folder import RouteFolder
from planner.errors import InputError
from planner.settings import read_settings
from policy.rig import Rig

Driver = Literal["expert", "disturbed", "learned"]
# SimLingo labels from the poses driven, so only the expert's own drives lie where it looks.
FOLDERS: dict[Driver, str] = {
    "expert": "data/simlingo/carla_pilot/routes_training",
    "disturbed": "data/disturbed",
    "learned": "data/learned",
}
LANES_FILE = "lanes.npy"


def safe_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)[:60]


def drove_cleanly(record: dict[str, Any]) -> bool:
    faults = (v for key, v in record["infractions"].items() if key != "min_speed_infractions")
    return record["scores"]["score_route"] >= 100 and not any(faults)


@dataclass(frozen=True)
class Dataset:
    root: Path
    rig: Rig

    @classmethod
    def create(cls, root: Path, rig: Rig) -> "Dataset":
        (root / "towns").mkdir(parents=True, exist_ok=True)
        (root / "dataset.json").write_text(Manifest(rig=rig).model_dump_json(indent=2))
        return cls(root, rig)

    @classmethod
    def open(cls, root: Path) -> "Dataset":
        if not (root / "dataset.json").is_file():
            raise InputError(f"{root} is not a dataset: it has no dataset.json.")
        return cls(root, read_settings(root / "dataset.json", Manifest).rig)

    def adopt(
        self, recording: Path, driver: Driver, town: str, name: str, record: dict[str, Any]
    ) -> None:
        """Give a finished recording its result, and move it in with one rename."""
        town = safe_name(town)
        if (recording / LANES_FILE).exists():
            (recording / LANES_FILE).replace(self.root / "towns" / f"{town}.npy")
        RouteFolder(recording, self.rig).write_result(record)
        prefix = town if town.startswith("Town") else f"Town_{town}"  # as SimLingo requires
        target = self.root / FOLDERS[driver] / town / f"{prefix}_{safe_name(name)}"
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():  # from a run that was killed before it counted this route as done
            shutil.rmtree(target)
        recording.rename(target)

    def routes(self, driver: Driver) -> list[RouteFolder]:
        paths = sorted((self.root / FOLDERS[driver]).glob("*/Town*/"))
        return [RouteFolder(path, self.rig) for path in paths]

    def all_routes(self) -> list[RouteFolder]:
        return [route for driver in FOLDERS for route in self.routes(driver)]

    def usable_routes(self) -> list[RouteFolder]:
        """A fault casts doubt on the labels only if the expert was driving undisturbed."""
        clean = [route for route in self.routes("expert") if drove_cleanly(route.result())]
        return clean + self.routes("disturbed") + self.routes("learned")

    def lanes_m(self, route: RouteFolder) -> np.ndarray:
        """(N, 4, 2) world quadrilaterals that cover the driving lanes of a route's town."""
        return np.asarray(np.load(self.root / "towns" / f"{route.path.parent.name}.npy"))
