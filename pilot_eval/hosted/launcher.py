"""Runs an official evaluator or a fork of one, its files unchanged, on any Python from 3.7."""

from __future__ import annotations

import importlib.util
import json
import sys
import traceback
from pathlib import Path
from types import ModuleType

from pilot_core.module_names import prefer_users_modules
from pilot_eval.hosted import actor_lookups, large_towns, machine
from pilot_eval.hosted.blame import refuse
from pilot_eval.hosted.guard import require_guard
from pilot_eval.hosted.supervising import Supervision, supervise


def restore_old_python() -> None:
    """The evaluators use `Element.getchildren` and `distutils`, which newer Pythons removed."""
    if sys.version_info >= (3, 12):
        import setuptools  # noqa: F401  (supplies distutils)
    if sys.version_info < (3, 9):
        return
    # Only the pure-Python class can regain a method.
    for name in [name for name in sys.modules if name.startswith("xml.etree")]:
        del sys.modules[name]
    sys.modules["_elementtree"] = None  # type: ignore[assignment]
    from xml.etree.ElementTree import Element

    Element.getchildren = lambda element: list(element)  # type: ignore[attr-defined]
    # A list, as the C class gives.
    Element.items = lambda element: list(element.attrib.items())  # type: ignore[method-assign,assignment,return-value]


def load(script: Path) -> ModuleType:
    sys.path.append(str(script.parent))  # a script may import its neighbours
    spec = importlib.util.spec_from_file_location(script.stem, script)
    assert spec
    assert spec.loader
    evaluator = sys.modules[script.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(evaluator)
    return evaluator


def run(
    script: Path, server_is_running: bool, planner_cache: Path, supervision: Supervision | None
) -> None:
    prefer_users_modules()
    restore_old_python()
    evaluator = load(script)
    large_towns.speed_up(planner_cache)
    actor_lookups.speed_up()
    machine.disarm(evaluator, may_start_server=not server_is_running)
    machine.shorten_watchdog_naps(evaluator)
    machine.find_weather_names(evaluator, script.parents[2])
    if server_is_running:
        machine.use_running_server(evaluator)
    if supervision:
        supervise(evaluator, supervision)
    evaluator.main()


def is_fault_of_installation(error: Exception) -> bool:
    """The evaluator lets through what goes wrong as it imports the agent. No server is to blame."""
    frames = traceback.extract_tb(error.__traceback__)
    was_importing = any(frame.name == "<module>" for frame in frames)
    return was_importing or isinstance(error, (ImportError, SyntaxError, FileNotFoundError))


def main(arguments: list[str]) -> None:
    """Takes the options as JSON, the evaluator's file, and its flags."""
    require_guard()
    options, sys.argv = json.loads(arguments[0]), arguments[1:]
    supervision = Supervision(*options["supervision"]) if options.get("supervision") else None
    try:
        run(Path(sys.argv[0]), options["server_is_running"], Path(options["cache"]), supervision)
    except Exception as error:
        if not is_fault_of_installation(error):
            raise
        cause = f"{type(error).__name__}: {error}"
        refuse(f"The evaluator or the agent does not load in {sys.executable}: {cause}")
