"""A LiDAR sweep as clusters of occupied ground cells, in the world frame."""

import math
from typing import NamedTuple

import numpy as np

from pilot_core.compiling import compiled
from pilot_core.frames import Pose
from planner.tracking.levelling import levelled

TRACKED_RANGE_M = 50.0  # more sees fast cars sooner, but from ever fewer returns
CELL_M = 0.4  # about a walker's width; smaller cells are sharper, but there are more to link
CELLS = 256  # the grid wraps around by a bit mask, so it is a power of two, and wider than a sweep

GROUND_CELL_M = 1.5  # larger more surely holds a return from the ground, but follows a slope worse
GROUND_HIDDEN_WITHIN_M = 5.0  # the LiDAR sees little ground this near, so it is taken to be level
GROUND_SPARSE_FROM_M = 20.0  # beyond this, a cell's lowest return may well be from a body

# Heights above the ground nearby, so that a slope is no obstacle.
LOWEST_RETURN_M = 0.3  # above a kerb
HIGHEST_RETURN_M = 2.2  # the car passes under branches and signs
UPRIGHT_FROM_M = 0.1  # of height within a cell; a flatter one is taken for ground unless it moves

LINK_M = 0.6  # joins neighbouring cells; more would join a walker to the car beside them
LINK_PER_M = 0.045  # of range is added, since returns thin out with it


class Clusters(NamedTuple):
    cells_m: np.ndarray  # (N, 2): the mean return of each cell, cluster by cluster
    is_upright: np.ndarray  # its returns differ in height, unlike those of a road beside a drop
    starts: np.ndarray  # each cluster's first row, and then N
    grid: np.ndarray  # (CELLS, CELLS): a row of `cells_m`, or -1


def clusters_of(points_m: np.ndarray, pose: Pose) -> Clusters:
    """`points_m` is (N, 3), in the ego frame."""
    points_m = levelled(points_m)
    raised_m = points_m.compress(_is_raised(points_m) & math.isfinite(sum(pose)), axis=0)
    cells_m, heights_m, grid = _cells(pose.to_parent(raised_m[:, :2]), raised_m[:, 2].copy())
    order, starts = _flood(cells_m, grid, pose.x_m, pose.y_m)
    return Clusters(cells_m[order], heights_m[order] > UPRIGHT_FROM_M, starts, grid)


@compiled()
def cell_of(coordinate_m: float, step: int) -> int:
    return (math.floor(coordinate_m / CELL_M) + step) & (CELLS - 1)


@compiled()
def _is_raised(points_m: np.ndarray) -> np.ndarray:
    middle = int(TRACKED_RANGE_M / GROUND_CELL_M) + 2
    lowest_m = np.full((2 * middle, 2 * middle), np.inf)
    hidden = int(GROUND_HIDDEN_WITHIN_M / GROUND_CELL_M)
    lowest_m[middle - hidden : middle + hidden, middle - hidden : middle + hidden] = 0.0
    places = np.zeros((len(points_m), 2), np.int32)  # row 0 is out of range, and has no ground
    for point in range(len(points_m)):
        x_m, y_m, z_m = points_m[point, 0], points_m[point, 1], points_m[point, 2]
        if x_m * x_m + y_m * y_m < TRACKED_RANGE_M**2:
            row, column = int(x_m / GROUND_CELL_M + middle), int(y_m / GROUND_CELL_M + middle)
            places[point, 0], places[point, 1] = row, column
            lowest_m[row, column] = min(lowest_m[row, column], z_m)
    ground_m, is_raised = _ground_m(lowest_m), np.empty(len(points_m), np.bool_)
    for point in range(len(points_m)):
        height_m = points_m[point, 2] - ground_m[places[point, 0], places[point, 1]]
        is_raised[point] = LOWEST_RETURN_M < height_m < HIGHEST_RETURN_M
    return is_raised


@compiled()
def _ground_m(lowest_m: np.ndarray) -> np.ndarray:
    """The lowest return nearby. Far away there may be none, so the nearer ground counts too."""
    ground_m, middle = np.full_like(lowest_m, np.inf), len(lowest_m) // 2
    for row in range(1, 2 * middle - 1):
        for column in range(1, 2 * middle - 1):
            for near in range(9):
                near_m = lowest_m[row + near // 3 - 1, column + near % 3 - 1]
                ground_m[row, column] = min(ground_m[row, column], near_m)
    for row in range(1, 2 * middle - 1):
        for column in range(1, 2 * middle - 1):
            down, across = row + 0.5 - middle, column + 0.5 - middle
            share = GROUND_SPARSE_FROM_M / GROUND_CELL_M / math.sqrt(down**2 + across**2)
            if share < 1:
                nearer_m = ground_m[int(middle + share * down), int(middle + share * across)]
                ground_m[row, column] = min(ground_m[row, column], nearer_m)
    return ground_m


@compiled()
def _cells(points_m: np.ndarray, z_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each occupied cell's mean return and its span of heights, and the grid of their rows."""
    grid, sums, used = np.full((CELLS, CELLS), -1, np.int32), np.zeros((len(z_m), 3)), 0
    low_m, high_m = np.full(len(z_m), np.inf), np.full(len(z_m), -np.inf)
    for point in range(len(z_m)):
        row, column = cell_of(points_m[point, 0], 0), cell_of(points_m[point, 1], 0)
        if grid[row, column] < 0:
            grid[row, column] = used
            used += 1
        cell = grid[row, column]
        sums[cell, 0] += points_m[point, 0]
        sums[cell, 1] += points_m[point, 1]
        sums[cell, 2] += 1
        low_m[cell], high_m[cell] = min(low_m[cell], z_m[point]), max(high_m[cell], z_m[point])
    return sums[:used, :2] / sums[:used, 2:], high_m[:used] - low_m[:used], grid


@compiled()
def _flood(
    cells_m: np.ndarray, grid: np.ndarray, ego_x_m: float, ego_y_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """The order that puts cells cluster by cluster, and the starts. It renumbers `grid` to fit."""
    queue, place_in_queue = np.empty(len(cells_m), np.int32), np.full(len(cells_m), -1, np.int32)
    starts, head, tail = [0], 0, 0
    for seed in range(len(cells_m)):
        if place_in_queue[seed] >= 0:
            continue
        queue[tail], place_in_queue[seed] = seed, tail
        tail += 1
        while head < tail:
            x_m, y_m = cells_m[queue[head], 0], cells_m[queue[head], 1]
            head += 1
            link_m = LINK_M + LINK_PER_M * math.hypot(x_m - ego_x_m, y_m - ego_y_m)
            reach = math.ceil(link_m / CELL_M)
            for down in range(-reach, reach + 1):
                for across in range(-reach, reach + 1):
                    other = grid[cell_of(x_m, down), cell_of(y_m, across)]
                    if other < 0 or place_in_queue[other] >= 0:
                        continue
                    if math.hypot(cells_m[other, 0] - x_m, cells_m[other, 1] - y_m) < link_m:
                        queue[tail], place_in_queue[other] = other, tail
                        tail += 1
        starts.append(tail)
    for cell in range(len(cells_m)):
        grid[cell_of(cells_m[cell, 0], 0), cell_of(cells_m[cell, 1], 0)] = place_in_queue[cell]
    return queue, np.array(starts)
