from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pilot_core.errors import InputError


def merge(
    datasets: Annotated[list[Path], Argument(help="Folders made by collect or merge.")],
    out: Annotated[Path, Option(help="A new folder, or a dataset to add to.")],
) -> None:
    """Join datasets by hard links, or by copies from another file system."""
    from data_collection.dataset import merging
    from data_collection.dataset.store import DatasetFolder

    try:
        added, present = merging.merge([DatasetFolder.open(path) for path in datasets], out)
    except OSError as error:
        raise InputError(f"Cannot merge into {out}: {error}") from error
    print(f"Added {added} routes to {out}, which had {present} already.")
