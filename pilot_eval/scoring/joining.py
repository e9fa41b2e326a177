"""Joins the files of one run, and decides how many drives it is scored over."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pilot_core.errors import InputError
from pilot_core.route_files import Route
from pilot_eval.scoring.files import Declaration, ResultsFile
from pilot_eval.scoring.records import Drive, Key
from pilot_eval.scoring.rules import Rules

BENCH2DRIVE_ROUTES = 220  # its scores are over all of them, however few a file holds


class UnlikeRunsError(InputError):
    def __init__(self, first: Path, second: Path, difference: str) -> None:
        where = f"{first} holds more than one run" if first == second else f"{first} and {second}"
        verb = ", with" if first == second else " are not of one run. They have"
        super().__init__(
            f"{where}{verb} {difference}. Score runs one at a time, compare two with --against, "
            "or set several side by side with `table`."
        )


@dataclass(frozen=True)
class JoinedRun:
    drives: dict[Key, Drive]
    sources: dict[Key, Path]
    rules: list[Rules]
    run: Declaration | None
    route_ids: list[str] | None  # the whole set, where it is known
    repetitions: int
    planned: int
    basis: str  # why it is scored over that many
    left_out: int  # records of routes outside the set

    @property
    def missing(self) -> list[Key]:
        every = ((name, n) for name in self.route_ids or [] for n in range(self.repetitions))
        return [key for key in every if key not in self.drives]

    @property
    def route_count(self) -> int:
        return self.planned // self.repetitions

    @property
    def max_game_s(self) -> float | None:
        return self.run.max_game_time_s if self.run else None

    def by_route(self, figure: Callable[[Drive], float]) -> dict[str, list[float]]:
        """For each recorded route, every repetition's. A missing one is a zero."""
        figures = defaultdict[str, list[float]](lambda: [0.0] * self.repetitions)
        for (name, number), drive in self.drives.items():
            figures[name][number] = figure(drive)
        return dict(figures)

    def repetition(self, number: int) -> "JoinedRun":
        """One drive of each route: the run as one seed would have made it."""
        keys = {(name, 0): (name, n) for name, n in self.drives if n == number}
        return replace(
            self,
            drives={key: self.drives[was] for key, was in keys.items()},
            sources={key: self.sources[was] for key, was in keys.items()},
            repetitions=1,
            planned=self.route_count,
        )


def join(files: list[ResultsFile], routes: list[Route] | None = None) -> JoinedRun:
    rules, run = _common_rules(files), _common_declaration(files)
    _check_same_imports(files)
    seeds = sorted({seed for file in files if file.run for seed in file.run.seeds})
    drives, sources = _distinct_drives([_renumbered(file, run, seeds) for file in files])
    repetitions = len(seeds) or 1 + max((n for _, n in drives), default=0)
    route_ids, count = None, len(drives)
    if routes is not None or run:
        route_ids = run.route_ids if run and routes is None else [r.id for r in routes or []]
        chosen = set(route_ids)
        drives = {
            key: drive for key, drive in drives.items() if key[0] in chosen and key[1] < repetitions
        }
        planned = len(route_ids) * repetitions
        origin = "the run declares" if routes is None else "--routes names"
        basis = f"the {len(route_ids)} route{'s' * (len(route_ids) > 1)} that {origin}"
        if count and not drives:
            raise InputError(f"{files[0].path} has a record for none of {basis}.")
    elif rules == [Rules.BENCH2DRIVE]:
        present = len({name for name, _ in drives})
        planned = max(present, BENCH2DRIVE_ROUTES) * repetitions
        basis = f"Bench2Drive's {BENCH2DRIVE_ROUTES} routes (--routes names another set)"
        if present > BENCH2DRIVE_ROUTES:
            basis = f"the {present} routes recorded, which are more than Bench2Drive has"
    else:
        planned = count + _unrecorded(files, set(drives))
        basis = f"the {planned} drive{'s' * (planned > 1)} that the files planned"
    if repetitions > 1 and "planned" not in basis:
        basis += f", {repetitions} times each"
    if not planned:
        raise InputError(f"{files[0].path} has no record, and plans none.")
    left_out = count - len(drives)
    return JoinedRun(drives, sources, rules, run, route_ids, repetitions, planned, basis, left_out)


def _common_rules(files: list[ResultsFile]) -> list[Rules]:
    strictest = min(files, key=lambda file: len(file.rules))
    for file in files:
        if not set(strictest.rules) <= set(file.rules):
            names = " and ".join(f.rules[0].value for f in (strictest, file))
            raise UnlikeRunsError(strictest.path, file.path, f"the rules of {names}")
    return strictest.rules


def _common_declaration(files: list[ResultsFile]) -> Declaration | None:
    def identity(run: Declaration) -> dict[str, Any]:
        # Each shard of a run may be given a running server of its own.
        server = ":" in run.server or run.server
        return run.model_dump(exclude={"seed", "repetitions"}) | {"server": server}

    first, *others = sorted(files, key=lambda file: file.run is None)
    if first.run is None:
        return None
    ours = identity(first.run)
    known = {drive.route_id: drive for file in files if file.run for drive in file.drives}
    for other in others:
        theirs = identity(other.run) if other.run else {}
        if other.run is None:
            if any(known.get(drive.route_id) != drive for drive in other.drives):
                raise UnlikeRunsError(first.path, other.path, "different origins")
        elif changed := [key for key in ours | theirs if ours.get(key) != theirs.get(key)]:
            raise UnlikeRunsError(first.path, other.path, f"different {', '.join(changed)}")
    return first.run


def _check_same_imports(files: list[ResultsFile]) -> None:
    """A declaration covers only the code that is known before a run starts."""
    first_with = dict[str, ResultsFile]()
    for file in files:
        for name, digest in file.imported.items():
            if (first := first_with.setdefault(name, file)).imported[name] != digest:
                raise UnlikeRunsError(first.path, file.path, f"different versions of {name}")


def _renumbered(file: ResultsFile, run: Declaration | None, seeds: list[int]) -> ResultsFile:
    """Runs that differ only in seed are pooled, as the repetitions of one."""
    if not (own := file.run or run):
        return file
    first = seeds.index(own.seed)
    return replace(file, drives=[d.as_repetition(first + d.key[1]) for d in file.drives])


def _distinct_drives(files: list[ResultsFile]) -> tuple[dict[Key, Drive], dict[Key, Path]]:
    """A copy counts once, and a drive takes the place of a crash. Two real drives are two runs."""
    drives, sources = dict[Key, Drive](), dict[Key, Path]()
    for file in files:
        for drive in file.drives:
            earlier = drives.get(drive.key)
            if earlier is None or (earlier.was_cut_short and not drive.was_cut_short):
                drives[drive.key], sources[drive.key] = drive, file.path
            elif not drive.was_cut_short and drive != earlier:
                difference = f"different drives of {drive.route_id!r}"
                raise UnlikeRunsError(sources[drive.key], file.path, difference)
    return drives, sources


def _unrecorded(files: list[ResultsFile], recorded: set[Key]) -> int:
    """The drives that shards planned and nothing records. An older copy of one plans no more."""
    covered, planned = set[Key](), 0
    for file in sorted(files, key=lambda file: -len(file.drives)):
        keys = {drive.key for drive in file.drives}
        if file.planned is not None and not (keys and keys <= covered):
            planned += max(file.planned, len(keys)) - len(keys & covered)
            covered |= keys
    return max(planned - len(recorded), 0)
