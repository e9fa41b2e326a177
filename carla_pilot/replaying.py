"""`replay`: a stretch of a recorded drive, rendered afterwards."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from agent.settings import PilotSettings
from carla_pilot.choices import CLIP_FILE, CLIP_LEAD_IN_S, CLIP_S
from carla_pilot.console import console
from carla_pilot.keywords import AnyPath, AnyPaths, Keywords, NameOrPath, Several
from carla_pilot.lookup import map_folders
from carla_pilot.runs.filming import film
from carla_pilot.runs.recorded import RecordedDrive
from leaderboard_configs import WEIGHTS
from pilot_core.errors import InputError
from pilot_core.module_names import modules_of
from pilot_eval.runs.video import PICTURES_PER_S


@dataclass(frozen=True)
class Replayed:
    """The times are the game's, as in the report."""

    out: Path
    from_s: float
    to_s: float
    events: list[str]  # what went wrong in that stretch, in words
    outcome: str = ""  # how another driver fared, if one took the wheel


class _Request(Keywords, coerce_numbers_to_str=True):
    run: Path
    route: str | None
    repetition: NonNegativeInt
    from_: float | None = Field(ge=0, allow_inf_nan=False)
    seconds: float = Field(gt=0)
    agent: Literal["learned", "blind", "expert"] | None
    weights: Path | None
    model: NameOrPath | None
    out: Path
    maps: Several[Path]


@modules_of(ours=True)
def replay(
    run: AnyPath,
    *,
    route: str | int | None = None,
    repetition: int = 0,
    from_: float | None = None,
    seconds: float = CLIP_S,
    agent: str | None = None,
    weights: AnyPath | None = None,
    model: AnyPath | None = None,
    out: AnyPath = CLIP_FILE,
    maps: AnyPaths | None = None,
) -> Replayed:
    """Render a stretch of one of a run's drives as an MP4, from its log.

    The keywords are the options of `carla-pilot replay`, with `from_` for `--from`. Without that,
    the clip starts shortly before the first infraction. With `agent`, `weights` or `model`, that
    driver takes the wheel there. Raises InputError for a drive with no log.
    """
    request = _Request.of(locals())
    _check_out(request.out)
    drive = RecordedDrive.of_run(request.run, request.route, request.repetition)
    times_s = _picture_times_s(drive, request.from_, request.seconds)
    from_s, to_s, maps = times_s[0], times_s[-1] + 1 / PICTURES_PER_S, map_folders(request.maps)
    try:
        if request.agent or request.weights or request.model:
            from carla_pilot.runs.taking_over import take_over  # slow to import

            pilot = _pilot(request)
            to_s, marks, outcome = take_over(drive, pilot, (from_s, to_s), request.out, maps)
        else:
            film(drive, times_s, request.out, maps)
            marks, outcome = drive.marks, ""
    except OSError as error:
        raise InputError(f"Cannot write {request.out}: {error.strerror}.") from error
    events = [f"{m.time_s:.1f} s: {m.text}" for m in marks if from_s <= m.time_s <= to_s]
    wrote = f"Wrote {request.out}, from {from_s:.1f} s to {to_s:.1f} s"
    console.print(*events, *filter(None, (outcome, wrote)), sep="\n")
    return Replayed(request.out, from_s, to_s, events, outcome)


def _pilot(request: _Request) -> PilotSettings | None:
    if request.agent == "expert":
        if request.weights or request.model:
            raise InputError("--weights and --model are only for --agent learned or blind.")
        return None
    from carla_pilot.runs.learner import Learner  # the expert alone needs no torch

    learner = Learner.tried(request.weights or WEIGHTS[request.agent or "learned"], request.model)
    learner.say_which_gates_are_off()
    return learner.settings_with(learner.weights, learner.default_settings)


def _check_out(out: Path) -> None:
    if out.suffix.lower() != ".mp4" or out.is_dir():
        raise InputError(f"--out must name a file that ends in .mp4, and {out} does not.")
    if not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: there is no folder {out.parent}.")


def _picture_times_s(drive: RecordedDrive, from_s: float | None, seconds: float) -> list[float]:
    """A stretch that runs past the drive's end is cut there."""
    first_s, last_s = drive.log.times_s[[0, -1]].tolist()
    if from_s is None:
        from_s = min((mark.time_s for mark in drive.marks), default=0.0) - CLIP_LEAD_IN_S
        from_s = min(from_s, last_s)
    if from_s > last_s:
        raise InputError(f"--from is {from_s:g} s, but the drive's log ends at {last_s:.2f} s.")
    from_s = max(from_s, first_s)
    count = min(seconds * PICTURES_PER_S, (last_s - from_s) * PICTURES_PER_S + 1)
    return list((from_s + np.arange(max(int(count + 1e-6), 1)) / PICTURES_PER_S).tolist())
