"""Keeps each prepared route in one file, which is read a frame at a time and never held whole.

A file is the offsets of each frame's three parts, then each frame's situation, then the parts.
"""

import os
import zlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.simlingo import SimlingoDataset
from data_collection.dataset.store import DatasetFolder
from pilot_core.errors import InputError, first_fault
from planner.reranking.risk import OCCUPANCY_TIMES_S
from policy.config import OptionalLabel, PolicyConfig
from training.data.precomputing import key_of, make_missing
from training.data.preparation import RECORD, prepare

RECORD_PART = 0
VOXEL_PART = 1
PLANE_PART = 2
PARTS = 3
SHAPING_CODE = (
    "training.data.cache training.data.preparation training.labels.futures "
    "training.labels.manoeuvre "
    "training.labels.rasters policy.inputs policy.rig planner.bev pilot_core.frames planner.plan "
    "data_collection.dataset.records data_collection.dataset.route_folder"
)
SIMLINGO_CODE = " data_collection.dataset.simlingo planner.localisation"


class CachedRoute(NamedTuple):
    route: RouteFolder
    optional_labels: frozenset[OptionalLabel]
    frames: int
    path: Path

    def situations(self) -> np.ndarray:
        return np.fromfile(self.path, np.uint8, self.frames, offset=8 * (PARTS * self.frames + 1))

    def record(self, index: int) -> np.ndarray:
        return np.frombuffer(self._part(index, RECORD_PART), RECORD).reshape(())

    def voxels(self, index: int) -> np.ndarray:
        return np.frombuffer(self._part(index, VOXEL_PART), np.int64).reshape(-1, 2)

    def planes(self, index: int) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self._part(index, PLANE_PART)), np.uint8)

    def _part(self, index: int, part: int) -> bytes:
        with self.path.open("rb", buffering=0) as file:
            bounds = os.pread(file.fileno(), 16, 8 * (PARTS * index + part))
            start, end = np.frombuffer(bounds, np.int64).tolist()
            return os.pread(file.fileno(), end - start, start)


def cached_routes(
    routes: list[tuple[DatasetFolder, RouteFolder]], config: PolicyConfig, folder: Path | None
) -> list[CachedRoute]:
    """Builds what is missing, in `folder` or else in each dataset's own `cache` folder."""
    cached = [
        CachedRoute(
            route,
            dataset.optional_labels(route),
            route.frame_count(),
            (folder or dataset.root / "cache") / f"{cache_key(dataset, route, config)}.bin",
        )
        for dataset, route in routes
    ]
    paths = [entry.path for entry in cached]
    make_missing("Preparing routes", partial(_prepared, config), routes, paths)
    return cached


def cache_key(dataset: DatasetFolder, route: RouteFolder, config: PolicyConfig) -> str:
    scene = config.scene
    settings = scene and (
        (scene.extent, scene.lidar.voxel_m, scene.lidar.band_edges_m, scene.bev.field_cell_m),
        (route.rig, config.image_grid, OCCUPANCY_TIMES_S),
    )
    read = (f for name in ("measurements", "boxes", "lidar") for f in route.path.glob(f"{name}/*"))
    modules = SHAPING_CODE + (SIMLINGO_CODE if isinstance(dataset, SimlingoDataset) else "")
    return key_of(dataset, route, modules, settings, read)


def _prepared(config: PolicyConfig, dataset: DatasetFolder, route: RouteFolder) -> bytes:
    parts, situations = [], bytearray()
    try:
        for record, planes, voxels in prepare(route, dataset.lanes(route), config):
            parts += [record.tobytes(), voxels.tobytes(), zlib.compress(planes.tobytes(), 1)]
            situations.append(int(record["situation"]))
    except Exception as error:  # each of JSON, gzip and LAZ fails in its own way
        raise InputError(f"Cannot prepare {route.path}: {first_fault(error)}") from error
    offsets = np.cumsum([8 * (len(parts) + 1) + len(situations), *map(len, parts)], dtype=np.int64)
    return b"".join([offsets.tobytes(), situations, *parts])
