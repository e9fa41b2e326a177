"""MP4 files that browsers play, and the video of a drive."""

from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from evaluation.track import Tick

WIDTH_PX, TALLEST_CAMERA_PX, BAR_HEIGHT_PX = 1152, 400, 44
TICKS_PER_PICTURE, PICTURES_PER_S = 2, 10
BACKGROUND, TEXT, GROOVE = (28, 24, 22), (235, 235, 235), (70, 65, 60)  # BGR
PEDALS = {"throttle": (120, 220, 90), "brake": (90, 90, 255), "steer": (255, 190, 40)}
FONT = cv2.FONT_HERSHEY_SIMPLEX


class VideoWriter:
    def __init__(self, path: Path, per_second: int) -> None:
        self._file = av.open(path.resolve(), "w", "mp4", options={"movflags": "faststart"})
        # A key frame each second, so that a player can jump.
        options = {"preset": "veryfast", "g": str(per_second)}
        self._stream = self._file.add_stream("libx264", per_second, options)
        self._stream.pix_fmt = "yuv420p"
        self._count = 0

    def add(self, bgr: np.ndarray) -> None:
        if not self._count:
            self._stream.height, self._stream.width = (size // 2 * 2 for size in bgr.shape[:2])
        self._count += 1
        self._file.mux(self._stream.encode(av.VideoFrame.from_ndarray(bgr, "bgr24")))

    def close(self) -> None:
        if self._count:
            self._file.mux(self._stream.encode())
        self._count = 0
        self._file.close()


class DriveVideo:
    """Any agent's cameras and controls, in game time, with what its `draw_decision` returns."""

    def __init__(self, path: Path, agent: Any) -> None:
        cameras = [spec for spec in agent.sensors() if spec["type"] == "sensor.camera.rgb"]
        self._cameras = sorted(cameras, key=lambda spec: (spec["yaw"] + 180) % 360)
        across = sum(spec["width"] / spec["height"] for spec in cameras) or 1.0
        self._height_px = min(int(WIDTH_PX / across), TALLEST_CAMERA_PX)
        self._draw_decision = getattr(agent, "draw_decision", None)
        self._writer, self._ticks = VideoWriter(path, PICTURES_PER_S), 0

    def pictures_in(self, data: dict[str, Any]) -> list[np.ndarray]:
        """Call it before the agent, which may change its data."""
        return [
            cv2.resize(
                data[spec["id"]][1][..., :3],
                (self._height_px * spec["width"] // spec["height"], self._height_px),
            )
            for spec in self._cameras
            if self._ticks % TICKS_PER_PICTURE == 0
        ]

    def add(self, tick: Tick, pictures: list[np.ndarray]) -> None:
        if self._ticks % TICKS_PER_PICTURE == 0:
            rows = [np.hstack(pictures)] if pictures else []
            rows += [self._draw_decision()] if self._draw_decision else []
            self._writer.add(np.vstack([*map(_centred, rows), _controls(tick)]))
        self._ticks += 1

    def close(self) -> None:
        self._writer.close()


def _centred(row: np.ndarray) -> np.ndarray:
    if row.shape[1] > WIDTH_PX:
        return cv2.resize(row, (WIDTH_PX, row.shape[0] * WIDTH_PX // row.shape[1]))
    left, odd = divmod(WIDTH_PX - row.shape[1], 2)
    return cv2.copyMakeBorder(row, 0, 0, left, left + odd, cv2.BORDER_CONSTANT, value=BACKGROUND)


def _controls(tick: Tick) -> np.ndarray:
    bar = np.full((BAR_HEIGHT_PX, WIDTH_PX, 3), BACKGROUND, np.uint8)
    status = f"{tick.time_s:.1f} s    {3.6 * tick.speed_mps:.0f} km/h"
    cv2.putText(bar, status, (12, 28), FONT, 0.6, TEXT, 1, cv2.LINE_AA)
    for number, (name, colour) in enumerate(PEDALS.items()):
        left, value = 380 + 290 * number, float(np.clip(np.nan_to_num(getattr(tick, name)), -1, 1))
        zero, full = (left + 85, 85) if name == "steer" else (left, 170)
        cv2.putText(bar, name, (left - 80, 28), FONT, 0.6, TEXT, 1, cv2.LINE_AA)
        cv2.rectangle(bar, (left, 14), (left + 170, 30), GROOVE, -1)
        cv2.rectangle(bar, (zero, 14), (zero + round(value * full), 30), colour, -1)
    return bar
