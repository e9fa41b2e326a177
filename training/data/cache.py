"""Keeps each prepared route in a safetensors file, which is read a frame at a time.

The frames' voxels and compressed planes differ in length, so each kind is one long array, and a
second array says where each frame's part of it starts.
"""

import zlib
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import DatasetFolder
from pilot_core.errors import InputError, first_fault
from planner.plan import runs_backwards
from policy.config import OptionalLabel, PolicyConfig
from training.data.precomputing import key_of, make_missing
from training.data.preparation import RECORD, prepare

FASTEST_COMPRESSION = 1  # planes are mostly zeros, so more effort gains little

ByFrame = Literal["situations", "goal_speeds_mps", "reverses"]


class CachedFrame(NamedTuple):
    record: np.ndarray  # a RECORD
    voxels: np.ndarray
    packed_planes: bytes

    @property
    def planes(self) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self.packed_planes), np.uint8)


class CachedRoute(NamedTuple):
    route: RouteFolder
    optional_labels: frozenset[OptionalLabel]
    frames: np.ndarray  # the numbers of those that are fit to learn from
    path: Path

    def of_each_frame(self, name: ByFrame) -> np.ndarray:
        with safe_open(self.path, "numpy") as stored:
            return np.asarray(stored.get_tensor(name)[self.frames])

    def frame(self, index: int) -> CachedFrame:
        with safe_open(self.path, "numpy") as stored:

            def part(name: str) -> bytes:
                start, end = stored.get_slice(f"{name}_starts")[index : index + 2].tolist()
                return bytes(stored.get_slice(name)[start:end]) if end > start else b""

            record = np.frombuffer(part("records"), RECORD).reshape(())
            voxels = np.frombuffer(part("voxels"), np.int64).reshape(-1, 2)
            return CachedFrame(record, voxels, part("planes"))


class PreparedRoute(NamedTuple):
    """A `CachedRoute` with no file."""

    route: RouteFolder
    optional_labels: frozenset[OptionalLabel]
    frames: np.ndarray
    prepared: list[CachedFrame]

    def of_each_frame(self, name: ByFrame) -> np.ndarray:
        return np.asarray(_by_frame(self.prepared)[name][self.frames])

    def frame(self, index: int) -> CachedFrame:
        return self.prepared[index]


Route = TypeVar("Route", CachedRoute, PreparedRoute)


def forwards_only(route: Route) -> Route:
    """No network's plan can go backwards, so it would learn nonsense from one that does."""
    return route._replace(frames=route.frames[~route.of_each_frame("reverses")])


def prepared_frames(
    route: RouteFolder, lanes: np.ndarray, config: PolicyConfig
) -> list[CachedFrame]:
    return [
        CachedFrame(record, voxels, zlib.compress(planes.tobytes(), FASTEST_COMPRESSION))
        for record, planes, voxels in prepare(route, lanes, config)
    ]


def cached_routes(
    routes: list[tuple[DatasetFolder, RouteFolder]], config: PolicyConfig, folder: Path | None
) -> list[CachedRoute]:
    """Builds what is missing, in `folder` or else in each dataset's own `cache` folder."""
    cached = [
        CachedRoute(
            route,
            dataset.optional_labels(route),
            dataset.usable_frames(route),
            (folder or dataset.root / "cache") / f"{cache_key(dataset, route, config)}.safetensors",
        )
        for dataset, route in routes
    ]
    paths = [entry.path for entry in cached]
    make_missing("Preparing routes", partial(_prepared, config), routes, paths, _is_whole)
    return list(map(forwards_only, cached))


def _is_whole(path: Path) -> bool:
    """Opening it checks its length against its header."""
    try:
        with safe_open(path, "numpy"):
            return True
    except SafetensorError:
        return False


def cache_key(dataset: DatasetFolder, route: RouteFolder, config: PolicyConfig) -> str:
    scene = config.scene
    settings = scene and (
        (scene.extent, scene.lidar.voxel_m, scene.lidar.band_edges_m, scene.bev.field_cell_m),
        (route.rig, config.image_grid),
    )
    read = (f for name in ("measurements", "boxes", "lidar") for f in route.path.glob(f"{name}/*"))
    return key_of(dataset, route, __name__, settings, read)


def _prepared(config: PolicyConfig, dataset: DatasetFolder, route: RouteFolder) -> bytes:
    try:
        prepared = prepared_frames(route, dataset.lanes(route), config)
    except Exception as error:  # each of JSON, gzip and LAZ fails in its own way
        raise InputError(f"Cannot prepare {route.path}: {first_fault(error)}") from error
    arrays = _by_frame(prepared)
    parts = {
        "records": [frame.record.tobytes() for frame in prepared],
        "voxels": [frame.voxels.tobytes() for frame in prepared],
        "planes": [frame.packed_planes for frame in prepared],
    }
    for name, frames in parts.items():
        arrays[name] = np.frombuffer(b"".join(frames), np.uint8)
        arrays[f"{name}_starts"] = np.cumsum([0, *map(len, frames)])
    return save(arrays)


def _by_frame(frames: list[CachedFrame]) -> dict[str, np.ndarray]:
    return {
        "situations": np.array([frame.record["situation"] for frame in frames], np.uint8),
        "goal_speeds_mps": np.array(
            [frame.record["speeds_mps"][-1] for frame in frames], np.float32
        ),
        "reverses": np.array([runs_backwards(frame.record["path_m"]) for frame in frames], bool),
    }
