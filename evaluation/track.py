"""Reads what the witness of a drive left in its folder."""

import json
from pathlib import Path

import numpy as np

from evaluation.hosted.notes import LINE_FILE, TRACK_FILE, Tick
from evaluation.processes import read_log

TIME, POSITION, SPEED, COMFORT_COLUMNS = 0, slice(1, 3), 3, slice(4, 7)


def read_track(folder: Path) -> np.ndarray:
    """A row for each `Tick`. A process that was killed may have left half of a last line."""
    whole = read_log(folder / TRACK_FILE).split("\n")[:-1]
    return np.reshape([Tick(**json.loads(line)) for line in whole], (-1, len(Tick._fields)))


def read_line_m(folder: Path) -> np.ndarray:
    return np.reshape(json.loads(read_log(folder / LINE_FILE) or "[]"), (-1, 2))
