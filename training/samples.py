"""Training samples: a frame, the frame before it, and its labels."""

import math
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from data_collection.dataset.records import FRAME_STEP_S
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import Dataset
from planner.errors import InputError
from planner.frames import Pose
from planner.plan import Signal
from policy import inputs
from policy.config import FIELD_CELL_M, LIDAR_CELL_M, PolicyConfig, is_multiple
from policy.network.decoder import FIELDS
from training.cache import cached_routes

LOCALISATION_NOISE_M = 0.3
HISTORY_DROPOUT = 0.05
# Shown its own acceleration, a policy learns to keep doing whatever it was doing.
DERIVATIVE_DROPOUT = 0.5


class Sample(NamedTuple):
    pictures: Tensor
    lidar: Tensor
    previous_pictures: Tensor
    previous_lidar: Tensor
    history: Tensor
    motion: Tensor
    targets_m: Tensor
    # Labels.
    path_m: Tensor
    speeds_mps: Tensor
    fields: Tensor
    signal: Tensor
    stop_line_m: Tensor
    lamp_cells: Tensor


class Samples(torch.utils.data.Dataset[Sample]):
    def __init__(
        self, routes: list[tuple[RouteFolder, Path]], config: PolicyConfig, augment: bool
    ) -> None:
        self._routes, self._config, self._augment = routes, config, augment
        self._history_frames = round(config.history_s / FRAME_STEP_S)
        per_route = [sampling_weights(np.load(cache, mmap_mode="r")) for _, cache in routes]
        self.weights = np.concatenate([np.zeros(0), *per_route])
        self._starts = np.cumsum([0, *map(len, per_route)])

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, index: int) -> Sample:
        number = int(np.searchsorted(self._starts, index, side="right")) - 1
        (route, cache), now = self._routes[number], index - int(self._starts[number])
        before = max(now - self._history_frames, 0)
        current, previous = np.load(cache, mmap_mode="r")[[now, before]]
        has_history = now >= self._history_frames
        motion, targets_m = current["motion"].copy(), current["targets_m"].copy()
        if self._augment:
            has_history &= float(torch.rand(())) > HISTORY_DROPOUT
            motion[inputs.MOTION_DERIVATIVES] *= float(torch.rand(())) > DERIVATIVE_DROPOUT
            targets_m += LOCALISATION_NOISE_M * torch.randn(2).numpy()
        extent = self._config.extent
        lidar_shape = (*extent.shape(LIDAR_CELL_M), inputs.LIDAR_BANDS)
        then = Pose(*previous["pose"]) if has_history else None
        arrays = {
            "pictures": _pictures(route, now),
            "lidar": _unpack(current["lidar_bits"], lidar_shape),
            "previous_pictures": _pictures(route, before),
            "previous_lidar": _unpack(previous["lidar_bits"], lidar_shape),
            "history": inputs.history_features(then, Pose(*current["pose"])),
            "motion": motion,
            "targets_m": targets_m,
            "fields": _unpack(current["field_bits"], (FIELDS, *extent.shape(FIELD_CELL_M))),
        }
        arrays |= {name: np.array(current[name]) for name in Sample._fields if name not in arrays}
        return Sample(**{name: torch.from_numpy(array) for name, array in arrays.items()})


def _pictures(route: RouteFolder, index: int) -> np.ndarray:
    try:
        return inputs.pictures(route.jpegs(index))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read the pictures of frame {index} in {route.path}: {error}"
        ) from error


def _unpack(bits: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.unpackbits(bits, count=math.prod(shape)).reshape(shape)


def sampling_weights(frames: np.ndarray) -> np.ndarray:
    """Most of a drive is waiting or cruising. Favour the moments when something is decided."""
    speed_mps = frames["motion"][:, 0] * inputs.MOTION_SCALES[0]
    soon_mps = frames["speeds_mps"][:, 7]
    standing, will_stand = speed_mps < 0.1, soon_mps < 0.1
    weights = np.ones(len(frames))
    weights += 1.5 * (standing & ~will_stand)
    weights += 1.0 * (soon_mps < speed_mps - 1.0)
    weights += 2.0 * (frames["walker_ahead"] & ~standing)
    weights += 1.0 * (frames["signal"] == Signal.YELLOW)
    weights += 0.7 * (np.abs(frames["path_m"][:, 7, 1]) > 0.7)
    return np.where(standing & will_stand, 0.3 + frames["walker_ahead"], weights)


def load_samples(
    folders: list[Path], config: PolicyConfig, validation_share: float
) -> tuple[Samples, Samples]:
    """Training and validation samples. Whole routes are held out, chosen by their names."""
    if not is_multiple(config.history_s, FRAME_STEP_S):
        raise InputError(f"history_s must be a multiple of a dataset's {FRAME_STEP_S} s.")
    routes = []
    for dataset in map(Dataset.open, dict.fromkeys(folder.resolve() for folder in folders)):
        if dataset.rig != config.rig:
            raise InputError(f"{dataset.root} was collected with another rig than this preset's.")
        usable = [(dataset, route) for route in dataset.usable_routes() if route.frame_count()]
        if not usable:
            raise InputError(
                f"{dataset.root} has no usable route: the expert drove none without a fault."
            )
        routes += usable
    names = sorted({route.route_name for _, route in routes}, key=lambda n: zlib.crc32(n.encode()))
    held_out = set(names[: int(validation_share * len(names))])
    pairs = list(
        zip((route for _, route in routes), cached_routes(routes, config.extent), strict=True)
    )
    return (
        Samples([p for p in pairs if p[0].route_name not in held_out], config, augment=True),
        Samples([p for p in pairs if p[0].route_name in held_out], config, augment=False),
    )
