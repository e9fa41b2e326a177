"""Removes the files of a cache that no training will read again."""

import fcntl
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

USERS_FILE = "users.lock"
UNUSED_FOR_S = 30 * 24 * 3600
# A slot is one route's place for one set of settings. Nothing else in a folder is ever touched.
OUR_NAME = re.compile(r"(?:([0-9a-f]{12})-)?[0-9a-f]{24}\.(?:fault|safetensors)(?:\.\w+\.partial)?")


def use_and_tidy(wanted: Iterable[Path]) -> None:
    """Call it before looking for these files. A folder that is read-only stays as it is."""
    by_folder = dict[Path, set[Path]]()
    for path in wanted:
        by_folder.setdefault(path.parent, set()).add(path)
    for folder, paths in by_folder.items():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            users = _users_file(folder, folder.stat().st_ino)
            # A training that began with older code or data may still be reading its files.
            with suppress(BlockingIOError, PermissionError):
                fcntl.lockf(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove_outdated(folder, paths)
            fcntl.lockf(users, fcntl.LOCK_SH)


@cache
def _users_file(folder: Path, _inode: int) -> BinaryIO:
    """It stays open, and so locked, until this process ends."""
    return (folder / USERS_FILE).open("a+b")


def _remove_outdated(folder: Path, wanted: set[Path]) -> None:
    slots = {path.name.partition("-")[0] for path in wanted}
    for path in folder.iterdir():
        if path in wanted:
            path.touch()
        elif name := OUR_NAME.fullmatch(path.name):
            is_replaced = name[1] is None or name[1] in slots
            if is_replaced or time.time() - path.stat().st_mtime > UNUSED_FOR_S:
                path.unlink()
