from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

SIMLINGO_UNUSED_FRAMES = 23  # its loader skips a route's start, and needs a future


def check(dataset: Annotated[Path, Argument(help="A folder made by collect or merge.")]) -> None:
    """Read every file of a dataset, and count what can be trained on. Exits with 1 on a fault."""
    from rich.progress import track

    from data_collection.dataset.checks import first_fault_in
    from data_collection.dataset.store import FOLDERS, DatasetFolder, fault_in

    store = DatasetFolder.open(dataset)
    routes = [(driver, route) for driver in FOLDERS for route in store.routes(driver)]
    rejected, frames, usable = Counter[str](), Counter[str](), Counter[str]()
    simlingo_samples = 0
    for driver, route in track(routes, "Checking", transient=True):
        count = route.frame_count()
        if damage := first_fault_in(store, route):
            print(f"{route.path.relative_to(store.root)}: {damage}")
        reason = "damaged" if damage else "no frames" if not count else None
        if not reason and driver == "expert" and (fault := fault_in(route.result())):
            reason = f"the expert's fault: {fault}"
        frames["rejected" if reason else "usable"] += count
        (rejected if reason else usable)[reason or driver] += 1
        if driver == "expert" and not reason:
            simlingo_samples += max(count - SIMLINGO_UNUSED_FRAMES, 0)
    rows = [("Routes collected", len(routes)), ("  usable", usable.total())]
    rows += [(f"    driver: {driver}", count) for driver, count in usable.items()]
    rows += [("  rejected", rejected.total())]
    rows += [(f"    {reason}", count) for reason, count in rejected.items()]
    rows += [("Frames collected", frames.total()), ("  in rejected routes", frames["rejected"])]
    rows += [("  usable, each one sample for `train`", frames["usable"])]
    if store.rig.records_shifted_camera:
        rows += [("Samples for SimLingo in the usable routes", simlingo_samples)]
    print(*(f"{name:<48}{count:>9}" for name, count in rows), sep="\n")
    if not frames["usable"]:
        why = f"every route is rejected ({', '.join(rejected)})" if routes else "it has no route"
        typer.echo(f"Error: {dataset} has no usable sample: {why}.", err=True)
    if rejected["damaged"] or not frames["usable"]:
        raise typer.Exit(1)
