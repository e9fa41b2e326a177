"""A folder that belongs to one run. Several processes may work in it, each on parts of its own."""

import fcntl
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pilot_core.errors import InputError
from pilot_core.files import PARTIAL_SUFFIX, write_json
from pilot_eval.scoring.files import RUN_FILE

LOCK_FILE = "run.lock"  # byte 0 guards the shared files, and byte N + 1 guards part N


class Claim:
    def __init__(self, lock: BinaryIO) -> None:
        self._lock = lock

    @contextmanager
    def turn(self) -> Iterator[None]:
        fcntl.lockf(self._lock, fcntl.LOCK_EX, 1)
        try:
            yield
        finally:
            fcntl.lockf(self._lock, fcntl.LOCK_UN, 1)


@contextmanager
def claim_folder(
    out: Path, description: Mapping[str, object], parts: Iterable[int] = (0,)
) -> Iterator[Claim]:
    """`out` must be empty, or hold an earlier start of the very same run."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        strangers = [p for p in out.iterdir() if p.suffix != PARTIAL_SUFFIX and p.name != LOCK_FILE]
        if strangers and not (out / RUN_FILE).exists():
            raise InputError(f"{out} is not empty and holds no run. Choose another --out.")
        lock = (out / LOCK_FILE).open("ab")
    except OSError as error:
        raise InputError(f"Cannot use {out} for the results: {error.strerror}.") from error
    with lock:
        claim = Claim(lock)
        with claim.turn():
            _check_same_run(out, json.loads(json.dumps(description)))
        try:
            for part in parts:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, part + 1)
        except (BlockingIOError, PermissionError):
            raise InputError(f"Another command is already running in {out}.") from None
        yield claim


def _check_same_run(out: Path, description: dict[str, object]) -> None:
    if not (out / RUN_FILE).exists():
        write_json(out / RUN_FILE, description)
    try:
        earlier = dict(json.loads((out / RUN_FILE).read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{out / RUN_FILE} is damaged: {error}") from error
    if changed := [
        key for key in description | earlier if earlier.get(key) != description.get(key)
    ]:
        raise InputError(
            f"{out} holds a run with different {', '.join(changed)}. Choose another --out."
        )
