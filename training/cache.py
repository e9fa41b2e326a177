"""Keeps each prepared route in one file, which is read a frame at a time and never held whole.

A file is the offsets of each frame's three parts, then each frame's situation, then the parts.
"""

import hashlib
import multiprocessing
import os
import threading
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from rich.progress import track

from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import Dataset
from planner.errors import InputError, first_fault
from policy.config import Knowledge, PolicyConfig
from policy.inputs import VOXEL_FEATURES
from training.preparation import RECORD, prepare

RECORD_PART, VOXEL_PART, PLANE_PART, PARTS = 0, 1, 2, 3
SHAPING_CODE = (
    "training.cache training.preparation training.labels.futures training.labels.manoeuvre "
    "training.labels.rasters policy.inputs policy.rig planner.bev planner.frames planner.plan "
    "planner.rerank data_collection.dataset.records data_collection.dataset.route_folder "
    "data_collection.dataset.simlingo"
)


class CachedRoute(NamedTuple):
    route: RouteFolder
    knows: frozenset[Knowledge]
    frames: int
    path: Path

    def situations(self) -> np.ndarray:
        return np.fromfile(self.path, np.uint8, self.frames, offset=8 * (PARTS * self.frames + 1))

    def record(self, index: int) -> np.ndarray:
        return np.frombuffer(self._part(index, RECORD_PART), RECORD).reshape(())

    def voxels(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        data = self._part(index, VOXEL_PART)
        count = len(data) // (VOXEL_FEATURES + 4)
        features = np.frombuffer(data, np.int8, VOXEL_FEATURES * count)
        return np.frombuffer(data, np.int32, count, features.nbytes), features

    def planes(self, index: int) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self._part(index, PLANE_PART)), np.uint8)

    def _part(self, index: int, part: int) -> bytes:
        with self.path.open("rb", buffering=0) as file:
            bounds = os.pread(file.fileno(), 16, 8 * (PARTS * index + part))
            start, end = np.frombuffer(bounds, np.int64).tolist()
            return os.pread(file.fileno(), end - start, start)


def cached_routes(
    routes: list[tuple[Dataset, RouteFolder]], config: PolicyConfig, folder: Path | None
) -> list[CachedRoute]:
    """Builds what is missing, in `folder` or else in each dataset's own `cache` folder."""
    cached = [
        CachedRoute(
            route,
            dataset.knows(route),
            route.frame_count(),
            (folder or dataset.root / "cache") / f"{cache_key(dataset, route, config)}.bin",
        )
        for dataset, route in routes
    ]
    missing = [
        (*pair, config, entry.path)
        for pair, entry in zip(routes, cached, strict=True)
        if not entry.path.exists()
    ]
    if missing:
        workers = min(len(os.sched_getaffinity(0)), len(missing))
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _join_pool) as pool:
            built = pool.map(_build, *zip(*missing, strict=True))
            for _ in track(built, "Preparing routes", total=len(missing)):
                pass
    return cached


def cache_key(dataset: Dataset, route: RouteFolder, config: PolicyConfig) -> str:
    """Of all that shapes a cache file: the code, the settings, and each file that is read."""
    scene = config.scene
    settings = scene and (
        (scene.extent, scene.lidar.voxel_m, scene.lidar.band_edges_m, scene.bev.field_cell_m),
        (route.rig, config.image_grid),
    )
    read = [dataset.lanes_file(route.path.parent.name)]
    read += (f for name in ("measurements", "boxes", "lidar") for f in route.path.glob(f"{name}/*"))
    stamps = [(f.name, s.st_size, s.st_mtime_ns) for f in read if f.exists() and (s := f.stat())]
    identity = repr(route).replace(str(dataset.root), "")  # a dataset may be moved
    return hashlib.sha256(repr((_code(), settings, identity, sorted(stamps))).encode()).hexdigest()[
        :24
    ]


@cache
def _code() -> str:
    specs = map(find_spec, SHAPING_CODE.split())
    sources = (Path(spec.origin).read_bytes() for spec in specs if spec and spec.origin)
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _join_pool() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    cv2.setNumThreads(1)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _build(dataset: Dataset, route: RouteFolder, config: PolicyConfig, path: Path) -> None:
    parts, situations = [], bytearray()
    try:
        for record, planes, indices, features in prepare(route, dataset.lanes(route), config):
            voxels = features.tobytes() + indices.tobytes()
            parts += [record.tobytes(), voxels, zlib.compress(planes.tobytes(), 1)]
            situations.append(int(record["situation"]))
    except Exception as error:  # each of JSON, gzip and LAZ fails in its own way
        raise InputError(f"Cannot prepare {route.path}: {first_fault(error)}") from error
    offsets = np.cumsum([8 * (len(parts) + 1) + len(situations), *map(len, parts)], dtype=np.int64)
    partial = path.with_suffix(f".{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(b"".join([offsets.tobytes(), situations, *parts]))
        partial.replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Give --cache another folder."
        ) from error
