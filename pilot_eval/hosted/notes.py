"""What the witness of a drive leaves in its folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from pilot_core.files import write_whole

TRACK_FILE = "track.jsonl"
LINE_FILE = "route_line.json"
VIDEO_FILE = "video.mp4"
PROGRESS_FILE = "progress"  # the percentage driven and the game time, kept fresh as a sign of life
DECLARED_TRACK_FILE = "declared_track"  # the leaderboard's track, such as SENSORS or MAP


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


def note_declared_track(folder: Path, track: Any) -> str:
    """Takes a member of any evaluator's `Track`, or its name, and returns the name."""
    name = str(getattr(track, "value", track))
    write_whole(folder / DECLARED_TRACK_FILE, name.encode())
    return name
