"""What the witness of a drive leaves in its folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

TRACK_FILE, LINE_FILE, VIDEO_FILE = "track.jsonl", "route_line.json", "video.mp4"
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


def write_whole(path: Path, text: str) -> None:
    """The supervisor reads these files meanwhile, and must never find half of one."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def note_declared_track(folder: Path, track: Any) -> str:
    """Takes a member of any evaluator's `Track`, or its name, and returns the name."""
    name = str(getattr(track, "value", track))
    write_whole(folder / DECLARED_TRACK_FILE, name)
    return name
