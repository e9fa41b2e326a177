from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import carla_pilot
from carla_pilot.cli import options


class TableFormat(str, Enum):
    text = "text"
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


def table(
    runs: Annotated[list[Path], Argument(help="Runs, or folders of runs. Seeds are pooled.")],
    name: Annotated[
        list[str] | None,
        Option(help="One for each run. Runs with one name share a row.", show_default="folders'"),
    ] = None,
    style: Annotated[TableFormat, Option("--format", help="What to print.")] = TableFormat.text,
    routes: options.ScoredRoutes = None,
    routes_subset: options.Subset = "",
) -> None:
    """Print a table for a paper: a row for each model, with its mean and spread over seeds."""
    made = carla_pilot.table(runs, name=name, routes=routes, routes_subset=routes_subset)
    print(made if style == TableFormat.text else getattr(made, style.value)())
