"""Finds the routes to train on, and holds some of them out."""

import zlib
from collections import Counter
from collections.abc import Container
from pathlib import Path

from data_collection.dataset.records import Manifest
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.simlingo import ROUTES_GLOB, SimlingoDataset
from data_collection.dataset.store import MANIFEST_FILE, DatasetFolder
from pilot_core.errors import InputError, first_fault
from policy.config import PolicyConfig
from policy.model import Model
from policy.network.model import DrivingNetwork
from policy.rig import Rig
from training.data.screening import damaged_routes

Routes = list[tuple[DatasetFolder, RouteFolder]]
FEWEST_TO_SPLIT = 3  # of two routes, holding one out would cost half of the data


def open_dataset(folder: Path, simlingo_rig: Rig) -> DatasetFolder:
    if not (folder / MANIFEST_FILE).exists() and any(folder.glob(ROUTES_GLOB)):
        return SimlingoDataset(folder, Manifest(rig=simlingo_rig))
    return DatasetFolder.open(folder)


def fitted_to(
    datasets: list[DatasetFolder], config: PolicyConfig, kind: type[Model]
) -> PolicyConfig:
    """The same network on the datasets' rig, which is the one that its weights will drive with."""
    first, *others = datasets
    if unlike := [other for other in others if other.rig != first.rig]:
        raise InputError(f"{first.root} and {unlike[0].root} were collected with different rigs.")
    is_blind = not config.scene and issubclass(kind, DrivingNetwork) and kind.has_usual_inputs()
    unused = {"cameras": (), "lidar": None, "radars": ()} if is_blind else {}
    rig = first.rig.model_copy(update={"records_shifted_camera": False, **unused})
    try:
        return PolicyConfig.model_validate(dict(config) | {"rig": rig})
    except ValueError as error:
        raise InputError(f"The rig of {first.root} does not fit: {first_fault(error)}.") from error


def usable_routes(datasets: list[DatasetFolder], cache: Path | None = None) -> Routes:
    """A route that is in several datasets, as in a shard and its merge, is taken once."""
    routes: dict[str, tuple[DatasetFolder, RouteFolder]] = {}
    for dataset in datasets:
        damaged = {} if isinstance(dataset, SimlingoDataset) else damaged_routes(dataset, cache)
        for route, fault in damaged.items():
            print(f"Leaving out {route.path}: {fault}", flush=True)
        for route in sound_routes(dataset, damaged):
            routes.setdefault(repr(route).replace(str(dataset.root), ""), (dataset, route))
    return list(routes.values())


def sound_routes(dataset: DatasetFolder, damaged: Container[RouteFolder] = ()) -> list[RouteFolder]:
    """Says how many frames are left out, and why."""
    try:
        usable = dataset.usable_routes(damaged)
        sound = (route for route in dataset.all_routes() if route not in damaged)
        doubts = Counter(doubt for route in sound for doubt in dataset.doubts(route))
    except (OSError, EOFError, ValueError, KeyError, zlib.error) as error:
        raise InputError(f"A route in {dataset.root} is damaged: {first_fault(error)}") from error
    kept = doubts.pop("", 0)
    if doubts:
        reasons = ", ".join(f"{count} for {reason}" for reason, count in doubts.most_common())
        counts = f"{doubts.total()} of the {kept + doubts.total()} frames"
        print(f"Leaving out {counts} in {dataset.root}: {reasons}.", flush=True)
    if not usable:
        raise InputError(
            f"{dataset.root} has no usable route: each is damaged or was driven with a fault."
        )
    return usable


def split(routes: Routes, validation_share: float) -> tuple[Routes, Routes]:
    """By a hash of each route's name, so more data moves no route from one side to the other.

    A dataset so small that this holds out none, or all, holds out its lowest hash alone.
    """
    places = {name: zlib.crc32(name.encode()) / 2**32 for name in {r.route_name for _, r in routes}}
    held_out = {name for name, place in places.items() if place < validation_share}
    if len(held_out) in (0, len(places)):
        can_spare = validation_share and len(places) >= FEWEST_TO_SPLIT
        held_out = {min(places, key=places.__getitem__)} if can_spare else set()
    training = [pair for pair in routes if pair[1].route_name not in held_out]
    return training, [pair for pair in routes if pair[1].route_name in held_out]
