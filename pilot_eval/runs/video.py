"""MP4 files that browsers play, and the video of a drive."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import av
import cv2
import numpy as np

from pilot_core.wording import in_kmh
from pilot_eval.hosted.notes import Tick

VIDEO_WIDTH_PX = 1152
TALLEST_CAMERA_PX = 400
BAR_HEIGHT_PX = 44
PICTURES_PER_S = 10  # of game time
# BGR
BACKGROUND = (28, 24, 22)
TEXT = (235, 235, 235)
GROOVE = (70, 65, 60)
PEDALS = {"throttle": (120, 220, 90), "brake": (90, 90, 255), "steer": (255, 190, 40)}
FONT = cv2.FONT_HERSHEY_SIMPLEX


class VideoWriter:
    def __init__(self, path: Path, per_second: int) -> None:
        # Each picture is on the disk at once, as a fragment that plays without what follows it.
        # Closing turns the fragments into an ordinary MP4.
        fragments = {"movflags": "hybrid_fragmented+frag_every_frame", "flush_packets": "1"}
        self._file = av.open(path.resolve(), "w", "mp4", options=fragments)
        # A key frame each second, so that a player can jump. No picture waits for later ones.
        options = {"preset": "veryfast", "tune": "zerolatency", "g": str(per_second)}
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


def drive_pictures(messages: BinaryIO) -> Iterator[np.ndarray]:
    """The video's pictures, from what `hosted/filming.py` sends."""
    cameras, panels = dict[str, np.ndarray](), list[np.ndarray]()
    for line in messages:
        kind, values, name = json.loads(line)
        if kind == "end":
            return
        if kind == "tick":
            yield stacked([camera_strip(cameras), *panels] if cameras else panels, Tick(*values))
            cameras, panels = {}, []
            continue
        pixels = np.frombuffer(messages.read(math.prod(values)), np.uint8)
        if pixels.size < math.prod(values):  # the agent's process has died
            return
        if kind == "camera":
            cameras[name] = pixels.reshape(values)
        else:
            panels.append(pixels.reshape(values))


def stacked(rows: Iterable[np.ndarray], tick: Tick) -> np.ndarray:
    """One picture of a video: the rows, and the controls below them."""
    return np.vstack([*(_centred(row) for row in rows if len(row)), _controls(tick)])


def strip_height_px(aspect_ratios: list[float]) -> int:
    """At which cameras with these widths per height fit side by side. The encoder needs it even."""
    return min(int(VIDEO_WIDTH_PX / (sum(aspect_ratios) or 1)) // 2 * 2, TALLEST_CAMERA_PX)


def camera_strip(cameras: Mapping[str, np.ndarray]) -> np.ndarray:
    """Side by side, each with its name."""
    height_px = strip_height_px([image.shape[1] / image.shape[0] for image in cameras.values()])
    labelled = []
    for name, image in cameras.items():
        width_px = height_px * image.shape[1] // image.shape[0]
        labelled.append(resized := cv2.resize(image[..., :3], (width_px, height_px)))
        (name_px, _), _ = cv2.getTextSize(name, FONT, 0.45, 1)
        cv2.rectangle(resized, (4, 4), (name_px + 12, 23), BACKGROUND, -1)
        cv2.putText(resized, name, (8, 18), FONT, 0.45, TEXT, 1, cv2.LINE_AA)
    return np.hstack(labelled)


def _centred(row: np.ndarray) -> np.ndarray:
    if row.shape[1] > VIDEO_WIDTH_PX:
        return cv2.resize(row, (VIDEO_WIDTH_PX, row.shape[0] * VIDEO_WIDTH_PX // row.shape[1]))
    left, odd = divmod(VIDEO_WIDTH_PX - row.shape[1], 2)
    return cv2.copyMakeBorder(row, 0, 0, left, left + odd, cv2.BORDER_CONSTANT, value=BACKGROUND)


def _controls(tick: Tick) -> np.ndarray:
    bar = np.full((BAR_HEIGHT_PX, VIDEO_WIDTH_PX, 3), BACKGROUND, np.uint8)
    status = f"{tick.time_s:.1f} s    {in_kmh(tick.speed_mps)}"
    cv2.putText(bar, status, (12, 28), FONT, 0.6, TEXT, 1, cv2.LINE_AA)
    for number, (name, colour) in enumerate(PEDALS.items()):
        left, value = 380 + 290 * number, float(np.clip(np.nan_to_num(getattr(tick, name)), -1, 1))
        zero, full = (left + 85, 85) if name == "steer" else (left, 170)
        cv2.putText(bar, name, (left - 80, 28), FONT, 0.6, TEXT, 1, cv2.LINE_AA)
        cv2.rectangle(bar, (left, 14), (left + 170, 30), GROOVE, -1)
        cv2.rectangle(bar, (zero, 14), (zero + round(value * full), 30), colour, -1)
    return bar


if __name__ == "__main__":
    with closing(VideoWriter(Path(sys.argv[1]), PICTURES_PER_S)) as writer:
        print("ready", flush=True)
        for picture in drive_pictures(sys.stdin.buffer):
            writer.add(picture)
