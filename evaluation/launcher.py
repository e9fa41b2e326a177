"""Runs an official evaluator, its files unchanged, on a current Python."""

import importlib.util
import json
import sys
from pathlib import Path
from typing import Any

from evaluation import bench2drive
from evaluation.guard import require_guard


def restore_old_elements() -> None:
    """Python 3.9 removed `Element.getchildren`, and only the pure-Python class can regain it."""
    for name in [name for name in sys.modules if name.startswith("xml.etree")]:
        del sys.modules[name]
    sys.modules["_elementtree"] = None  # type: ignore[assignment]
    from xml.etree.ElementTree import Element

    Element.getchildren = lambda element: list(element)  # type: ignore[attr-defined]
    # A list, as the C class gives.
    Element.items = lambda element: list(element.attrib.items())  # type: ignore[method-assign,assignment,return-value]


def add_witness(manager: Any, folder: Path, video: bool) -> None:
    from evaluation.witness import Witness

    load_scenario = manager.load_scenario

    def load_and_watch(self: Any, scenario: Any, agent: Any, *more: object) -> None:
        load_scenario(self, scenario, agent, *more)
        route = (transform for transform, _ in scenario.route)
        Witness(folder, scenario.ego_vehicles[0], route, video).watch(agent)

    manager.load_scenario = load_and_watch


def run(
    script: Path, server_is_running: bool, witness_folder: str | None = None, video: bool = False
) -> None:
    spec = importlib.util.spec_from_file_location(script.stem, script)
    assert spec
    assert spec.loader
    evaluator = sys.modules[script.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(evaluator)
    if bench2drive.is_evaluator(script):
        bench2drive.adapt(evaluator, script, server_is_running)
    if witness_folder:
        add_witness(evaluator.ScenarioManager, Path(witness_folder), video)
    evaluator.main()


if __name__ == "__main__":
    require_guard()
    restore_old_elements()
    import setuptools  # noqa: F401  (supplies distutils, which Python 3.12 removed)

    _, options, *sys.argv = sys.argv
    run(Path(sys.argv[0]), **json.loads(options))
