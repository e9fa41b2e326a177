"""Finds a frame among several routes, and names it if its files cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from data_collection.dataset.route_folder import RouteFolder
from pilot_core.errors import InputError, first_fault


def frame_at(starts: np.ndarray, index: int) -> tuple[int, int]:
    """The route's number, and the place within it. `starts` has each route's first index."""
    number = int(np.searchsorted(starts, index, side="right")) - 1
    return number, index - int(starts[number])


@contextmanager
def reading(route: RouteFolder, index: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each of JSON, gzip, JPEG, PNG and LAZ fails in its own way
        raise InputError(
            f"Cannot read frame {index} in {route.path}: {first_fault(error)}"
        ) from error
