"""Training samples. A key is a sample's index and the seed of its augmentation, if it has any."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import default_collate

from data_collection.dataset.records import FRAME_STEP_S
from data_collection.dataset.route_folder import RouteFolder
from pilot_core.errors import InputError
from pilot_core.frames import Pose
from policy import inputs
from policy.config import OptionalLabel, PolicyConfig, is_multiple
from policy.model import Batch, Model, as_tensors
from policy.network.model import DrivingNetwork
from policy.observation import Observation
from training.data import augmentation
from training.data.cache import CachedFrame, CachedRoute, PreparedRoute
from training.data.reading import frame_at, reading
from training.labels.rasters import PLANES

ReadyRoute = CachedRoute | PreparedRoute
Key = tuple[int, int | None]
OPTIONAL_LABELS: tuple[OptionalLabel, ...] = get_args(OptionalLabel)


class Sample(NamedTuple):
    """Or a batch of them. The two are kept apart so that `forward` cannot read a label."""

    inputs: Batch
    labels: Batch


class DrivingLabels(NamedTuple):
    """docs/library.md gives each one's shape and unit."""

    known: Tensor  # by OPTIONAL_LABELS: does this sample's dataset have such labels?
    waypoints_m: Tensor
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

    @classmethod
    def of(cls, batch: Batch) -> "DrivingLabels":
        return cls(*(batch[name] for name in cls._fields))

    def has_label(self, kind: OptionalLabel) -> Tensor:
        return self.known[:, OPTIONAL_LABELS.index(kind)]


def batch_of(samples: list[Sample]) -> Sample:
    """Inputs whose shapes differ, as LiDAR sweeps' do, are padded with zeros."""
    padded = {name: _padded([s.inputs[name] for s in samples]) for name in samples[0].inputs}
    return Sample(
        {name: default_collate(values) for name, values in padded.items()},
        default_collate([sample.labels for sample in samples]),
    )


def _padded(tensors: list[Tensor]) -> list[Tensor]:
    largest = tuple(map(max, zip(*(tensor.shape for tensor in tensors), strict=True)))

    def grown(tensor: Tensor) -> Tensor:
        # `pad` takes the last axis first, and a number for each end of it.
        lacking = reversed(np.subtract(largest, tensor.shape).tolist())
        return functional.pad(tensor, [end for count in lacking for end in (0, count)])

    return [tensor if tensor.shape == largest else grown(tensor) for tensor in tensors]


class DrivingSamples(torch.utils.data.Dataset[Sample]):
    """A model's inputs for each frame, and that frame's labels."""

    def __init__(self, routes: Sequence[ReadyRoute], model: Model) -> None:
        if not is_multiple(model.history_s, FRAME_STEP_S):
            raise InputError(f"history_s must be a multiple of a dataset's {FRAME_STEP_S} s.")
        self.routes, self._model = routes, model
        self._starts = np.cumsum([0, *(len(route.frames) for route in routes)])
        self._frames_back = round(model.history_s / FRAME_STEP_S)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def situations(self) -> np.ndarray:
        situations = (route.of_each_frame("situations") for route in self.routes)
        return np.concatenate([np.zeros(0, np.uint8), *situations])

    def __getitem__(self, key: Key) -> Sample:
        (cached, now, before), model = self._locate(key[0]), self._model
        frame = cached.frame(now)
        labels = self._labels(cached, frame)
        arrays: dict[str, Any]
        if isinstance(model, DrivingNetwork) and model.has_usual_inputs():
            arrays = self._cached_inputs(cached, frame, now, before)
        else:
            arrays = dict(model.inputs(self.observation(key[0])))
        if taken := sorted(arrays.keys() & labels.keys()):
            raise InputError(f"The model's input {taken[0]!r} has a label's name. Rename it.")
        if isinstance(model, DrivingNetwork) and key[1] is not None:
            _augment(arrays, model.config, np.random.default_rng(key[1]))
        return Sample(as_tensors(arrays), labels)

    def observation(self, index: int) -> Observation:
        cached, now, before = self._locate(index)
        with reading(cached.route, now):
            previous = None if before is None else cached.route.observation(before)
            return replace(cached.route.observation(now), previous=previous)

    def _locate(self, index: int) -> tuple[ReadyRoute, int, int | None]:
        """The route, the frame, and the previous frame if the model takes one and there is one."""
        number, place = frame_at(self._starts, index)
        now = int(self.routes[number].frames[place])
        has_past = 0 < self._frames_back <= now and not self.routes[number].route.is_posed
        before = now - self._frames_back if has_past else None
        return self.routes[number], now, before

    def _labels(self, cached: ReadyRoute, frame: CachedFrame) -> Batch:
        arrays = {name: frame.record[name] for name in frame.record.dtype.names or ()}
        arrays["known"] = np.array([kind in cached.optional_labels for kind in OPTIONAL_LABELS])
        scene = self._model.config.scene
        shape = (PLANES, *scene.extent.shape(scene.bev.field_cell_m)) if scene else (0,)
        arrays["planes"] = frame.planes.reshape(shape)
        return as_tensors({name: arrays[name] for name in DrivingLabels._fields})

    def _cached_inputs(
        self, cached: ReadyRoute, frame: CachedFrame, now: int, before: int | None
    ) -> dict[str, np.ndarray]:
        """What `DrivingNetwork.inputs` gives, without reading and binning two sweeps again."""
        config, record = self._model.config, frame.record
        previous = frame if before is None else cached.frame(before)
        then = None if before is None else Pose(*previous.record["pose"])
        state = {
            "history": inputs.history_features(then, Pose(*record["pose"])),
            "motion": np.array(record["motion"]),
            "targets_m": np.array(record["targets_m"]),
        }
        if not config.scene:
            return state
        pair = now, now if before is None else before
        with reading(cached.route, now):
            pictures = np.array([inputs.pictures(cached.route.jpegs(n), config) for n in pair])
        voxels = inputs.stacked([frame.voxels, previous.voxels])
        return state | {"pictures": pictures, "voxels": voxels}


def _augment(arrays: dict[str, np.ndarray], config: PolicyConfig, rng: np.random.Generator) -> None:
    augmentation.disturb_state(arrays, rng)
    if config.scene:
        augmentation.disturb_sensors(arrays, rng)


class PerceptionSamples(torch.utils.data.Dataset[Sample]):
    """One camera's picture, with its depth and semantics."""

    def __init__(self, frames: Mapping[RouteFolder, np.ndarray], config: PolicyConfig) -> None:
        """`frames` has the numbers of those to take from each route."""
        self._routes, self._frames, self._config = list(frames), list(frames.values()), config
        self._starts = np.cumsum([0, *map(len, self._frames)]) * len(config.rig.cameras)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def situations(self) -> np.ndarray:
        return np.zeros(len(self), np.uint8)

    def __getitem__(self, key: Key) -> Sample:
        (number, place), config = frame_at(self._starts, key[0]), self._config
        kept, camera_number = divmod(place, len(config.rig.cameras))
        index = int(self._frames[number][kept])
        route, camera = self._routes[number], config.rig.cameras[camera_number]
        with reading(route, index):
            picture = inputs.picture(route.jpegs(index)[camera_number], camera, config)
            semantics, depth_cm = (
                cv2.resize(
                    route.label(index, kind, camera),
                    config.picture_px[::-1],
                    interpolation=cv2.INTER_NEAREST_EXACT,
                )
                for kind in ("semantics", "depth")
            )
        if key[1] is not None:
            augmentation.recolour(picture, np.random.default_rng(key[1]))
        labels = {"semantics": semantics, "depth_m": depth_cm / np.float32(100)}
        return Sample(as_tensors({"picture": picture}), as_tensors(labels))
