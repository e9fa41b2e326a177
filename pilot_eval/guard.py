"""Preloads `client_guard.c`, without which a Traffic Manager is unsafe to create."""

import os
from importlib.util import find_spec
from pathlib import Path

from pilot_eval.hosted.guard import require_guard as require_guard


def prepend(environment: dict[str, str], variable: str, *entries: object) -> None:
    parts = (*map(str, entries), environment.get(variable))
    environment[variable] = os.pathsep.join(filter(None, parts))


def guarded_environment() -> dict[str, str]:
    """This process's environment, with the guard preloaded."""
    return _preloading("_client_guard")


def server_environment() -> dict[str, str]:
    """With only the part that keeps ports on loopback. The rest could crash Unreal."""
    return _preloading("_server_guard")


def _preloading(name: str) -> dict[str, str]:
    spec = find_spec(f"pilot_eval.{name}")
    if spec is None or spec.origin is None:
        raise RuntimeError("The guard library is not built. Install carla-pilot with pip.")
    library, environment = Path(spec.origin), dict(os.environ)
    # LD_PRELOAD cannot hold a path with a space in it, but LD_LIBRARY_PATH can.
    prepend(environment, "LD_LIBRARY_PATH", library.parent)
    prepend(environment, "LD_PRELOAD", library.name)
    return environment
