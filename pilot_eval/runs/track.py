"""Reads what the witness of a drive left in its folder."""

import json
from pathlib import Path

import numpy as np

from pilot_eval.hosted.notes import LINE_FILE, TRACK_FILE, Tick
from pilot_eval.runs.processes import read_log

TIME = 0
POSITION = slice(1, 3)
SPEED = 3
COMFORT_COLUMNS = slice(4, 7)
CONTROL_COLUMNS = slice(7, 10)


def read_track(folder: Path) -> np.ndarray:
    """A row for each `Tick`. A process that was killed may have left half of a last line."""
    whole = read_log(folder / TRACK_FILE).split("\n")[:-1]
    ticks = np.array([Tick(**json.loads(line)) for line in whole], float)  # a null becomes NaN
    return ticks.reshape(-1, len(Tick._fields))


def has_invalid_control(ticks: np.ndarray) -> np.ndarray:
    return np.asarray(~np.isfinite(ticks[:, CONTROL_COLUMNS]).all(axis=1))


def read_line_m(folder: Path) -> np.ndarray:
    return np.reshape(json.loads(read_log(folder / LINE_FILE) or "[]"), (-1, 2))
