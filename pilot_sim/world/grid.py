"""Square cells over the ground, so that nothing costs more in a larger town."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

TILE_M = 64.0  # terrain, scenery and triangles are made one tile at a time, when first needed
CACHED_TILES = 512  # many times what one sensor sees, yet a long drive's memory stays bounded
Cell = tuple[int, int]
Item = TypeVar("Item")


def cell_of(x: float, y: float, cell_m: float = TILE_M) -> Cell:
    return int(x // cell_m), int(y // cell_m)


def cells_within(x: float, y: float, reach_m: float, cell_m: float = TILE_M) -> Iterator[Cell]:
    west, north = cell_of(x - reach_m, y - reach_m, cell_m)
    east, south = cell_of(x + reach_m, y + reach_m, cell_m)
    return itertools.product(range(west, east + 1), range(north, south + 1))


class Grid(Generic[Item]):
    """Finds the fixed things that may reach a point."""

    def __init__(self, cell_m: float = TILE_M) -> None:
        self._cell_m = cell_m
        self._cells: dict[Cell, list[Item]] = defaultdict(list)

    def add(self, item: Item, x: float, y: float, reach_m: float = 0.0) -> None:
        for cell in cells_within(x, y, reach_m, self._cell_m):
            self._cells[cell].append(item)

    def remove(self, item: Item, x: float, y: float, reach_m: float = 0.0) -> None:
        """Takes the same place and reach as `add` was given."""
        for cell in cells_within(x, y, reach_m, self._cell_m):
            self._cells[cell].remove(item)

    def cells(self) -> list[Cell]:
        return list(self._cells)

    def in_cell(self, cell: Cell) -> Sequence[Item]:
        return self._cells.get(cell, ())

    def near(self, x: float, y: float) -> Sequence[Item]:
        return self._cells.get((int(x // self._cell_m), int(y // self._cell_m)), ())
