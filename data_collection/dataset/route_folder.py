"""The files of one recorded route, written and read in one place."""

import gzip
import itertools
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import laspy
import numpy as np

from data_collection.dataset.records import Box, EgoTick, LabelKind, Measurement
from policy.observation import LIDAR_RESOLUTION_M, RADAR_COLUMNS, Observation
from policy.rig import SHIFTED_CAMERA, Camera, Rig

RESULT_FILE = "results.json.gz"
EGO_MOTION_FILE = "ego_motion.jsonl.gz"
POSED_FOLDER = "posed"
LABEL_SUFFIXES: dict[LabelKind, str] = {"depth": "png", "semantics": "png", "flow": "npz"}
_LAZ = laspy.LazBackend.Lazrs  # the default would start threads for a file this small


def label_folder(kind: LabelKind, camera: Camera) -> str:
    return kind + camera.id.removeprefix("rgb")


def _write_json(path: Path, value: object) -> None:
    path.write_bytes(gzip.compress(json.dumps(value).encode(), compresslevel=3, mtime=0))


def read_json(path: Path) -> Any:
    return json.loads(gzip.decompress(path.read_bytes()))


@dataclass(frozen=True)
class RouteFolder:
    path: Path
    rig: Rig

    @property
    def picture_folders(self) -> list[str]:
        shifted = [SHIFTED_CAMERA] if self.rig.records_shifted_camera else []
        return [*(camera.id for camera in self.rig.cameras), *shifted]

    @property
    def is_closed(self) -> bool:
        """Whether its recorder wrote everything."""
        return (self.path / EGO_MOTION_FILE).exists()

    @property
    def is_posed(self) -> bool:
        """Whether its frames are unrelated moments, and no drive."""
        return self.path.parent.parent.name == POSED_FOLDER

    def suffixes(self, labels: tuple[LabelKind, ...]) -> dict[str, str]:
        """By the name of each folder that has a file for every frame."""
        folders = {"measurements": "json.gz", "boxes": "json.gz"}
        folders |= dict.fromkeys(self.picture_folders, "jpg")
        for kind, camera in itertools.product(labels, self.rig.cameras):
            folders[label_folder(kind, camera)] = LABEL_SUFFIXES[kind]
        folders |= {"radar": "npy"} if self.rig.radars else {}
        return folders | ({"lidar": "laz"} if self.rig.lidar else {})

    def create(self, labels: tuple[LabelKind, ...]) -> None:
        for name in self.suffixes(labels):
            (self.path / name).mkdir(parents=True)

    def write_frame(
        self,
        index: int,
        jpegs: list[bytes],
        lidar_m: np.ndarray,
        measurement: Measurement,
        boxes: list[Box],
    ) -> None:
        for name, jpeg in zip(self.picture_folders, jpegs, strict=True):
            self._file(name, index, "jpg").write_bytes(jpeg)
        if self.rig.lidar:
            header = laspy.LasHeader(point_format=0)
            header.scales, header.offsets = np.full(3, LIDAR_RESOLUTION_M), np.zeros(3)
            points = laspy.PackedPointRecord.zeros(len(lidar_m), header.point_format)
            points["X"], points["Y"], points["Z"] = np.round(lidar_m.T / LIDAR_RESOLUTION_M)
            cloud = laspy.LasData(header, points)
            cloud.write(self._file("lidar", index, "laz"), laz_backend=_LAZ)
        _write_json(self._file("measurements", index), measurement.model_dump())
        _write_json(self._file("boxes", index), [box.model_dump(by_alias=True) for box in boxes])

    def write_radar(self, index: int, radar: np.ndarray) -> None:
        if self.rig.radars:
            np.save(self._file("radar", index, "npy"), radar)

    def write_label(self, index: int, kind: LabelKind, camera: Camera, values: np.ndarray) -> None:
        path = self._file(label_folder(kind, camera), index, LABEL_SUFFIXES[kind])
        if kind == "flow":
            np.savez_compressed(path, flow=values)
        else:
            path.write_bytes(cv2.imencode(".png", values)[1].tobytes())

    def add_ego_motion(self, ticks: list[EgoTick], is_last: bool) -> None:
        lines = "".join(f"{tick.model_dump_json()}\n" for tick in ticks)
        growing = self.path / f"{EGO_MOTION_FILE}.partial"
        with growing.open("ab") as file:
            file.write(gzip.compress(lines.encode(), mtime=0))
        if is_last:
            growing.rename(self.path / EGO_MOTION_FILE)

    def write_result(self, record: dict[str, Any]) -> None:
        _write_json(self.path / RESULT_FILE, record)

    def result(self) -> dict[str, Any]:
        return dict(read_json(self.path / RESULT_FILE))

    def ego_motion(self) -> list[EgoTick]:
        lines = gzip.decompress((self.path / EGO_MOTION_FILE).read_bytes()).splitlines()
        return [EgoTick.model_validate_json(line) for line in lines]

    @cached_property
    def route_name(self) -> str:
        """Town and route id, which all drives of one route share."""
        return f"{self.path.parent.name} {self.result()['route_id'].rpartition('_rep')[0]}"

    def frame_count(self) -> int:
        return len(list((self.path / "measurements").glob("[0-9]*.json.gz")))

    def measurement(self, index: int) -> Measurement:
        return Measurement.model_validate(read_json(self._file("measurements", index)))

    def boxes(self, index: int) -> list[Box]:
        return [Box.model_validate(box) for box in read_json(self._file("boxes", index))]

    def jpegs(self, index: int) -> tuple[bytes, ...]:
        return tuple(self._file(c.id, index, "jpg").read_bytes() for c in self.rig.cameras)

    def all_jpegs(self, index: int) -> list[bytes]:
        """With the shifted camera's."""
        return [self._file(name, index, "jpg").read_bytes() for name in self.picture_folders]

    def lidar_m(self, index: int) -> np.ndarray:
        if not self.rig.lidar:
            return np.zeros((0, 3))
        return np.asarray(laspy.read(self._file("lidar", index, "laz"), laz_backend=_LAZ).xyz)

    def radar(self, index: int) -> np.ndarray:
        if not self.rig.radars:
            return np.zeros((0, RADAR_COLUMNS), np.float32)
        return np.asarray(np.load(self._file("radar", index, "npy")).reshape(-1, RADAR_COLUMNS))

    def label(self, index: int, kind: LabelKind, camera: Camera) -> np.ndarray:
        path = self._file(label_folder(kind, camera), index, LABEL_SUFFIXES[kind])
        if kind == "flow":
            with np.load(path) as arrays:
                return np.asarray(arrays["flow"])
        if (values := cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)) is None:
            raise ValueError(f"{path.parent.name} is not a whole PNG picture")
        return values

    def observation(self, index: int) -> Observation:
        """What the agent observed at this frame, exactly."""
        stored = self.measurement(index)
        targets_m = np.array([stored.target_point, stored.target_point_next])
        return Observation(
            stored.time_s,
            self.jpegs(index),
            self.lidar_m(index),
            stored.pose_estimate,
            stored.motion,
            targets_m,
            self.radar(index),
        )

    def _file(self, folder: str, index: int, suffix: str = "json.gz") -> Path:
        return self.path / folder / f"{index:04}.{suffix}"
