"""Prepares each route's LiDAR grids and labels once, as one record a frame, for memory mapping."""

import hashlib
import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from rich.progress import track

from data_collection.dataset.route_folder import RESULT_FILE, RouteFolder
from data_collection.dataset.store import Dataset
from planner.bev import BevExtent
from planner.errors import InputError, first_fault
from planner.plan import Signal
from policy import inputs
from training import labels

CACHE_VERSION = 1  # raise it with any change to what `prepare_frame` returns


def prepare_frame(
    route: RouteFolder, index: int, lanes_m: np.ndarray, extent: BevExtent
) -> dict[str, np.ndarray]:
    observation, stored, boxes = (
        route.observation(index),
        route.measurement(index),
        route.boxes(index),
    )
    plan = stored.plan
    line = labels.visible_stop_line(stored)
    walkers = (b for b in boxes if b.kind in ("walker", "bicycle"))
    floats = {
        "motion": inputs.motion_features(observation.motion),
        "targets_m": observation.target_points_m,
        "path_m": plan.path_m,
        "speeds_mps": plan.speeds_mps,
        "stop_line_m": line.distance_m if line else 0.0,
    }
    return {
        **{name: np.asarray(value, np.float32) for name, value in floats.items()},
        "pose": np.array(observation.pose),
        "lidar_bits": np.packbits(inputs.lidar_grid(observation.lidar_m, extent)),
        "field_bits": np.packbits(labels.label_fields(stored, boxes, lanes_m, extent)),
        "signal": np.array(line.signal if line else Signal.NONE, np.int64),
        "lamp_cells": labels.lamp_cells(line, route.rig),
        "walker_ahead": np.array(
            any(0 < b.position[0] < 25 and abs(b.position[1]) < 8 for b in walkers)
        ),
    }


def cached_routes(routes: list[tuple[Dataset, RouteFolder]], extent: BevExtent) -> list[Path]:
    """The cache file of each route, under its dataset's `cache` folder. Builds what is missing."""
    paths = [_cache_path(dataset, route, extent) for dataset, route in routes]
    missing = [
        (*route, extent, path)
        for route, path in zip(routes, paths, strict=True)
        if not path.exists()
    ]
    if missing:
        workers = min(len(os.sched_getaffinity(0)), len(missing))
        with ProcessPoolExecutor(
            workers, multiprocessing.get_context("spawn"), _end_with_parent
        ) as pool:
            built = pool.map(_build, *zip(*missing, strict=True))
            for _ in track(built, "Preparing routes", total=len(missing)):
                pass
    return paths


def _end_with_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _cache_path(dataset: Dataset, route: RouteFolder, extent: BevExtent) -> Path:
    recorded_ns = (route.path / RESULT_FILE).stat().st_mtime_ns
    key = repr(
        (CACHE_VERSION, extent, route.rig, route.path.relative_to(dataset.root), recorded_ns)
    )
    return dataset.root / "cache" / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npy"


def _build(dataset: Dataset, route: RouteFolder, extent: BevExtent, path: Path) -> None:
    try:
        lanes_m = dataset.lanes_m(route)
        frames = [prepare_frame(route, i, lanes_m, extent) for i in range(route.frame_count())]
        layout = [(name, value.dtype, value.shape) for name, value in frames[0].items()]
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.npy")
        np.save(partial, np.array([tuple(frame.values()) for frame in frames], layout))
        partial.replace(path)
    except Exception as error:  # each of JSON, gzip and LAZ fails in its own way
        raise InputError(f"Cannot prepare {route.path}: {first_fault(error)}") from error
