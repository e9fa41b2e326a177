"""A table for a paper: a row for each model, with its mean and its spread over seeds."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import NamedTuple

from tabulate import tabulate

from pilot_core.errors import InputError
from pilot_eval.scoring.comparing import check_comparable
from pilot_eval.scoring.grouping import NamedRun
from pilot_eval.scoring.spreadsheet import as_csv
from pilot_eval.scoring.totals import Totals, stopped_early_note, total


class Column(NamedTuple):
    heading: str
    scale: float = 1.0
    digits: int = 1


# By the fields of `Totals`. All are the official figures, so that they compare with published ones.
FIGURES = {
    "driving_score": Column("Driving score"),
    "normalised_driving_score": Column("Normalised"),
    "route_completion": Column("Completion"),
    "infraction_penalty": Column("Penalty", digits=2),
    "success_rate": Column("Success %", 100),
    "efficiency": Column("Efficiency"),
    "comfort": Column("Comfort %", 100),
}
CAVEATS = {"missing": "Missing", "crashed": "Crashed", "skipped_scenarios": "Skipped"}
MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]<>|&~$]")


class Spread(NamedTuple):
    mean: float
    deviation: float | None  # the sample's, which one seed does not have


@dataclass(frozen=True)
class ModelRow:
    model: str
    server: str
    routes: int
    seeds: int
    figures: dict[str, Spread]  # those of FIGURES that every seed has
    caveats: dict[str, int | None]  # those of CAVEATS, over all of its seeds, where they are known


@dataclass(frozen=True)
class SeedTable:
    """One row for each model. `str` gives it as text."""

    rules: str
    rows: list[ModelRow]
    max_game_s: float | None = None

    def __str__(self) -> str:
        return f"{self._tabulated('simple')}\n\n{self.caption}"

    @property
    def caption(self) -> str:
        limit = f" {stopped_early_note(self.max_game_s)}" if self.max_game_s else ""
        spread = "Each figure is a mean over seeds, ± their standard deviation."
        return f"Rules: {self.rules}.{limit} {spread}"

    def cells(self) -> list[list[str]]:
        """The headings come first. A column that no model has anything in is left out."""
        caveats = [key for key in CAVEATS if any(row.caveats[key] for row in self.rows)]
        headings = [FIGURES[key].heading for key in self._figures] + [CAVEATS[k] for k in caveats]
        return [["Model", "Server", "Routes", "Seeds", *headings]] + [
            [" ".join(row.model.split()), row.server, str(row.routes), str(row.seeds)]
            + [_shown(row.figures.get(key), FIGURES[key]) for key in self._figures]
            + ["" if row.caveats[key] is None else str(row.caveats[key]) for key in caveats]
            for row in self.rows
        ]

    def markdown(self) -> str:
        table = self._tabulated("pipe", lambda text: MARKDOWN_SPECIALS.sub(r"\\\g<0>", text))
        return f"{table}\n\n{self.caption}"

    def latex(self) -> str:
        """It needs the booktabs package."""
        table = self._tabulated("latex_booktabs").replace("±", r"$\pm$")
        # After a row's end, LaTeX would take a name that starts with either for an argument.
        table = re.sub(r"^ (?=[\[*])", " {}", table, flags=re.M)
        return f"% {self.caption.replace('±', '+-')}\n{table}"

    def csv(self) -> str:
        """Unrounded, and in the units of `score --json`."""
        rows = []
        for row in self.rows:
            cells: dict[str, object] = {"model": row.model, "server": row.server}
            cells |= {"rules": self.rules, "routes": row.routes, "seeds": row.seeds}
            cells |= {"max_game_time_s": self.max_game_s} if self.max_game_s else {}
            for key in self._figures:
                cells[key], cells[f"{key}_std"] = row.figures.get(key, (None, None))
            rows.append(cells | row.caveats)
        return as_csv(rows).rstrip()

    @property
    def _figures(self) -> list[str]:
        return [key for key in FIGURES if any(key in row.figures for row in self.rows)]

    def _tabulated(self, style: str, escaped: Callable[[str], str] = str) -> str:
        headings, *rows = ([escaped(cell) for cell in row] for row in self.cells())
        sides = ["left", "left"] + ["right"] * (len(headings) - 2)
        return tabulate(rows, headings, style, disable_numparse=True, colalign=sides)


def seed_table(models: Sequence[tuple[str, NamedRun]]) -> SeedTable:
    """Runs that are given the same name share a row. All must be of the same routes and rules."""
    first = models[0][1]
    seeds = dict[str, list[Totals]]()
    for name, named in models:
        _check_alike(first, named)
        seeds.setdefault(name, []).extend(
            total(named.run.repetition(number), named.metric_files)
            for number in range(named.run.repetitions)
        )
    rules = [r.value for r in first.run.rules if all(r in named.run.rules for _, named in models)]
    rows = [_row(name, totals) for name, totals in seeds.items()]
    return SeedTable(" or ".join(rules), rows, first.run.max_game_s)


def _check_alike(first: NamedRun, other: NamedRun) -> None:
    both = f"{first.name} and {other.name} cannot share a table."
    try:
        check_comparable(first.run, other.run)
    except InputError as error:
        raise InputError(f"{both} {error}") from error
    sets = {frozenset(side.run.route_ids) for side in (first, other) if side.run.route_ids}
    if len(sets) > 1 or first.run.route_count != other.run.route_count:
        raise InputError(
            f"{both} They are scored over different sets of routes. Name one with --routes and "
            "--routes-subset."
        )
    changes = [side.run.run.rule_changes if side.run.run else [] for side in (first, other)]
    if changes[0] != changes[1]:
        raise InputError(f"{both} One was driven under a fork with other rules.")


def _row(model: str, seeds: list[Totals]) -> ModelRow:
    if len(servers := sorted({seed.server for seed in seeds})) > 1:
        raise InputError(f"{model} would pool scores from different servers: {', '.join(servers)}.")
    figures = {}
    for key in FIGURES:
        if None not in (values := [getattr(seed, key) for seed in seeds]):
            figures[key] = Spread(fmean(values), stdev(values) if len(values) > 1 else None)
    skips = [seed.skipped_scenarios for seed in seeds]
    caveats = {
        "missing": sum(seed.missing for seed in seeds),
        "crashed": sum(len(seed.crashed) for seed in seeds),
        "skipped_scenarios": None if None in skips else sum(filter(None, skips)),
    }
    return ModelRow(model, servers[0], seeds[0].routes, len(seeds), figures, caveats)


def _shown(spread: Spread | None, column: Column) -> str:
    known = (value for value in spread or () if value is not None)
    return " ± ".join(f"{column.scale * value:.{column.digits}f}" for value in known)
