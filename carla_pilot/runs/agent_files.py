"""The files that decide how someone's agent drives: its code, and what its configuration names."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pilot_core.errors import InputError
from pilot_core.source_digest import users_source_files
from pilot_eval.runs.code import named_from
from pilot_eval.runs.job import Run
from pilot_eval.runs.run_folder import LOCK_FILE
from training.records import BEST_FILE

MOST_CONFIG_FILES = 10_000  # each is read whole at the start, and looked at around every route


def agent_files(run: Run, config: str) -> dict[str, Path]:
    work_dir, root = run.host.work_dir or Path.cwd(), run.agent_file.parent
    on_path = [run.host.work_dir] if run.host.work_dir else []
    files = named_from(root, users_source_files(run.agent_file, on_path))
    # Agents name their weights here: as a file, a folder, or several joined by `+`.
    for part in filter(None, dict.fromkeys((config, *config.split("+")))):
        if os.path.isdir(place := work_dir / part):  # noqa: PTH112  (the text may be no valid path)
            found = list(islice(_files_under(place), MOST_CONFIG_FILES + 1))
            if len(found) > MOST_CONFIG_FILES:
                raise InputError(
                    f"--agent-config names {place}, which is over the limit of "
                    f"{MOST_CONFIG_FILES:,} files. Give the agent a folder of its own."
                )
            files |= {str(Path(part, path.relative_to(place))): path.resolve() for path in found}
        elif os.path.isfile(place):  # noqa: PTH113
            files[part] = place.resolve()
            if place.suffix == ".py":
                files |= named_from(root, users_source_files(place.resolve(), on_path))
    return files


def _files_under(top: Path) -> Iterator[Path]:
    """Without what tools leave there: hidden files, compiled code, and the results of our runs."""
    for folder, subfolders, names in os.walk(top, followlinks=True):
        subfolders[:] = [
            name
            for name in subfolders
            if not (name.startswith(".") or name == "__pycache__" or _is_run(Path(folder, name)))
        ]
        paths = (Path(folder, name) for name in names if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _is_run(folder: Path) -> bool:
    """One of `eval` or `collect`. A training's folder holds weights, which do count."""
    return (folder / LOCK_FILE).exists() and not (folder / BEST_FILE).exists()
