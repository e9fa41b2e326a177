"""`Dataset`: recorded frames, for a training loop of your own."""

import math
import operator
from pathlib import Path
from typing import SupportsIndex

import numpy as np
import torch

from carla_pilot.keywords import AnyPath
from carla_pilot.lookup import read_rig
from data_collection.dataset.arrays import padded_rows, sensor_arrays
from data_collection.dataset.records import BOX_KINDS, Box
from data_collection.dataset.route_folder import RouteFolder, label_folder
from pilot_core.module_names import modules_of
from planner.plan import Signal
from policy.model import Batch, as_tensors
from policy.observation import Observation
from training.data.reading import frame_at, reading
from training.data.sources import open_dataset, sound_routes
from training.labels.manoeuvre import visible_stop_line

MOST_BOXES = 64  # every sample has the same shapes, so that torch's own DataLoader can stack them


class Dataset(torch.utils.data.Dataset[Batch]):
    """The frames of a folder that `collect` or `merge` made, or of one in SimLingo's layout.

    A sample is a dictionary of tensors, whose keys, frames and units are in docs/library.md.
    Frames near a crash or a fault of the expert are left out, as `train` leaves them out.
    """

    @modules_of(ours=True)
    def __init__(self, path: AnyPath) -> None:
        self._folder = open_dataset(Path(path), read_rig("simlingo"))
        self.rig = self._folder.rig
        self._routes = sound_routes(self._folder)
        self._frames = list(map(self._folder.usable_frames, self._routes))
        self._starts = np.cumsum([0, *map(len, self._frames)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: SupportsIndex) -> Batch:
        number, frame = self._locate(index)
        route = self._routes[number]
        with reading(route, frame):
            arrays = self._sensors(route.observation(frame)) | self._labels(route, frame)
        return as_tensors(arrays | {"route": np.array(number), "frame": np.array(frame)})

    def observation(self, index: SupportsIndex) -> Observation:
        """Exactly what the agent observed at that frame, as a model's `inputs` would get it."""
        number, frame = self._locate(index)
        with reading(self._routes[number], frame):
            return self._routes[number].observation(frame)

    def _locate(self, index: SupportsIndex) -> tuple[int, int]:
        if not -len(self) <= (place := operator.index(index)) < len(self):
            raise IndexError(f"the dataset has {len(self)} frames, so no frame {place}")
        number, kept = frame_at(self._starts, place % len(self))
        return number, int(self._frames[number][kept])

    def _sensors(self, seen: Observation) -> dict[str, np.ndarray]:
        arrays = sensor_arrays(seen, self.rig)
        state = {"target_points_m": seen.target_points_m, "time_s": seen.time_s}
        state |= {"pose": np.array(seen.pose), **seen.motion._asdict()}
        return arrays | {name: np.array(value, float) for name, value in state.items()}

    def _labels(self, route: RouteFolder, frame: int) -> dict[str, np.ndarray]:
        stored = route.measurement(frame)
        plan, line = stored.plan, visible_stop_line(stored)
        labels = {
            "waypoints_m": plan.waypoints_m,
            "path_m": plan.path_m,
            "speeds_mps": plan.speeds_mps,
        }
        has = self._folder.optional_labels(route)
        if "signals" in has:
            labels["signal"] = np.array(int(line.signal if line else Signal.NONE))
            labels["stop_line_m"] = np.array(line.distance_m if line else 0.0)
        if "boxes" in has:
            labels["boxes"], labels["box_count"] = padded_rows(
                _rows(route.boxes(frame)), MOST_BOXES
            )
        for kind in self._folder.manifest.labels:
            for camera in self.rig.cameras:
                name, values = label_folder(kind, camera), route.label(frame, kind, camera)
                labels |= {f"{name}_m": values / 100} if kind == "depth" else {name: values}
        return labels


def _rows(boxes: list[Box]) -> np.ndarray:
    """The nearest first."""
    rows = [
        (*box.position, *box.extent, box.yaw, *box.velocity_mps, BOX_KINDS.index(box.kind))
        for box in sorted(boxes, key=lambda box: math.hypot(*box.position[:2]))
    ]
    return np.reshape(rows, (-1, 10))
