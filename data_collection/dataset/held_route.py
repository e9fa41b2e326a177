"""A recorded route that is held in memory, and never written."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from data_collection.dataset.records import Box, EgoTick, LabelKind, Measurement
from data_collection.dataset.route_folder import RouteFolder
from policy.observation import LIDAR_RESOLUTION_M
from policy.rig import Camera


class _HeldFrame(NamedTuple):
    jpegs: list[bytes]
    lidar_steps: np.ndarray  # of LIDAR_RESOLUTION_M
    measurement: Measurement
    boxes: list[Box]


@dataclass(frozen=True)
class HeldRoute(RouteFolder):
    """It reads as its folder would. Its `path` only names it, and says who drove."""

    _frames: list[_HeldFrame] = field(default_factory=list, compare=False, repr=False)
    _more: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)

    def create(self, labels: tuple[LabelKind, ...]) -> None:
        pass

    def write_frame(
        self,
        index: int,
        jpegs: list[bytes],
        lidar_m: np.ndarray,
        measurement: Measurement,
        boxes: list[Box],
    ) -> None:
        steps = np.rint(lidar_m / LIDAR_RESOLUTION_M).astype(np.int16)
        self._frames.append(_HeldFrame(jpegs, steps, measurement, boxes))

    def write_radar(self, index: int, radar: np.ndarray) -> None:
        self._more["radar", index] = radar

    def write_label(self, index: int, kind: LabelKind, camera: Camera, values: np.ndarray) -> None:
        self._more[kind, camera.id, index] = values

    def add_ego_motion(self, ticks: list[EgoTick], is_last: bool) -> None:
        """Only `check` reads that, to find damaged files."""

    def write_result(self, record: dict[str, Any]) -> None:
        self._more["result"] = record

    def result(self) -> dict[str, Any]:
        return dict(self._more["result"])

    def frame_count(self) -> int:
        return len(self._frames)

    def measurement(self, index: int) -> Measurement:
        return self._frames[index].measurement

    def boxes(self, index: int) -> list[Box]:
        return self._frames[index].boxes

    def jpegs(self, index: int) -> tuple[bytes, ...]:
        return tuple(self._frames[index].jpegs[: len(self.rig.cameras)])

    def lidar_m(self, index: int) -> np.ndarray:
        return np.asarray(self._frames[index].lidar_steps * LIDAR_RESOLUTION_M)

    def radar(self, index: int) -> np.ndarray:
        return np.asarray(self._more["radar", index])

    def label(self, index: int, kind: LabelKind, camera: Camera) -> np.ndarray:
        return np.asarray(self._more[kind, camera.id, index])
