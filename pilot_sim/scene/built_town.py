"""All of a town's fixed triangles for one seed, in a file of the cache.

The file is mapped and not read, so processes share it, and only the parts in use take memory.
"""

import pickle
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from pilot_core.files import write_whole
from pilot_sim.cache import cache_folder
from pilot_sim.scene.mesh import Mesh
from pilot_sim.world.grid import Cell

MOST_CACHED_BYTES = 2 * 2**30  # Town12 with eight seeds
TRIANGLE = np.dtype(
    [("triangles_m", "<f4", (3, 3)), ("paint", "u1", 4), ("tags", "u1"), ("actor_ids", "<u4")],
    align=True,
)


def built_town(
    key: str, tiles: Iterable[Cell], build: Callable[[Cell], Mesh]
) -> Callable[[Cell], Mesh]:
    """A quicker `build`. `key` must cover all that it depends on.

    A cache that cannot be used only slows.
    """
    path = cache_folder("scenery") / f"{key}.triangles"
    try:
        if not path.exists():
            _write_once(path, tiles, build)
        with path.open("rb") as file:
            rows_of, count = pickle.load(file)
            rows = np.asarray(np.memmap(file, TRIANGLE, "r", file.tell(), count))
    except (OSError, ValueError, EOFError, pickle.UnpicklingError):
        with suppress(OSError):
            path.unlink()  # it is cut short, so the next process makes it anew
        return build
    with suppress(OSError):
        path.touch()  # so that what is in use is the last to go

    def read(tile: Cell) -> Mesh:
        if tile not in rows_of:
            return build(tile)
        return Mesh(*(rows[name][rows_of[tile]].copy() for name in Mesh._fields))

    return read


def _write_once(path: Path, tiles: Iterable[Cell], build: Callable[[Cell], Mesh]) -> None:
    """Of several processes that start together, one builds and the others wait for its file."""
    from filelock import FileLock  # too slow to import for `--help`

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _write(path, tiles, build)
    with suppress(OSError):  # another process is making room too
        path.with_suffix(".lock").unlink(missing_ok=True)  # whoever takes it now finds the file
        _make_room(path)


def _write(path: Path, tiles: Iterable[Cell], build: Callable[[Cell], Mesh]) -> None:
    """Which rows each tile has, and then the rows."""
    rows_of, parts, count = {}, [], 0
    for tile in tiles:
        mesh = build(tile)
        rows = np.zeros(len(mesh.tags), TRIANGLE)
        for name, column in zip(Mesh._fields, mesh, strict=True):
            rows[name] = column
        rows_of[tile] = slice(count, count := count + len(rows))
        parts.append(rows.tobytes())
    write_whole(path, b"".join([pickle.dumps((rows_of, count)), *parts]))


def _make_room(newest: Path) -> None:
    """A process that has mapped a file goes on reading it after it is removed."""
    room = MOST_CACHED_BYTES
    for path in sorted(newest.parent.iterdir(), key=lambda kept: -kept.stat().st_mtime):
        room -= path.stat().st_size
        if room < 0 and path != newest and path.suffix != ".lock":
            path.unlink(missing_ok=True)
