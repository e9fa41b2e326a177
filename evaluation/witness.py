"""Notes down any agent's drive, beside it: the truth that it reads never reaches the agent."""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import carla
import numpy as np

from evaluation import track
from evaluation.results import write_json

if TYPE_CHECKING:
    from evaluation.video import DriveVideo

BEAT_S, TICKS_PER_LOOK, LOOK_AHEAD_POINTS = 0.5, 20, 60


class Witness:
    def __init__(
        self, folder: Path, ego: carla.Vehicle, route: Iterable[carla.Transform], video: bool
    ) -> None:
        self._folder, self._ego, self._wants_video = folder, ego, video
        self._line_m = np.round([(point.location.x, point.location.y) for point in route], 2)
        write_json(folder / track.LINE_FILE, self._line_m.tolist())
        self._track = (folder / track.TRACK_FILE).open("w", encoding="utf-8")
        self._video: DriveVideo | None = None
        self._ticks = self._passed = 0
        self._beat_due_s = 0.0

    def watch(self, agent: Any) -> None:
        run_step, destroy = agent.run_step, agent.destroy
        if self._wants_video:
            from evaluation.video import DriveVideo

            self._video = DriveVideo(self._folder / track.VIDEO_FILE, agent)

        def watched_step(data: dict[str, Any], time_s: float, *more: object) -> Any:
            pictures = self._video.pictures_in(data) if self._video else []
            control = run_step(data, time_s, *more)
            tick = self._note(time_s, control)
            if self._video:
                self._video.add(tick, pictures)
            return control

        def watched_destroy(*arguments: object) -> None:
            self._track.close()
            if self._video:
                self._video.close()
            destroy(*arguments)

        agent.run_step, agent.destroy = watched_step, watched_destroy

    def _note(self, time_s: float, control: carla.VehicleControl) -> track.Tick:
        transform, felt = self._ego.get_transform(), self._ego.get_acceleration()
        values = (
            *(time_s, transform.location.x, transform.location.y),
            self._ego.get_velocity().length(),
            felt.dot_2d(transform.get_forward_vector()),
            felt.dot_2d(transform.get_right_vector()),
            self._ego.get_angular_velocity().z,
            *(control.throttle, control.steer, control.brake),
        )
        tick = track.Tick(*(round(value, 4) for value in values))
        print(json.dumps(tick._asdict()), file=self._track)
        if self._ticks % TICKS_PER_LOOK == 0:
            ahead_m = self._line_m[self._passed : self._passed + LOOK_AHEAD_POINTS]
            self._passed += int(np.linalg.norm(ahead_m - (tick.x_m, tick.y_m), axis=1).argmin())
        if time.monotonic() > self._beat_due_s:
            self._beat(tick)
        self._ticks += 1
        return tick

    def _beat(self, tick: track.Tick) -> None:
        self._beat_due_s = time.monotonic() + BEAT_S
        partial = self._folder / f"{track.PROGRESS_FILE}.partial"
        partial.write_text(f"{100 * self._passed / len(self._line_m):.1f} {tick.time_s}")
        partial.replace(self._folder / track.PROGRESS_FILE)
