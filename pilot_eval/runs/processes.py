"""Child processes that cannot outlive their parent, and ports for them."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from platformdirs import user_cache_path

PLANNER_CACHE = user_cache_path("carla-pilot") / "planners"
BYTECODE_CACHE = PLANNER_CACHE.with_name("bytecode")
BYTECODE_KEPT_S = 30 * 24 * 3600
LOOPBACK = "127.0.0.1"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
UNCLAIMED_PORTS = range(10_000, 32_000, 4)  # below those that Linux gives to outgoing connections
# Like `python -m`, but a folder such as ./agent in the user's directory cannot shadow ours.
_RUN_MODULE = (
    "import runpy, sys; sys.path[:] = filter(None, sys.path); "
    "runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)"
)
# Leaves a watcher in the command's group. Its input ends when we do, even by SIGKILL, and it then
# ends the group, including what a script such as CarlaUE4.sh has started.
_WATCHED = 'exec 3<&0 </dev/null; ( (read -r _ <&3; kill -KILL 0) & ); exec "$@" 3<&-'


def module_command(module: str, *arguments: object) -> list[str]:
    return [sys.executable, "-u", "-c", _RUN_MODULE, module, *map(str, arguments)]


@contextlib.contextmanager
def child(
    command: list[str], log: Path, environment: Mapping[str, str], cwd: Path | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a command in a process group of its own, and end the whole group on leaving."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "sh", *command],
            env=_keeping_bytecode(environment),
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    with process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _keeping_bytecode(environment: Mapping[str, str]) -> dict[str, str]:
    """Containers often forbid .pyc files beside the source. Compiling costs seconds a route."""
    kept = dict(environment)
    if kept.pop("PYTHONDONTWRITEBYTECODE", None):
        kept.setdefault("PYTHONPYCACHEPREFIX", str(BYTECODE_CACHE))
    return kept


def forget_old_bytecode() -> None:
    """It gains files with every agent and checkout. One that is still needed is made again."""
    for path in BYTECODE_CACHE.rglob("*.pyc"):
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > BYTECODE_KEPT_S:
                path.unlink()


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def free_port(in_a_row: int = 1) -> int:
    while True:
        first = random.SystemRandom().choice(UNCLAIMED_PORTS)
        if all(map(is_free, range(first, first + in_a_row))):
            return first


def read_log(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
