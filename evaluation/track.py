"""What the witness of a drive leaves in its folder."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evaluation.processes import read_log

TRACK_FILE, LINE_FILE, VIDEO_FILE = "track.jsonl", "route_line.json", "video.mp4"
PROGRESS_FILE = "progress"  # the percentage driven and the game time, kept fresh as a sign of life


class Tick(NamedTuple):
    """The ego's true state, and what the agent asked for."""

    time_s: float
    x_m: float
    y_m: float
    speed_mps: float
    forward_mps2: float
    rightward_mps2: float
    yaw_rate_degps: float
    throttle: float
    steer: float
    brake: float


TIME, POSITION, SPEED, COMFORT_COLUMNS = 0, slice(1, 3), 3, slice(4, 7)


def read_track(folder: Path) -> np.ndarray:
    """A row for each `Tick`. A process that was killed may have left half of a last line."""
    whole = read_log(folder / TRACK_FILE).split("\n")[:-1]
    return np.reshape([Tick(**json.loads(line)) for line in whole], (-1, len(Tick._fields)))


def read_line_m(folder: Path) -> np.ndarray:
    return np.reshape(json.loads(read_log(folder / LINE_FILE) or "[]"), (-1, 2))
