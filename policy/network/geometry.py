"""What ties pictures to the ground. All of it depends on the rig and the weights alone."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from policy.config import PolicyConfig
from policy.network.layers import add_constants, in_full_precision, perceptron, symlog

PLACE_SCALE = 0.24  # brings the logarithm of FARTHEST_M to about 1

# The depths at which a token may be looking.
NEAREST_M = 0.1
FARTHEST_M = 64.0
PATCH_POINTS = ((0.5, 0.5), (0, 0), (0, 1), (1, 0), (1, 1))  # its centre and its corners

# The column over each BEV token: from a road that dips away, to a light on its mast.
COLUMN_BOTTOM_M = -3.0
COLUMN_TOP_M = 8.0
QUERY_HIDDEN = 64

LIFT_HEIGHTS_M = (0.0, 0.9)  # the road's paint, and the middle of a car or a walker


def frustum_points_m(config: PolicyConfig) -> np.ndarray:
    """(image tokens, PATCH_POINTS, depths, 3): where in the ego frame each token may be looking."""
    assert config.scene
    rig, (_, rows, columns) = config.rig, config.image_grid
    depths_m = np.geomspace(1 + NEAREST_M, 1 + FARTHEST_M, config.scene.image.frustum_depths) - 1
    cells = np.indices((rows, columns)).reshape(2, -1).T[:, None] + np.array(PATCH_POINTS)
    points_m = []
    for camera in rig.cameras:
        from_centre_px = (cells / (rows, columns) - 0.5) * rig.size_px(camera)[::-1]
        down_m, right_m = (
            np.moveaxis(from_centre_px / rig.focal_px(camera), -1, 0)[..., None] * depths_m
        )
        points_m.append(camera.to_ego(np.stack([depths_m + 0 * right_m, right_m, -down_m], -1)))
    return np.concatenate(points_m)


class FrustumEncoding(nn.Module):
    places: Tensor

    def __init__(self, config: PolicyConfig, channels: int) -> None:
        super().__init__()
        points_m = torch.from_numpy(frustum_points_m(config)).flatten(1)
        add_constants(self, places=PLACE_SCALE * symlog(points_m))
        self.encode = perceptron(points_m.shape[1], channels, channels)

    def forward(self) -> Tensor:
        encoded: Tensor = self.encode(self.places)
        return encoded


class ColumnEncoding(nn.Module):
    """Encodes a column of points over each place on the ground, as a BEV query."""

    heights: Tensor

    def __init__(self, count: int, channels: int) -> None:
        super().__init__()
        add_constants(
            self, heights=PLACE_SCALE * symlog(torch.linspace(COLUMN_BOTTOM_M, COLUMN_TOP_M, count))
        )
        self.ground = nn.Linear(2, QUERY_HIDDEN)
        self.height = nn.Linear(1, QUERY_HIDDEN, bias=False)
        self.out = nn.Linear(QUERY_HIDDEN, channels)

    def forward(self, places_m: Tensor) -> Tensor:
        with in_full_precision(places_m):
            ground = self.ground(PLACE_SCALE * symlog(places_m)).unsqueeze(-2)
            # The last layer is linear, so the column's mean can be taken before it.
            column = functional.silu(ground + self.height(self.heights[:, None])).mean(-2)
        encoded: Tensor = self.out(column)
        return encoded


class Lift(nn.Module):
    """Each BEV cell reads the picture where it appears, at a few heights."""

    taps: Tensor
    weights: Tensor

    def __init__(self, config: PolicyConfig) -> None:
        super().__init__()
        assert config.scene
        rig, centres_m = config.rig, config.scene.extent.centres_m(config.scene.bev.cell_m)
        self._shape = (*centres_m.shape[:2], len(LIFT_HEIGHTS_M))
        points_m = np.array(
            [(x, y, z) for x, y in centres_m.reshape(-1, 2) for z in LIFT_HEIGHTS_M]
        )
        size = np.array(config.image_grid[:0:-1])
        taps, weights = np.zeros((len(points_m), 4), np.int64), np.zeros((len(points_m), 4))
        for number, camera in reversed(list(enumerate(rig.cameras))):  # so the first one wins
            pixels, seen = rig.project(camera, points_m)
            cells = np.clip(pixels[seen] * size / rig.size_px(camera) - 0.5, 0, size - 1.001)
            corners = (np.floor(cells)[:, None] + [(0, 0), (0, 1), (1, 0), (1, 1)]).clip(
                0, size - 1
            )
            taps[seen] = (number * size[1] + corners[..., 1]) * size[0] + corners[..., 0]
            weights[seen] = (1 - np.abs(corners - cells[:, None])).prod(axis=2)
        add_constants(self, taps=taps, weights=weights)

    def forward(self, tokens: Tensor) -> Tensor:
        """(B, image tokens, C) to (B, heights x C, rows, columns)."""
        table = tokens.transpose(0, 1).flatten(1).float()
        read = functional.embedding_bag(
            self.taps, table, per_sample_weights=self.weights, mode="sum"
        )
        cells = read.to(tokens.dtype).view(*self._shape, len(tokens), -1)
        return cells.permute(3, 0, 1, 2, 4).flatten(3).permute(0, 3, 1, 2)
