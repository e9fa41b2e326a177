"""Sorts results into runs. Shards are joined, and so are runs that differ only in seed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pilot_core.route_files import Route
from pilot_eval.scoring.files import RESULTS_FILE, ResultsFile, read_results
from pilot_eval.scoring.joining import JoinedRun, UnlikeRunsError, join

SEED_ENDING = re.compile(r"[\W_]*((?<![a-z])(seed|s))?[\W_]*\d+$", re.I)


@dataclass(frozen=True)
class NamedRun:
    names: tuple[str, ...]  # of the folders or files that it came from
    run: JoinedRun
    metric_files: Mapping[str, Path]

    @property
    def name(self) -> str:
        """`base-seed0` and `base-seed1` are `base`."""
        if len(self.names) == 1:
            return self.names[0]
        stems = {SEED_ENDING.sub("", name) for name in self.names}
        return ", ".join(self.names) if len(stems) > 1 or "" in stems else stems.pop()


def distinct_runs(paths: list[Path], routes: list[Route] | None) -> list[NamedRun]:
    """In the order in which they are first named."""
    groups: list[tuple[list[ResultsFile], NamedRun]] = []
    for path in paths:
        found, metric_files = read_results([path])
        for name, files in _parts(path, found):
            for number, (earlier, named) in enumerate(groups):
                try:
                    joined = join(earlier + files, routes)
                except UnlikeRunsError:
                    continue
                names = tuple(dict.fromkeys((*named.names, name)))
                metrics = {**named.metric_files, **metric_files}
                groups[number] = earlier + files, NamedRun(names, joined, metrics)
                break
            else:
                groups.append((files, NamedRun((name,), join(files, routes), metric_files)))
    return [named for _, named in groups]


def labelled(runs: list[NamedRun]) -> list[tuple[str, NamedRun]]:
    """Each with a name that no other has, since folders in different places may share theirs."""
    names = [named.name for named in runs]
    return [
        (name if names.count(name) == 1 else f"{name} ({names[: n + 1].count(name)})", runs[n])
        for n, name in enumerate(names)
    ]


def _parts(path: Path, files: list[ResultsFile]) -> list[tuple[str, list[ResultsFile]]]:
    """Each of our files says which run it is of. The others under one path are taken for one."""
    ours = [(_name_of(file.path), [file]) for file in files if file.run]
    others = [file for file in files if not file.run]
    return ours + ([(_name_of(path), others)] if others else [])


def _name_of(path: Path) -> str:
    path = path.resolve()
    if path.name == RESULTS_FILE:
        return path.parent.name
    return path.name if path.is_dir() else path.stem
