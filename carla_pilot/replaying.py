"""`replay`: a stretch of a recorded drive, rendered afterwards."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field, NonNegativeInt

from carla_pilot.choices import CLIP_FILE, CLIP_LEAD_IN_S, CLIP_S
from carla_pilot.console import console
from carla_pilot.keywords import AnyPath, AnyPaths, Keywords, Several
from carla_pilot.lookup import map_folders
from carla_pilot.runs.filming import film
from carla_pilot.runs.recorded import RecordedDrive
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


class _Request(Keywords, coerce_numbers_to_str=True):
    run: Path
    route: str | None
    repetition: NonNegativeInt
    from_: float | None = Field(ge=0, allow_inf_nan=False)
    seconds: float = Field(gt=0)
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
    out: AnyPath = CLIP_FILE,
    maps: AnyPaths | None = None,
) -> Replayed:
    """Render a stretch of one of a run's drives as an MP4, from its log.

    The keywords are the options of `carla-pilot replay`, with `from_` for `--from`. Without that,
    the clip starts shortly before the first infraction. Raises InputError for a drive with no log.
    """
    request = _Request.of(locals())
    _check_out(request.out)
    drive = RecordedDrive.of_run(request.run, request.route, request.repetition)
    times_s = _picture_times_s(drive, request.from_, request.seconds)
    try:
        film(drive, times_s, request.out, map_folders(request.maps))
    except OSError as error:
        raise InputError(f"Cannot write {request.out}: {error.strerror}.") from error
    from_s, to_s = times_s[0], times_s[-1] + 1 / PICTURES_PER_S
    events = [f"{m.time_s:.1f} s: {m.text}" for m in drive.marks if from_s <= m.time_s <= to_s]
    console.print(*events, f"Wrote {request.out}, from {from_s:.1f} s to {to_s:.1f} s", sep="\n")
    return Replayed(request.out, from_s, to_s, events)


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
