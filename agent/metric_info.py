"""Bench2Drive's comfort tool reads a file that each agent has to write for itself."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

SAVE_NAME_START = "+RouteScenario_"


class MetricLog:
    """It alone holds these privileged values, and gives them to nothing but its file."""

    def __init__(self, config: str, read: Callable[[], object] | None) -> None:
        _, is_named, name = config.rpartition(SAVE_NAME_START)
        folder = os.environ.get("SAVE_PATH")
        self._read = read if is_named and folder else None
        # Parts of the name come from a routes file, so it must not steer the path.
        name = SAVE_NAME_START[1:] + re.sub(r"[/\0]", "_", name)
        self._path = Path(folder or "", name, "metric_info.json")
        self._steps: list[object] = []

    def add_step(self) -> None:
        if self._read:
            self._steps.append(self._read())

    def write(self) -> None:
        if self._read:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps(dict(enumerate(self._steps))), encoding="utf-8")
