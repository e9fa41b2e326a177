"""Films a recorded drive. As a program, it completes the video in a route's folder."""

import sys
from collections.abc import Iterable
from itertools import repeat
from pathlib import Path

import av
import numpy as np

from carla_pilot.runs.recorded import RecordedDrive
from carla_pilot.town_roads import town_of
from data_collection.episodes.clip import ClipWriter
from data_collection.episodes.playback import Playback, world_for
from pilot_core.errors import InputError
from pilot_eval.hosted.filming import TICKS_PER_PICTURE
from pilot_eval.hosted.notes import VIDEO_FILE
from pilot_eval.runs import track
from pilot_eval.runs.video import BAR_HEIGHT_PX
from pilot_sim.scene.scene import Scene


def film(
    drive: RecordedDrive,
    times_s: list[float],
    out: Path,
    maps: list[Path],
    filmed: Iterable[np.ndarray | None] = repeat(None),
) -> None:
    """One picture for each time. `filmed` is as for `ClipWriter.add`."""
    world = world_for(drive.log, town_of(drive.log.venue, maps))
    playback = Playback(drive.log, world)
    playback.show(times_s[0])
    with ClipWriter(
        out,
        world,
        Scene(world),
        playback.ego,
        route_m=drive.log.route_m,
        span_s=(times_s[0], times_s[-1]),
        sensors=drive.sensors,
        marks=drive.marks,
    ) as clip:
        for time_s, decision, own in zip(
            times_s, drive.decisions_at(times_s), filmed, strict=False
        ):
            playback.show(time_s)
            clip.add(drive.tick_at(time_s), decision, own)


def complete_video(folder: Path) -> None:
    """Adds the true views to the agent's own. Only after a drive are its infractions known."""
    drive = RecordedDrive.of_folder(folder)
    times_s = drive.witnessed.ticks[::TICKS_PER_PICTURE, track.TIME].tolist()
    with av.open(folder.resolve() / VIDEO_FILE) as video:
        frames = (frame.to_ndarray(format="bgr24") for frame in video.decode(video=0))
        film(drive, times_s, folder / VIDEO_FILE, [], (bgr[:-BAR_HEIGHT_PX] for bgr in frames))


if __name__ == "__main__":
    try:
        complete_video(Path(sys.argv[1]))
    except InputError as error:
        sys.exit(str(error))
