from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

SIMLINGO_UNUSED_FRAMES = 23  # its loader skips a route's start, and needs a future


def check(dataset: Annotated[Path, Argument(help="A folder made by collect or merge.")]) -> None:
    """Read every file of a dataset, and count what can be trained on. Exits with 1 on a fault."""
    from data_collection.dataset.checks import first_fault_in
    from data_collection.dataset.simlingo import passes_simlingos_filter
    from data_collection.dataset.store import FOLDERS, DatasetFolder
    from pilot_core.progress import counted

    store = DatasetFolder.open(dataset)
    routes = [(driver, route) for driver in FOLDERS for route in store.routes(driver)]
    rejected, usable, frames = Counter[str](), Counter[str](), Counter[str]()
    simlingo_samples = 0
    for driver, route in counted(routes, "Checking", len(routes)):
        if damage := first_fault_in(store, route):
            print(f"{route.path.relative_to(store.root)}: {damage}")
        doubts = ["damaged"] * route.frame_count() if damage else list(store.doubts(route))
        frames.update(doubts)
        if "" in doubts:
            usable[driver] += 1
        elif damage or not doubts:
            rejected["damaged" if damage else "no frames"] += 1
        else:
            rejected[
                f"the {'driver' if driver == 'learned' else 'expert'}'s fault: {doubts[0]}"
            ] += 1
        if driver == "expert" and not damage and passes_simlingos_filter(route):
            simlingo_samples += max(len(doubts) - SIMLINGO_UNUSED_FRAMES, 0)
    usable_frames = frames.pop("", 0)
    rows = [("Routes collected", len(routes)), ("  usable", usable.total())]
    rows += [(f"    driver: {driver}", count) for driver, count in usable.items()]
    rows += [("  rejected", rejected.total())]
    rows += [(f"    {reason}", count) for reason, count in rejected.items()]
    rows += [("Frames collected", usable_frames + frames.total()), ("  left out", frames.total())]
    rows += [(f"    {reason}", count) for reason, count in frames.items()]
    rows += [("  usable, each one sample for `train`", usable_frames)]
    if store.rig.records_shifted_camera:
        rows += [("Samples for SimLingo, by its own filter", simlingo_samples)]
    print(*(f"{name:<48}{count:>9}" for name, count in rows), sep="\n")
    if not usable_frames:
        why = f"every route is rejected ({', '.join(rejected)})" if routes else "it has no route"
        typer.echo(f"Error: {dataset} has no usable sample: {why}.", err=True)
    if rejected["damaged"] or not usable_frames:
        raise typer.Exit(1)
