"""Finds the routes that `check` would reject as damaged, reading each of them only once."""

from pathlib import Path

from data_collection.dataset.checks import first_fault_in
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import DatasetFolder
from training.data.precomputing import key_of, make_missing


def damaged_routes(dataset: DatasetFolder, folder: Path | None) -> dict[RouteFolder, str]:
    """Each one's first fault. Verdicts are kept in `folder`, or else in the dataset's cache."""
    routes, manifest = dataset.all_routes(), dataset.manifest
    keys = (key_of(dataset, r, __name__, manifest, r.path.rglob("*")) for r in routes)
    paths = [(folder or dataset.root / "cache") / f"{key}.fault" for key in keys]
    make_missing(
        "Checking routes", _fault, [(dataset, route) for route in routes], paths, _is_whole
    )
    faults = (path.read_text(encoding="utf-8").strip() for path in paths)
    return {route: fault for route, fault in zip(routes, faults, strict=True) if fault}


def _fault(dataset: DatasetFolder, route: RouteFolder) -> bytes:
    return f"{first_fault_in(dataset, route) or ''}\n".encode()


def _is_whole(path: Path) -> bool:
    return path.read_bytes().endswith(b"\n")
