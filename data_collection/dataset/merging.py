"""Joins datasets without copying them."""

import errno
import filecmp
import os
import shutil
from pathlib import Path

from filelock import FileLock

from data_collection.dataset.records import Manifest
from data_collection.dataset.route_folder import RESULT_FILE, RouteFolder
from data_collection.dataset.store import MANIFEST_FILE, DatasetFolder
from pilot_core.errors import InputError
from pilot_core.files import is_litter
from policy.rig import Rig

STAGING = ".merging"
MERGE_LOCK = ".merging.lock"


def merge(sources: list[DatasetFolder], out: Path) -> tuple[int, int]:
    """Returns how many routes were added, and how many were there already."""
    held = [path.name for path in out.glob("*") if not is_litter(path) and path.name != MERGE_LOCK]
    if held and MANIFEST_FILE not in held:
        raise InputError(f"{out} is not empty and holds no dataset. Choose another --out.")
    _planned(sources, out)  # so that a refusal leaves nothing behind
    with FileLock(out / MERGE_LOCK):  # a second merge waits, and then adds what is still missing
        return _add(_planned(sources, out), sources[0].manifest, out)


def _planned(sources: list[DatasetFolder], out: Path) -> dict[Path, Path]:
    merged = [DatasetFolder.open(out)] if (out / MANIFEST_FILE).exists() else []
    first, *others = [*merged, *sources]
    for other in others:
        if other.manifest != first.manifest:
            raise InputError(f"{other.root} has another rig or other labels than {first.root}.")
    return _distinct_items([first, *others])


def _add(items: dict[Path, Path], manifest: Manifest, out: Path) -> tuple[int, int]:
    DatasetFolder.create(out, manifest)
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
    paths = [(d, path) for d in datasets for path in sorted((d.root / "towns").glob("[!.]*.npy"))]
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
