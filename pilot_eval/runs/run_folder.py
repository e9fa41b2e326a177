"""A folder that belongs to one run. Several processes may work in it, each on parts of its own."""

import fcntl
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pilot_core.errors import InputError
from pilot_core.files import is_litter, write_json
from pilot_eval.runs.code import CODE_FILE, Code
from pilot_eval.scoring.files import RUN_FILE

LOCK_FILE = "run.lock"  # byte 0 guards the shared files, and byte N + 1 guards part N
CODE_KEYS = ("code_sha256", "model_sha256")  # `Code` can say which file is behind a change in these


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

    def is_alone(self) -> bool:
        """Whether no other process works on any part. Ask before taking a part."""
        try:
            fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 0, 1)
        except (BlockingIOError, PermissionError):
            return False
        fcntl.lockf(self._lock, fcntl.LOCK_UN, 0, 1)
        return True


@contextmanager
def claim_folder(
    out: Path,
    description: Mapping[str, object],
    code: Code,
    has_results: Callable[[], bool] = lambda: True,
    parts: Iterable[int] = (0,),
) -> Iterator[Claim]:
    """`out` must be empty, or hold an earlier start of the very same run.

    Until that has results, its code may change: the first start often only shows what to mend.
    """
    try:
        out.mkdir(parents=True, exist_ok=True)
        strangers = [
            path
            for path in out.iterdir()
            if not (is_litter(path) or path.name in (LOCK_FILE, CODE_FILE))
        ]
        if strangers and not (out / RUN_FILE).exists():
            raise InputError(f"{out} is not empty and holds no run. Choose another --out.")
        lock = (out / LOCK_FILE).open("ab")
    except OSError as error:
        raise InputError(f"Cannot use {out} for the results: {error.strerror}.") from error
    with lock:
        claim = Claim(lock)
        with claim.turn():
            is_begun = (out / RUN_FILE).exists()
            changed = _changed_keys(out, json.loads(json.dumps(description))) if is_begun else []
            if others := [key for key in changed if key not in CODE_KEYS]:
                raise _other_run(out, others)
            if not is_begun or (claim.is_alone() and not has_results()):
                code.write(out)
                write_json(out / RUN_FILE, description)
            elif not (out / CODE_FILE).exists():
                raise _other_run(out, ["code"])
            code.require_unchanged(out)
            try:
                for part in parts:
                    fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, part + 1)
            except (BlockingIOError, PermissionError):
                raise InputError(f"Another command is already running in {out}.") from None
        yield claim


def _changed_keys(out: Path, description: dict[str, object]) -> list[str]:
    try:
        earlier = dict(json.loads((out / RUN_FILE).read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{out / RUN_FILE} is damaged: {error}") from error
    return [key for key in description | earlier if earlier.get(key) != description.get(key)]


def _other_run(out: Path, keys: list[str]) -> InputError:
    return InputError(f"{out} holds a run with different {', '.join(keys)}. Choose another --out.")
