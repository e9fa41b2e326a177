"""Joins datasets without copying them."""

import errno
import filecmp
import os
import shutil
from pathlib import Path

from data_collection.dataset.route_folder import RESULT_FILE, RouteFolder
from data_collection.dataset.store import MANIFEST_FILE, DatasetFolder
from pilot_core.errors import InputError
from pilot_core.files import PARTIAL_SUFFIX
from policy.rig import Rig

STAGING = ".merging"


def merge(sources: list[DatasetFolder], out: Path) -> tuple[int, int]:
    """Returns how many routes were added, and how many were there already."""
    is_empty = not out.exists() or all(path.suffix == PARTIAL_SUFFIX for path in out.iterdir())
    if not is_empty and not (out / MANIFEST_FILE).exists():
        raise InputError(f"{out} is not empty and holds no dataset. Choose another --out.")
    merged = [DatasetFolder.open(out)] if (out / MANIFEST_FILE).exists() else []
    first, *others = [*merged, *sources]
    for other in others:
        if other.manifest != first.manifest:
            raise InputError(f"{other.root} has another rig or other labels than {first.root}.")
    items = _distinct_items([first, *others])
    DatasetFolder.create(out, first.manifest)
    staging, added = out / STAGING, 0
    for relative, source in items.items():
        if (target := out / relative).exists():
            continue
        shutil.rmtree(staging, ignore_errors=True)  # left by a merge that was killed
        if source.is_dir():
            shutil.copytree(source, staging / source.name, copy_function=_link_or_copy)
            added += 1
        else:
            staging.mkdir()
            _link_or_copy(source, staging / source.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        (staging / source.name).rename(target)
    shutil.rmtree(staging, ignore_errors=True)
    return added, sum(source.is_dir() for source in items.values()) - added


def _distinct_items(datasets: list[DatasetFolder]) -> dict[Path, Path]:
    """Town files and then route folders, by their place in a dataset."""
    paths = [(d, path) for d in datasets for path in sorted((d.root / "towns").glob("*.npy"))]
    paths += [(d, route.path) for d in datasets for route in d.all_routes()]
    items: dict[Path, Path] = {}
    for dataset, path in paths:
        telling = path / RESULT_FILE if path.is_dir() else path
        if not telling.exists():
            raise InputError(f"{path} has no {RESULT_FILE}. `carla-pilot check` tells more.")
        earlier = items.setdefault(path.relative_to(dataset.root), path)
        if earlier != path and not _is_same(earlier, path, dataset.rig):
            raise InputError(f"{earlier} and {path} have one name, but differ.")
    return items


def _is_same(one: Path, other: Path, rig: Rig) -> bool:
    if one.is_file():
        return filecmp.cmp(one, other, shallow=False)
    # The rest of a result says how long it took, and where it stood in its run.
    results = [RouteFolder(path, rig).result() for path in (one, other)]
    return all(results[0][key] == results[1][key] for key in ("status", "scores", "infractions"))


def _link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError as error:
        # Another file system, or a file that is not ours to link to.
        if error.errno not in (errno.EXDEV, errno.EPERM):
            raise
        shutil.copy2(source, target)
