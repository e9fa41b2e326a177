"""Puts another driver at the wheel of a recorded drive, and films what it does."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from agent.settings import PilotSettings
from carla_pilot.runs.recorded import RecordedDrive
from carla_pilot.town_roads import town_file
from data_collection.episodes.clip import ClipWriter, InfractionMark, TakenDecision
from data_collection.episodes.grounds import TownData
from data_collection.episodes.playback import grounds_for
from data_collection.episodes.rerun import Rerun
from data_collection.episodes.stepping import Equipment
from data_collection.episodes.wheel import at_the_wheel
from pilot_core.clock import TICK_S
from pilot_core.frames import arc_lengths_m
from pilot_core.wording import in_kmh
from pilot_eval.hosted.notes import Tick
from pilot_eval.runs import track
from pilot_eval.runs.video import PICTURES_PER_S
from planner.control import Control

if TYPE_CHECKING:
    from agent.learned_driver import LearnedDriver

TICKS_PER_CLIP_PICTURE = round(1 / PICTURES_PER_S / TICK_S)


class Takeover(NamedTuple):
    to_s: float
    marks: list[InfractionMark]
    outcome: str


def take_over(
    drive: RecordedDrive,
    pilot: PilotSettings | None,
    span_s: tuple[float, float],
    out: Path,
    maps: list[Path],
) -> Takeover:
    """The expert drives, unless there is a `pilot`."""
    learner, equipment, (from_s, to_s) = None, Equipment(), span_s
    if pilot:
        from agent.learned_driver import LearnedDriver  # the expert alone needs no torch

        learner = LearnedDriver(pilot)
        equipment = Equipment(learner.rig, also_observed_every=learner.ticks_per_plan)
    grounds = grounds_for(drive.log, TownData(town_file(drive.log.venue, maps)))
    rerun = Rerun(grounds, drive.witnessed, equipment, from_s)
    specs, body = learner.rig.specs() if learner else [], rerun.car.body
    with ClipWriter(
        out,
        grounds.world,
        grounds.scene,
        body,
        route_m=drive.log.route_m,
        span_s=span_s,
        sensors=specs,
    ) as clip:
        filming, next_controls = (
            _Filming(rerun, learner, clip, span_s),
            at_the_wheel(rerun, learner),
        )
        while not rerun.is_over and rerun.time_s < to_s:
            control_now = next_controls()
            rerun.step(lambda control_now=control_now: filming.add(control_now()))  # type: ignore[misc]
        if rerun.is_over:  # what ended it came after its last picture
            filming.mark()
    return Takeover(filming.ticks[-1].time_s + TICK_S, clip.marks, _outcome(drive, filming, rerun))


class _Filming:
    def __init__(
        self,
        rerun: Rerun,
        learner: "LearnedDriver | None",
        clip: ClipWriter,
        span_s: tuple[float, float],
    ) -> None:
        self._rerun, self._learner, self.clip, self._span_s = rerun, learner, clip, span_s
        self._decision: TakenDecision | None = None
        self.ticks: list[Tick] = []
        self._marked = self._touched = 0

    def add(self, control: Control) -> Control:
        rerun, learner, time_s = self._rerun, self._learner, self._rerun.time_s
        if learner and rerun.ticks % learner.ticks_per_plan == 0:
            self._decision = TakenDecision(learner.described_decision(), time_s, rerun.pose)
        if self._span_s[0] - TICK_S / 2 < time_s < self._span_s[1] - TICK_S / 2:
            x_m, y_m, _ = rerun.pose
            asked = control.throttle, control.steer, control.brake
            self.ticks.append(Tick(time_s, x_m, y_m, rerun.ego.speed_mps, 0, 0, 0, *asked))
            self.mark()
            if len(self.ticks) % TICKS_PER_CLIP_PICTURE == 1:
                self.clip.add(self.ticks[-1], self._decision)
        return control

    def mark(self) -> None:
        """Every contact counts here, even one that an evaluator would pass over."""
        rerun, place_m = self._rerun, self._rerun.pose[:2]
        for other, at_s in list(rerun.touched.items())[self._touched :]:
            speeds = f"{in_kmh(rerun.ego.speed_mps)} and {in_kmh(math.hypot(*other.velocity_mps))}"
            text = f"The ego and a {other.blueprint.type_id} collided, at {speeds}."
            self.clip.marks.append(InfractionMark(at_s, place_m, text))
        for at_s, (key, message) in rerun.infractions[self._marked :]:
            if not key.startswith("collisions"):
                self.clip.marks.append(InfractionMark(at_s, place_m, f"{message}."))
        self._marked, self._touched = len(rerun.infractions), len(rerun.touched)


def _outcome(drive: RecordedDrive, filming: _Filming, rerun: Rerun) -> str:
    ticks, then = filming.ticks, drive.witnessed
    first, last = then.tick_at(ticks[0].time_s), then.tick_at(ticks[-1].time_s)
    before_m = arc_lengths_m(then.ticks[first : last + 1, track.POSITION])[-1]
    now_m = arc_lengths_m(np.array([(tick.x_m, tick.y_m) for tick in ticks]))[-1]
    count = len(filming.clip.marks)
    faults = {0: "no collision or infraction", 1: "1 fault"}.get(count, f"{count} faults")
    arrived = " It reached the end of the route." * (rerun.ego.completion_percent >= 100)
    return (
        f"The new driver went {now_m:.0f} m in {len(ticks) * TICK_S:.1f} s, with {faults}."
        f"{arrived} The recorded one went {before_m:.0f} m. Recorded traffic does not react."
    )
