"""The bird's-eye grid around the ego. Rows run forward with x, columns rightward with y."""

import numpy as np
from pydantic import PositiveInt

from pilot_core.settings import Settings


class BevExtent(Settings):
    behind_m: int
    ahead_m: PositiveInt
    side_m: PositiveInt

    @property
    def corner_m(self) -> np.ndarray:
        return np.array([-self.behind_m, -self.side_m])

    @property
    def size_m(self) -> tuple[int, int]:
        return self.behind_m + self.ahead_m, 2 * self.side_m

    def shape(self, cell_m: float) -> tuple[int, int]:
        return round(self.size_m[0] / cell_m), round(self.size_m[1] / cell_m)

    def centres_m(self, cell_m: float) -> np.ndarray:
        """(rows, columns, 2) ego coordinates."""
        indices = np.moveaxis(np.indices(self.shape(cell_m)), 0, -1)
        return np.asarray(self.corner_m + (indices + 0.5) * cell_m)

    def sample(self, field: np.ndarray, points_m: np.ndarray, outside: float) -> np.ndarray:
        """The values of (..., rows, columns) fields at (N, 2) points, whatever their resolution."""
        shape = field.shape[-2:]
        cells = np.floor((points_m - self.corner_m) / self.size_m * shape).astype(int)
        inside = ((cells >= 0) & (cells < shape)).all(axis=1)
        rows, columns = np.where(inside, cells.T, 0)
        return np.where(inside, field[..., rows, columns], outside)
