"""Finds results files, reads them, and tells whose rules they follow."""

import json
import os
import re
from dataclasses import dataclass
from itertools import filterfalse, groupby
from pathlib import Path

from pydantic import ConfigDict, Field, NonNegativeInt

from pilot_core.errors import InputError, first_fault
from pilot_core.files import is_litter
from pilot_eval.scoring.comfort import METRIC_FILE
from pilot_eval.scoring.records import Drive, Foreign
from pilot_eval.scoring.rules import Rules, penalty

LARGEST_RESULTS_BYTES = 256 * 2**20  # a file is parsed whole, in memory
NAMES_ITSELF_WITHIN_BYTES = 256  # with room for the keys that some forks put first
MOST_DRIVES = 1_000_000  # each planned drive takes memory and time, even if it has no record
PENALTY_TOLERANCE = 1e-3  # messages round their percentages, so a penalty is good to about 1e-4

RESULTS_FILE = "results.json"
RUN_FILE = "run.json"
EPISODES = "episodes"  # what a run of them declares as its evaluator


class Declaration(Foreign):
    """What our own results say of the run that made them. It is a copy of run.json."""

    model_config = ConfigDict(extra="allow")
    rules: Rules
    benchmark: str | None = None
    server: str
    agent: str
    route_ids: list[str]
    repetitions: int = Field(ge=1, le=10_000)
    seed: int = 0
    routes_sha256: str | None = None
    max_game_time_s: float | None = None
    rule_changes: list[str] = Field(default_factory=list)

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.repetitions)


class _Checkpoint(Foreign):
    records: list[Drive]
    progress: tuple[NonNegativeInt, ...] = ()


class _Layout(Foreign):
    checkpoint: _Checkpoint = Field(alias="_checkpoint")
    run: Declaration | None = None
    imported: dict[str, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class ResultsFile:
    path: Path
    drives: list[Drive]
    planned: int | None  # a merged file does not say
    run: Declaration | None
    rules: list[Rules]  # all that fit, since a faultless drive fits several
    imported: dict[str, str]  # the digests of the modules that the agent was seen to import


def read_results(paths: list[Path]) -> tuple[list[ResultsFile], dict[str, Path]]:
    """Also returns Bench2Drive's metric files, by the `save_name` that their folder has."""
    files, metrics = dict[Path, ResultsFile](), dict[str, Path]()
    for path in paths:
        found = []
        for folder, subfolders, names in os.walk(path):
            subfolders.sort()
            if RUN_FILE in names and RESULTS_FILE in names:  # ours: its routes' files repeat it
                names[:], subfolders[:] = [RESULTS_FILE], []
            if METRIC_FILE in names:
                metrics[Path(folder).name] = Path(folder, METRIC_FILE)
                subfolders.clear()
            named = (Path(folder, name) for name in sorted(names) if name != METRIC_FILE)
            candidates = filterfalse(is_litter, named)
            found += [_read(file) for file in candidates if file.suffix.lower() == ".json"]
        results = list(filter(None, found if path.is_dir() else [_read(path)]))
        if not results:
            raise InputError(f"{path} holds no leaderboard results: they have a `_checkpoint` key.")
        files |= {file.path.resolve(): file for file in results}
    return list(files.values()), metrics


def breaks(drive: Drive, rules: Rules) -> bool:
    """Whether its stored penalty is not what its infractions cost."""
    return abs(penalty(drive.infractions, rules) - drive.scores.score_penalty) > PENALTY_TOLERANCE


def _read(path: Path) -> ResultsFile | None:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_RESULTS_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not data.strip(b"\0 \r\n"):
        raise InputError(f"{path} is empty. Drive its routes again, or delete it.")
    if b'"_checkpoint"' not in data.replace(b"\0", b""):  # the zeros are UTF-16's
        if _is_cut_short(data):
            raise InputError(f"{path} is cut short. Drive its routes again, or delete it.")
        return None
    if len(data) > LARGEST_RESULTS_BYTES:
        raise InputError(f"{path} is over the limit of {LARGEST_RESULTS_BYTES >> 20} MiB.")
    try:
        layout = _Layout.model_validate(json.loads(data))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a valid results file: {first_fault(error)}.") from error
    drives, progress, run = layout.checkpoint.records, layout.checkpoint.progress, layout.run
    drives = _with_repetitions(drives)
    planned = len(run.route_ids) * run.repetitions if run else progress[-1] if progress else None
    if (planned or 0) > MOST_DRIVES:
        raise InputError(f"{path} plans over the limit of {MOST_DRIVES:,} drives.")
    rules = [run.rules] if run else _fitting_rules(drives)
    return ResultsFile(path, drives, planned, run, rules, layout.imported)


def _is_cut_short(data: bytes) -> bool:
    """A results file names itself in its first line or two. A shorter one must be whole JSON."""
    if len(data) > NAMES_ITSELF_WITHIN_BYTES:
        return False
    try:
        json.loads(data)
    except ValueError:
        return True
    return False


def _with_repetitions(drives: list[Drive]) -> list[Drive]:
    """Leaderboard 1.0 gives each repetition of a route the same id, and lists them in a row."""
    groups = [list(alike) for _, alike in groupby(drives, lambda drive: drive.route_id)]
    sizes = list(map(len, groups))
    # All routes have as many, but for the last of an unfinished run.
    # A repeat of one route alone is a copy or a retry.
    is_regular = len(set(sizes[:-1])) <= 1 and sizes[-1:] <= sizes[:1]
    if not is_regular or any(re.search(r"_rep\d+$", drive.route_id) for drive in drives):
        return drives
    return [drive.as_repetition(n) for group in groups for n, drive in enumerate(group)]


def _fitting_rules(drives: list[Drive]) -> list[Rules]:
    """No file names its evaluator: the layout narrows it down, and the penalties decide."""
    if not drives:
        return list(Rules)
    if any(drive.save_name for drive in drives):
        return [Rules.BENCH2DRIVE]
    is_v1 = all(drive.num_infractions is None for drive in drives)
    options = [Rules.V1, Rules.LONGEST6_V1] if is_v1 else [Rules.V2_0, Rules.V2_1]
    misses = [sum(breaks(drive, rules) for drive in drives) for rules in options]
    return [rules for rules, count in zip(options, misses, strict=True) if count == min(misses)]
