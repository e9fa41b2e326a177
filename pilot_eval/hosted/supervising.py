"""What `eval` adds to an official evaluator, to learn how a route went. No rule changes."""

from __future__ import annotations

import importlib
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from pilot_eval.hosted import machine, notes
from pilot_eval.hosted.blame import Blame, note_agents_fault, our_own_work, refuse
from pilot_eval.hosted.witness import Witness


class Supervision(NamedTuple):
    """What `eval` adds to the evaluator's own flags."""

    folder: str
    traffic_manager_port: int
    takes_agents_track: bool
    video_encoder: list[str] | None
    max_game_s: float | None


def supervise(evaluator: ModuleType, supervision: Supervision) -> None:
    folder = Path(supervision.folder)
    blame = Blame(folder)
    machine.keep_traffic_manager_port(evaluator, supervision.traffic_manager_port)
    machine.end_scenario_thread(evaluator)
    # The agent's is the only module that an evaluator's own file imports by name.
    machine.replace_for(evaluator, importlib, import_module=blame.import_agent)
    _choose_track(evaluator, supervision)
    _note_skipped_scenarios(evaluator, folder)
    _add_witness(evaluator, supervision, blame)


def _choose_track(evaluator: ModuleType, supervision: Supervision) -> None:
    """An agent declares its track only in `setup`, long after the evaluator has read `--track`."""
    validate, folder = evaluator.validate_sensor_configuration, Path(supervision.folder)

    def validate_on_track(sensors: object, agents_track: object, flag: str) -> Any:
        with our_own_work():
            declared = notes.note_declared_track(folder, agents_track)
            notes.note_sensors(folder, sensors)
        track = declared if supervision.takes_agents_track else flag
        try:
            return validate(sensors, agents_track, track)
        except Exception as error:
            note_agents_fault(folder, f"{type(error).__name__}: {error}")
            raise

    vars(evaluator)["validate_sensor_configuration"] = validate_on_track


def _note_skipped_scenarios(evaluator: ModuleType, folder: Path) -> None:
    """From the route's own lists: a scenario that is neither built nor waiting was dropped."""
    route_class: Any = getattr(evaluator, "RouteScenario", None)
    build_scenarios = getattr(route_class, "build_scenarios", None)
    noted: list[str] = []
    if not build_scenarios:
        return

    def build_and_note(route: Any, *arguments: Any, **named: Any) -> None:
        build_scenarios(route, *arguments, **named)
        kept = [built.config for built in route.list_scenarios]
        kept += route.missing_scenario_configurations
        skipped = [config.type for config in route.config.scenario_configs if config not in kept]
        if skipped != noted:
            noted[:] = skipped
            with our_own_work():
                notes.note_skipped(folder, skipped)

    route_class.build_scenarios = build_and_note


def _add_witness(evaluator: ModuleType, supervision: Supervision, blame: Blame) -> None:
    load_scenario = evaluator.ScenarioManager.load_scenario

    def load_and_watch(manager: Any, scenario: Any, agent: Any, *more: object) -> None:
        def stop_when_due(time_s: float) -> None:
            if supervision.max_game_s and time_s >= supervision.max_game_s:
                manager._running = False  # as the evaluator's own handler of Ctrl-C does

        def write_results() -> None:
            """The evaluator would write them only after `destroy`, which may never return."""
            if hasattr(manager, "_statistics_manager"):
                manager._statistics_manager.write_statistics()

        try:
            load_scenario(manager, scenario, agent, *more)
        except (KeyError, TypeError, ValueError) as error:  # the server's are RuntimeErrors
            refuse(f"The agent's sensors cannot be mounted: {type(error).__name__}: {error}")
        witness = Witness(Path(supervision.folder), scenario.ego_vehicles[0], scenario.route)
        witness.watch(agent, blame, supervision.video_encoder, stop_when_due, write_results)

    evaluator.ScenarioManager.load_scenario = load_and_watch
