"""The Python that runs the evaluator and the agent: ours, or the one in the user's environment."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from platform import python_version

from pilot_core.errors import InputError
from pilot_eval import hosted

START_FILE = Path(hosted.__file__).with_name("start.py")
PROBE_TIMEOUT_S = 120


@dataclass(frozen=True)
class Host:
    python: str
    work_dir: Path | None  # the current folder, if none is given
    python_version: str
    client_version: str
    py_trees_version: str | None

    @property
    def is_ours(self) -> bool:
        return self.python == sys.executable


def hosted_command(python: str, module: str, *arguments: object) -> list[str]:
    return [python, "-u", str(START_FILE), module, *map(str, arguments)]


def find_host(agent_python: Path | None = None, work_dir: Path | None = None) -> Host:
    if work_dir and not work_dir.is_dir():
        raise InputError(f"--work-dir must be a folder, and {work_dir} is not one.")
    folder = work_dir.resolve() if work_dir else None
    if not agent_python:
        return Host(sys.executable, folder, python_version(), version("carla"), _our_py_trees())
    if not (found := shutil.which(agent_python)):
        raise InputError(
            f"--agent-python must be a Python program, such as ENV/bin/python, not {agent_python}."
        )
    # Not resolved: a virtual environment's Python is a link to one that lacks its packages.
    python = os.path.abspath(found)  # noqa: PTH100
    versions = _probe(python, folder)
    return Host(python, folder, versions["python"], versions["carla"], versions.get("py_trees"))


def _our_py_trees() -> str | None:
    try:
        return version("py_trees")
    except PackageNotFoundError:
        return None


def _probe(python: str, work_dir: Path | None) -> dict[str, str]:
    try:
        done = subprocess.run(
            hosted_command(python, "probe"),
            cwd=work_dir,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PROBE_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"--agent-python {python} does not run: {error}") from error
    try:
        return dict(json.loads(done.stdout.splitlines()[-1]))
    except (IndexError, ValueError, TypeError):
        said = "".join(done.stderr.strip().splitlines()[-1:]) or "nothing"
        raise InputError(
            f"--agent-python must be Python 3.7 or later with the `carla` client. {python} said: "
            f"{said}"
        ) from None
