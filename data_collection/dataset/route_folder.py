"""The files of one recorded route, written and read in one place."""

import gzip
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import laspy
import numpy as np

from data_collection.dataset.records import Box, EgoTick, Measurement
from policy.observation import LIDAR_RESOLUTION_M, Observation
from policy.rig import Rig

_LAZ = laspy.LazBackend.Lazrs  # the default would start threads for a file this small


def _write_json(path: Path, value: object) -> None:
    path.write_bytes(gzip.compress(json.dumps(value).encode(), compresslevel=3, mtime=0))


def _read_json(path: Path) -> Any:
    return json.loads(gzip.decompress(path.read_bytes()))


@dataclass(frozen=True)
class RouteFolder:
    path: Path
    rig: Rig

    def create(self) -> None:
        for name in ("measurements", "boxes", "lidar", *(c.id for c in self.rig.cameras)):
            (self.path / name).mkdir(parents=True)

    def write_frame(
        self, index: int, observation: Observation, measurement: Measurement, boxes: list[Box]
    ) -> None:
        for path, jpeg in zip(self._pictures(index), observation.jpegs, strict=True):
            path.write_bytes(jpeg)
        header = laspy.LasHeader(point_format=0)
        header.scales, header.offsets = np.full(3, LIDAR_RESOLUTION_M), np.zeros(3)
        cloud = laspy.LasData(header)
        cloud.X, cloud.Y, cloud.Z = np.round(observation.lidar_m.T / LIDAR_RESOLUTION_M)
        cloud.write(self._file("lidar", index, "laz"), laz_backend=_LAZ)
        _write_json(self._file("measurements", index), measurement.model_dump())
        _write_json(self._file("boxes", index), [box.model_dump(by_alias=True) for box in boxes])

    def write_ego_motion(self, ticks: list[EgoTick]) -> None:
        _write_json(self.path / "ego_motion.json.gz", [tick.model_dump() for tick in ticks])

    def write_result(self, record: dict[str, Any]) -> None:
        _write_json(self.path / "results.json.gz", record)

    def result(self) -> dict[str, Any]:
        return dict(_read_json(self.path / "results.json.gz"))

    @cached_property
    def route_name(self) -> str:
        """Town and route id, which all drives of one route share."""
        return f"{self.path.parent.name} {self.result()['route_id'].rpartition('_rep')[0]}"

    def frame_count(self) -> int:
        return len(list((self.path / "measurements").glob("[0-9]*.json.gz")))

    def measurement(self, index: int) -> Measurement:
        return Measurement.model_validate(_read_json(self._file("measurements", index)))

    def boxes(self, index: int) -> list[Box]:
        return [Box.model_validate(box) for box in _read_json(self._file("boxes", index))]

    def jpegs(self, index: int) -> tuple[bytes, ...]:
        return tuple(path.read_bytes() for path in self._pictures(index))

    def observation(self, index: int) -> Observation:
        """What the agent observed at this frame, exactly."""
        stored = self.measurement(index)
        lidar_m = laspy.read(self._file("lidar", index, "laz"), laz_backend=_LAZ).xyz
        targets_m = np.array([stored.target_point, stored.target_point_next])
        return Observation(
            stored.time_s,
            self.jpegs(index),
            lidar_m,
            stored.pose_estimate,
            stored.motion,
            targets_m,
        )

    def _pictures(self, index: int) -> list[Path]:
        return [self._file(camera.id, index, "jpg") for camera in self.rig.cameras]

    def _file(self, folder: str, index: int, suffix: str = "json.gz") -> Path:
        return self.path / folder / f"{index:04}.{suffix}"
