"""The per-user folder for what is slow to get: CARLA's towns, and what we work out from them."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar, cast

from platformdirs import user_cache_path

from pilot_core.files import write_whole

MOST_REMEMBERED = 64  # CARLA's towns a few times over, at up to 5 MB each
SOURCE_ROOT = Path(__file__).parents[1]
Value = TypeVar("Value")


def cache_folder(name: str) -> Path:
    return user_cache_path("carla-pilot") / name


def key_of(content: bytes, *sources: str) -> str:
    """Of a file, of our code that matches some patterns, and of the libraries that it uses."""
    digest = hashlib.sha256(content)
    for pattern in sources:
        for source in sorted(SOURCE_ROOT.glob(pattern)):
            digest.update(source.read_bytes())
    digest.update(" ".join(map(version, ("carla", "numpy", "scipy", "shapely"))).encode())
    return digest.hexdigest()


def remembered(key: str, work_out: Callable[[], Value]) -> Value:
    """`key` must cover all that the value depends on. A cache that cannot be used only slows."""
    path = cache_folder("surveys") / f"{key}.pickle"
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        value = cast(Value, pickle.loads(path.read_bytes()))
        with suppress(OSError):
            path.touch()  # so that what is in use is the last to go
        return value
    value = work_out()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, pickle.dumps(value))
        newest_first = sorted(path.parent.iterdir(), key=lambda kept: -kept.stat().st_mtime)
        for old in newest_first[MOST_REMEMBERED:]:
            old.unlink()
    return value
