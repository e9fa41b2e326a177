"""What the witness of a drive leaves in its folder."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from pilot_core.files import write_json, write_whole

TRACK_FILE = "track.jsonl"
LINE_FILE = "route_line.json"
WORLD_FILE = "world.jsonl.gz"  # every actor and light near the ego
VENUE_FILE = "venue.json"  # what the supervisor knows of the town
DRIVE_LOG_FILE = "drive.jsonl"  # of our learned agent's decisions
VIDEO_FILE = "video.mp4"
PROGRESS_FILE = "progress"  # the percentage driven and the game time, kept fresh as a sign of life
DECLARED_TRACK_FILE = "declared_track"  # the leaderboard's track, such as SENSORS or MAP
SENSORS_FILE = "sensors.json"
SKIPPED_FILE = "skipped_scenarios"  # their types, one to a line
MODULES_FILE = "modules"  # the files that the process has imported, one to a line
TURN_FILE = "turn"
AGENT_ERROR_FILE = "agent_error"
LONGEST_CAUSE = 500  # characters of an error's message, all of which is in the log


class Turn(Enum):
    """Whose code is running. Each is one letter, so that it is written in one step."""

    OURS = "o"  # or the evaluator's
    IMPORT = "i"
    SETUP = "s"
    STEP = "r"
    DESTROY = "d"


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


class ActorState(NamedTuple):
    """One actor at one frame of the world log, in the world's coordinates."""

    x_m: float
    y_m: float
    z_m: float
    pitch_deg: float
    yaw_deg: float
    roll_deg: float
    vx_mps: float = 0.0
    vy_mps: float = 0.0
    vz_mps: float = 0.0
    lamps: float = 0  # a vehicle's `VehicleLightState` bits, or a light's `TrafficLightState`
    hand_brake: float = 0
    doors: float = 0  # a bit for each `VehicleDoor` that is open


def note_declared_track(folder: Path, track: Any) -> str:
    """Takes a member of any evaluator's `Track`, or its name, and returns the name."""
    name = str(getattr(track, "value", track))
    write_whole(folder / DECLARED_TRACK_FILE, name.encode())
    return name


def note_sensors(folder: Path, specs: Any) -> None:
    """A spec may hold NumPy's numbers."""
    write_json(folder / SENSORS_FILE, json.loads(json.dumps(specs, default=str)))


def note_skipped(folder: Path, kinds: Iterable[str]) -> None:
    write_whole(folder / SKIPPED_FILE, "\n".join(kinds).encode())


def note_modules(folder: Path) -> None:
    """An agent may import by a path or a name that it works out as it runs."""
    # Not getattr, which would make a lazy module import itself.
    spaces = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
    files = (space.get("__file__") for space in spaces)
    # The supervisor may have another Python, and would not know this one's library.
    standard = str(Path(json.__file__).parents[1])
    named = (file for file in files if isinstance(file, str) and not file.startswith(standard))
    paths = (str(Path(file).absolute()) for file in named)
    write_whole(folder / MODULES_FILE, "\n".join(paths).encode(errors="replace"))
