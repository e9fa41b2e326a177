"""Registers the commands, and turns bad input into one message."""

import errno
import gc
import signal
import sys

import typer

from carla_pilot.cli.commands import (
    bench,
    check,
    collect,
    doctor,
    evaluate,
    fidelity,
    leaderboard,
    merge,
    pose,
    replay,
    report,
    routes,
    score,
    sim,
    table,
    towns,
    train,
    view,
)
from pilot_core.errors import REFUSED_EXIT_CODE, InputError
from pilot_eval.hosted.large_towns import ALLOCATIONS_PER_COLLECTION

app = typer.Typer(
    help="Simulate, collect, train, drive and score end-to-end driving policies for CARLA.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}
app.command("eval")(evaluate.evaluate)
app.command()(score.score)
app.command()(table.table)
app.command()(report.report)
app.command()(replay.replay)
app.command()(doctor.doctor)
app.command()(collect.collect)
app.command()(pose.pose)
app.command()(check.check)
app.command()(merge.merge)
app.command()(train.train)
app.command()(view.view)
app.command()(routes.routes)
app.command()(towns.towns)
app.command()(sim.sim)
bench.bench.command()(fidelity.fidelity)
app.add_typer(bench.bench, name="bench")
app.command(context_settings=PASS_THROUGH)(leaderboard.leaderboard)


def main() -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    # Leave through the same clean-up as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="carla-pilot")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(REFUSED_EXIT_CODE)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        print("Error: The disk is full. Make room, and run this again.", file=sys.stderr)
        sys.exit(REFUSED_EXIT_CODE)
