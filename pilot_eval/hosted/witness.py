"""Notes down any agent's drive, beside it: the truth that it reads never reaches the agent."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import carla
import numpy as np

from pilot_core.files import json_line, write_whole
from pilot_eval.hosted.blame import Blame, our_own_work
from pilot_eval.hosted.filming import Filming, drawn_by
from pilot_eval.hosted.notes import LINE_FILE, PROGRESS_FILE, TRACK_FILE, Tick, Turn, note_modules
from pilot_eval.hosted.world_logging import RoutePoint, WorldLogger

BEAT_S = 0.5  # of wall time, between writes of the progress file; a tick can be far shorter

TICKS_PER_LOOK = 20  # progress is only for display, so once a game second is enough
# More metres than a car covers between looks. The whole route could match a later pass nearby.
POINTS_PER_LOOK = 60


class Witness:
    def __init__(self, folder: Path, ego: carla.Vehicle, route: Iterable[RoutePoint]) -> None:
        self._folder, self._ego, points = folder, ego, list(route)
        self._line_m = np.round([(at.location.x, at.location.y) for at, _ in points], 2)
        self._world_log = WorldLogger(folder, ego, points)
        write_whole(folder / LINE_FILE, json.dumps(self._line_m.tolist()).encode())
        # By the line, so that an agent that aborts leaves its path.
        self._track = (folder / TRACK_FILE).open("w", buffering=1, encoding="utf-8")
        self._ticks = self._passed = 0
        self._beat_due_s = 0.0

    def watch(
        self,
        agent: Any,
        blame: Blame,
        video_encoder: list[str] | None,
        after_step: Callable[[float], None] = lambda time_s: None,
        before_destroy: Callable[[], None] = lambda: None,
    ) -> None:
        run_step, destroy = agent.run_step, agent.destroy
        filming = Filming(video_encoder, agent) if video_encoder else None
        note_modules(self._folder)

        def watched_step(data: dict[str, Any], time_s: float, *more: Any, **named: Any) -> Any:
            film = filming if filming and filming.wants(self._ticks) else None
            with our_own_work():
                self._world_log.add_tick(time_s)
                if film:
                    film.add_cameras(data)  # first, since the agent may change its data
            control = run_step(data, time_s, *more, **named)
            with our_own_work():
                tick = self._note(time_s, control)
            if film:
                with blame.agents_turn(Turn.STEP):
                    decision = drawn_by(agent)
                with our_own_work():
                    film.end_picture(decision, tick)
            after_step(time_s)
            return control

        def watched_destroy(*arguments: Any, **named: Any) -> None:
            with our_own_work():
                self._track.close()
                self._world_log.close()
                if filming:
                    filming.close()
                note_modules(self._folder)
                before_destroy()
            destroy(*arguments, **named)

        agent.run_step, agent.destroy = watched_step, watched_destroy

    def _note(self, time_s: float, control: carla.VehicleControl) -> Tick:
        transform, felt = self._ego.get_transform(), self._ego.get_acceleration()
        values = (
            *(time_s, transform.location.x, transform.location.y),
            self._ego.get_velocity().length(),
            felt.dot_2d(transform.get_forward_vector()),
            felt.dot_2d(transform.get_right_vector()),
            self._ego.get_angular_velocity().z,
            *(control.throttle, control.steer, control.brake),
        )
        tick = Tick(*(round(value, 4) for value in values))
        self._track.write(json_line(tick._asdict()))
        if self._ticks % TICKS_PER_LOOK == 0:
            ahead_m = self._line_m[self._passed : self._passed + POINTS_PER_LOOK]
            self._passed += int(np.linalg.norm(ahead_m - (tick.x_m, tick.y_m), axis=1).argmin())
        if time.monotonic() > self._beat_due_s:
            self._beat(tick)
        self._ticks += 1
        return tick

    def _beat(self, tick: Tick) -> None:
        self._beat_due_s = time.monotonic() + BEAT_S
        percent = 100 * self._passed / len(self._line_m)
        write_whole(self._folder / PROGRESS_FILE, f"{percent:.1f} {tick.time_s}".encode())
