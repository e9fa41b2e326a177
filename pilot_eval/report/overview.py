"""The top of a report on several runs or seeds: their table, and how the first compares."""

from dataclasses import dataclass, field

from pilot_core.errors import InputError
from pilot_eval.scoring.comparing import Comparison, compare
from pilot_eval.scoring.grouping import NamedRun
from pilot_eval.scoring.table import SeedTable, seed_table


@dataclass
class Overview:
    table: SeedTable | None = None
    comparisons: list[tuple[str, str, Comparison]] = field(default_factory=list)  # with both names
    obstacles: list[str] = field(default_factory=list)  # why something is not compared


def overview_of(runs: list[tuple[str, NamedRun]]) -> Overview:
    """Runs that do not compare still get their own sections, so nothing is refused."""
    overview, ((first_name, first), *others) = Overview(), runs
    for name, other in others:
        try:
            overview.comparisons.append((first_name, name, compare(first.run, other.run)))
        except InputError as error:
            overview.obstacles.append(f"{first_name} is not compared with {name}. {error}")
    if (others or first.run.repetitions > 1) and not overview.obstacles:
        try:
            overview.table = seed_table(runs)
        except InputError as error:
            overview.obstacles.append(str(error))
    return overview
