"""A dataset's folders: where routes and towns go, and which frames are fit to train on."""

import re
import shutil
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from data_collection.dataset.doubts import DriverKind, doubts_about
from data_collection.dataset.records import LANE_PIECE, Manifest
from data_collection.dataset.route_folder import POSED_FOLDER, RouteFolder
from pilot_core.errors import InputError
from pilot_core.files import write_json
from pilot_core.settings import read_settings
from policy.config import OptionalLabel
from policy.rig import Rig

# SimLingo labels from the poses driven, so only the expert's own drives lie where it looks.
FOLDERS: dict[DriverKind, str] = {
    "expert": "data/simlingo/carla_pilot/routes_training",
    "disturbed": "data/disturbed",
    "learned": "data/learned",
    "posed": f"data/{POSED_FOLDER}",
}
MANIFEST_FILE = "dataset.json"
LANES_FILE = "lanes.npy"


def safe_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)[:60]


def optional_labels_of(rig: Rig) -> frozenset[OptionalLabel]:
    """Those that our own recorder gives."""
    seen: list[OptionalLabel] = ["visibility"] if rig.lidar else []
    return frozenset(["lanes", "boxes", "signals", *seen])


@dataclass(frozen=True)
class DatasetFolder:
    root: Path
    manifest: Manifest

    @property
    def rig(self) -> Rig:
        return self.manifest.rig

    @classmethod
    def create(cls, root: Path, manifest: Manifest) -> "DatasetFolder":
        root.mkdir(parents=True, exist_ok=True)
        write_json(root / MANIFEST_FILE, manifest.model_dump(mode="json"))
        (root / "towns").mkdir(exist_ok=True)
        return cls(root, manifest)

    @classmethod
    def open(cls, root: Path) -> "DatasetFolder":
        if not (root / MANIFEST_FILE).is_file():
            raise InputError(f"{root} is not a dataset: it has no {MANIFEST_FILE}.")
        return cls(root, read_settings(root / MANIFEST_FILE, Manifest))

    def lanes_file(self, town: str) -> Path:
        return self.root / "towns" / f"{safe_name(town)}.npy"

    def route_path(self, driver: DriverKind, town: str, name: str) -> Path:
        town = safe_name(town)
        prefix = town if town.startswith("Town") else f"Town_{town}"  # as SimLingo requires
        return self.root / FOLDERS[driver] / town / f"{prefix}_{safe_name(name)}"

    def adopt(
        self,
        recording: RouteFolder,
        driver: DriverKind,
        town: str,
        name: str,
        record: dict[str, Any],
    ) -> None:
        """Give a finished recording its result, and move it in with one rename."""
        if (recording.path / LANES_FILE).exists():
            (recording.path / LANES_FILE).replace(self.lanes_file(town))
        recording.write_result(record)
        target = self.route_path(driver, town, name)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():  # from a run that was killed before it counted this route as done
            target.rename(recording.path.with_name("replaced"))
        recording.path.rename(target)
        shutil.rmtree(recording.path.with_name("replaced"), ignore_errors=True)

    def routes(self, driver: DriverKind) -> list[RouteFolder]:
        paths = sorted((self.root / FOLDERS[driver]).glob("*/Town*/"))
        return [RouteFolder(path, self.rig) for path in paths]

    def all_routes(self) -> list[RouteFolder]:
        return [route for driver in FOLDERS for route in self.routes(driver)]

    def usable_routes(self, damaged: Container[RouteFolder] = ()) -> list[RouteFolder]:
        """Those that have a frame to learn from."""
        sound = (route for route in self.all_routes() if route not in damaged)
        return [route for route in sound if len(self.usable_frames(route))]

    def usable_frames(self, route: RouteFolder) -> np.ndarray:
        return np.flatnonzero(self.doubts(route) == "")

    def doubts(self, route: RouteFolder) -> np.ndarray:
        """For each frame, why it is left out, or an empty text."""
        if route not in self._doubts:
            self._doubts[route] = self._find_doubts(route)
        return self._doubts[route]

    def _find_doubts(self, route: RouteFolder) -> np.ndarray:
        driver = next(d for d in FOLDERS if route.path.is_relative_to(self.root / FOLDERS[d]))
        return doubts_about(route, driver)

    @cached_property
    def _doubts(self) -> dict[RouteFolder, np.ndarray]:
        return {}

    def optional_labels(self, route: RouteFolder) -> frozenset[OptionalLabel]:
        """The kinds of label that a route has, beside its plan."""
        return optional_labels_of(self.rig)

    def lanes(self, route: RouteFolder) -> np.ndarray:
        """A `LANE_PIECE` for each stretch of the driving lanes of a route's town."""
        stored = np.load(self.lanes_file(route.path.parent.name))
        if stored.dtype.names != ("corners_m", "sides"):
            return np.asarray(stored)
        lanes = np.zeros(len(stored), LANE_PIECE)  # the first release stored no heights
        lanes["corners_m"], lanes["sides"], lanes["z_m"] = (
            stored["corners_m"],
            stored["sides"],
            np.nan,
        )
        return lanes
