"""Work that is done once for each route, on every core, and kept in a file."""

import hashlib
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2

from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import DatasetFolder
from pilot_core.errors import InputError
from pilot_core.files import write_whole
from pilot_core.progress import counted
from pilot_core.source_digest import source_digest
from training.data.tidying import use_and_tidy

Maker = Callable[[DatasetFolder, RouteFolder], bytes]


def key_of(
    dataset: DatasetFolder, route: RouteFolder, module: str, settings: object, read: Iterable[Path]
) -> str:
    """A slot for the route and the settings, and then a hash of all else that shapes the file.

    That is the code of `module` and of the route's reader, and the files read.
    """
    read = [dataset.lanes_file(route.path.parent.name), *read]
    stamps = [(f.name, s.st_size, s.st_mtime_ns) for f in read if f.is_file() and (s := f.stat())]
    identity = repr(route).replace(str(dataset.root), "")  # a dataset may be moved
    code = source_digest(module), source_digest(type(route).__module__)
    parts = (module, settings, identity), (code, sorted(stamps))
    slot, version = (hashlib.sha256(repr(part).encode()).hexdigest() for part in parts)
    return f"{slot[:12]}-{version[:24]}"


def make_missing(
    title: str,
    make: Maker,
    routes: list[tuple[DatasetFolder, RouteFolder]],
    paths: list[Path],
    is_whole: Callable[[Path], bool],
) -> None:
    """A file that a copy or a power cut has left short is missing too."""
    use_and_tidy(paths)
    wanted = zip(routes, paths, strict=True)
    missing = [(*pair, path) for pair, path in wanted if not (path.exists() and is_whole(path))]
    if not missing:
        return
    workers = min(len(os.sched_getaffinity(0)), len(missing))
    # A spawned worker would run the script that called `train` again. Data loaders fork too.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _join_pool) as pool:
        made = pool.map(_make_and_keep, [make] * len(missing), *zip(*missing, strict=True))
        for _ in counted(made, title, len(missing)):
            pass


def _join_pool() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    cv2.setNumThreads(0)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _make_and_keep(make: Maker, dataset: DatasetFolder, route: RouteFolder, path: Path) -> None:
    content = make(dataset, route)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Give --cache another folder."
        ) from error
