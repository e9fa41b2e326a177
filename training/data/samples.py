"""Training samples. A key is a sample's index and the seed of its augmentation, if it has any."""

from typing import NamedTuple, TypeVar, get_args

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import default_collate

from data_collection.dataset.records import FRAME_STEP_S
from data_collection.dataset.route_folder import RouteFolder
from pilot_core.errors import InputError, first_fault
from pilot_core.frames import Pose
from policy import inputs
from policy.config import OptionalLabel, PolicyConfig
from policy.network.lidar import voxel_grids
from training.data import augmentation
from training.data.cache import CachedRoute
from training.labels.rasters import PLANES

Key = tuple[int, int | None]
OPTIONAL_LABELS: tuple[OptionalLabel, ...] = get_args(OptionalLabel)


class DrivingSample(NamedTuple):
    pictures: Tensor  # the current frame's, then the previous one's
    voxels: Tensor  # likewise: those that have a return, until `with_voxel_grids`
    history: Tensor
    motion: Tensor
    targets_m: Tensor
    # Labels.
    known: Tensor  # by OPTIONAL_LABELS: does this sample's dataset have such labels?
    path_m: Tensor
    speeds_mps: Tensor
    behaviours: Tensor
    signal: Tensor
    stop_line_m: Tensor
    centreline_m: Tensor
    on_centreline: Tensor
    lamp_tokens: Tensor
    futures: Tensor
    planes: Tensor

    def has_label(self, kind: OptionalLabel) -> Tensor:
        return self.known[:, OPTIONAL_LABELS.index(kind)]


class PerceptionSample(NamedTuple):
    picture: Tensor
    semantics: Tensor
    depth_m: Tensor


AnySample = TypeVar("AnySample", DrivingSample, PerceptionSample)


def batch_of(samples: list[AnySample]) -> AnySample:
    if isinstance(samples[0], DrivingSample):
        most = max(sample.voxels.shape[1] for sample in samples)
        samples = [sample._replace(voxels=_padded(sample.voxels, most)) for sample in samples]
    batch: AnySample = default_collate(samples)
    return batch


def with_voxel_grids(batch: DrivingSample, config: PolicyConfig) -> DrivingSample:
    """They are half of a batch's bytes, so call this once it is on the network's device."""
    return batch._replace(voxels=voxel_grids(batch.voxels, config.scene)) if config.scene else batch


def _padded(voxels: Tensor, count: int) -> Tensor:
    return functional.pad(voxels, (0, 0, 0, count - voxels.shape[-2]))


def _locate(starts: np.ndarray, index: int) -> tuple[int, int]:
    number = int(np.searchsorted(starts, index, side="right")) - 1
    return number, index - int(starts[number])


def _pictures(
    route: RouteFolder, index: int, config: PolicyConfig, camera: slice = slice(None)
) -> list[np.ndarray]:
    try:
        pictures = [inputs.picture(jpeg, config) for jpeg in route.jpegs(index)[camera]]
        if any(picture.shape[:2] != config.picture_px for picture in pictures):
            raise ValueError("they are not of the rig's size")
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read the pictures of frame {index} in {route.path}: {error}"
        ) from error
    return pictures


class DrivingSamples(torch.utils.data.Dataset[DrivingSample]):
    """A frame, the frame before it, and its labels."""

    def __init__(self, routes: list[CachedRoute], config: PolicyConfig) -> None:
        self.routes, self._config = routes, config
        self._starts = np.cumsum([0, *(route.frames for route in routes)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def situations(self) -> np.ndarray:
        return np.concatenate([route.situations() for route in self.routes])

    def __getitem__(self, key: Key) -> DrivingSample:
        (number, now), config, scene = (
            _locate(self._starts, key[0]),
            self._config,
            self._config.scene,
        )
        cached, back = self.routes[number], round(scene.history_s / FRAME_STEP_S) if scene else 1
        record, pair = cached.record(now), (now, max(now - back, 0))
        then = Pose(*cached.record(pair[1])["pose"]) if now >= back else None
        arrays = {name: np.array(record[name]) for name in record.dtype.names or ()}
        arrays |= {name: np.zeros((2, 0), np.int8) for name in ("pictures", "planes")}
        arrays["voxels"] = np.stack([inputs.NO_VOXELS] * 2)
        arrays["history"] = inputs.history_features(then, Pose(*record["pose"]))
        arrays["known"] = np.array([kind in cached.optional_labels for kind in OPTIONAL_LABELS])
        if scene:
            arrays["pictures"] = np.array([_pictures(cached.route, n, config) for n in pair])
            shape = (PLANES, *scene.extent.shape(scene.bev.field_cell_m))
            arrays["planes"] = cached.planes(now).reshape(shape).copy()
        if scene and config.rig.lidar:
            sweeps = [cached.voxels(n) for n in pair]
            most = max(map(len, sweeps))
            arrays["voxels"] = np.stack([np.pad(s, ((0, most - len(s)), (0, 0))) for s in sweeps])
        if key[1] is not None:
            rng = np.random.default_rng(key[1])
            augmentation.disturb_state(arrays, rng)
            if scene:
                augmentation.disturb_sensors(arrays, rng)
        return DrivingSample(*(torch.from_numpy(arrays[name]) for name in DrivingSample._fields))


class PerceptionSamples(torch.utils.data.Dataset[PerceptionSample]):
    """One camera's picture, with its depth and semantics."""

    def __init__(self, routes: list[RouteFolder], config: PolicyConfig) -> None:
        self._routes, self._config = routes, config
        self._starts = np.cumsum([0, *(r.frame_count() * len(config.rig.cameras) for r in routes)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def situations(self) -> np.ndarray:
        return np.zeros(len(self), np.uint8)

    def __getitem__(self, key: Key) -> PerceptionSample:
        (number, place), config = _locate(self._starts, key[0]), self._config
        route, (index, camera) = self._routes[number], divmod(place, len(config.rig.cameras))
        (picture,) = _pictures(route, index, config, slice(camera, camera + 1))
        if key[1] is not None:
            augmentation.recolour(picture, np.random.default_rng(key[1]))
        try:
            semantics, depth_cm = (
                cv2.resize(
                    route.label(index, kind, config.rig.cameras[camera]),
                    config.picture_px[::-1],
                    interpolation=cv2.INTER_NEAREST_EXACT,
                )
                for kind in ("semantics", "depth")
            )
        except (OSError, ValueError) as error:
            where = f"frame {index} in {route.path}"
            raise InputError(f"Cannot read the labels of {where}: {first_fault(error)}") from error
        return PerceptionSample(
            *map(torch.from_numpy, (picture, semantics, depth_cm / np.float32(100)))
        )
