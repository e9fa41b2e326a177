"""Drives an episode to its end, with the expert or a model at the wheel, and records it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from data_collection.dataset.records import EgoTick
from data_collection.disturbance import Disturbance
from data_collection.episodes.stepping import SteppedCar
from data_collection.expert.planning import ExpertDecision
from data_collection.expert.snapshot import Snapshot
from data_collection.recorder import Recorder
from planner.control import Control

if TYPE_CHECKING:
    from agent.learned_driver import LearnedDriver  # the expert alone needs no torch


NextControls = Callable[[], Callable[[], Control]]  # at each step, what `SteppedCar.step` takes


def drive_to_the_end(
    episode: SteppedCar,
    next_controls: NextControls,
    disturbance: Disturbance | None = None,
    recorder: Recorder | None = None,
) -> None:
    def ask_expert() -> tuple[Snapshot, ExpertDecision]:
        episode.world.send_pictures()
        return episode.expert()

    def control_now() -> Control:
        control, sensors, time_s = driver(), episode.sensors, episode.time_s
        if disturbance:
            control = disturbance.apply(control, episode.ego.speed_mps, time_s)
        if recorder and sensors:
            tick = EgoTick.of(
                episode.world.frame, time_s, episode.pose, episode.forward_mps, control
            )
            recorder.add_tick(tick, sensors, ask_expert)
        return control

    if recorder:
        recorder.start(episode.reader)
    while not (episode.is_over or episode.is_out_of_time):
        driver = next_controls()
        episode.step(control_now)
    if recorder:
        recorder.close()


def at_the_wheel(episode: SteppedCar, learner: "LearnedDriver | None") -> NextControls:
    """The learner, or else the expert."""
    if learner is None:
        return lambda: episode.following(episode.expert()[1].plan)
    sensors = episode.sensors
    assert sensors
    return lambda: lambda: learner.step(sensors, episode.time_s)
