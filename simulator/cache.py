"""The per-user folder for what is slow to get: CARLA's towns, and what we work out from them."""

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from platformdirs import user_cache_path

MOST_REMEMBERED = 64  # CARLA's towns a few times over, at up to 5 MB each
Value = TypeVar("Value")


def cache_folder(name: str) -> Path:
    return user_cache_path("carla-pilot") / name


def write_whole(path: Path, content: bytes) -> None:
    """Workers share the cache, so none may ever see half of a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.urandom(4).hex()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remembered(key: str, work_out: Callable[[], Value]) -> Value:
    """`key` must cover all that the value depends on. A cache that cannot be used only slows."""
    path = cache_folder("surveys") / f"{key}.pickle"
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        return cast(Value, pickle.loads(path.read_bytes()))
    value = work_out()
    with suppress(OSError):
        write_whole(path, pickle.dumps(value))
        newest_first = sorted(path.parent.iterdir(), key=lambda kept: -kept.stat().st_mtime)
        for old in newest_first[MOST_REMEMBERED:]:
            old.unlink()
    return value
