"""Writes pictures as an MP4 that browsers play."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np


def write_video(path: Path, pictures_bgr: Iterator[np.ndarray], per_second: int) -> None:
    first = next(pictures_bgr)
    with av.open(path.resolve(), "w", format="mp4") as container:
        stream = container.add_stream("libx264", per_second)
        stream.height, stream.width = (size // 2 * 2 for size in first.shape[:2])
        stream.pix_fmt = "yuv420p"
        for picture in itertools.chain([first], pictures_bgr):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
