"""Shows a picture of any size to the lamp head, one window of the first camera's size at a time."""

import itertools
import math

import cv2
import numpy as np
import torch

from policy.config import PolicyConfig
from policy.lights import LIT_SIGNALS
from policy.network.frame import FrameEncoder


def lamp_chances(
    encoder: FrameEncoder, config: PolicyConfig, picture: np.ndarray, fov_deg: float
) -> np.ndarray:
    """(rows, columns, LIT_SIGNALS) over an RGB picture, scaled as that camera would see it."""
    assert config.scene
    stride_px, (_, rows, columns) = config.scene.image.stride_px, config.image_grid
    own_fov_deg, (height_px, width_px) = config.rig.cameras[0].fov_deg, picture.shape[:2]
    wider = math.tan(math.radians(fov_deg) / 2) / math.tan(math.radians(own_fov_deg) / 2)
    all_columns = max(round(columns * wider), 1)
    all_rows = max(round(all_columns * height_px / width_px), 1)
    scaled = cv2.resize(
        picture, (all_columns * stride_px, all_rows * stride_px), interpolation=cv2.INTER_AREA
    )
    shape = max(all_rows, rows), max(all_columns, columns)
    padded = np.zeros((shape[0] * stride_px, shape[1] * stride_px, 3), np.uint8)
    padded[: scaled.shape[0], : scaled.shape[1]] = scaled[..., ::-1]
    corners = list(itertools.product(_starts(shape[0], rows), _starts(shape[1], columns)))
    windows = [
        padded[row * stride_px :, column * stride_px :][: rows * stride_px, : columns * stride_px]
        for row, column in corners
    ]
    frustums = encoder.frustums()[: rows * columns]
    tokens = encoder.image_tokens(
        torch.from_numpy(np.stack(windows))[:, None].to(frustums.device), frustums
    )
    found = encoder.lamps.logits(tokens)[..., : len(LIT_SIGNALS)].sigmoid().cpu().numpy()
    chances = np.zeros((*shape, len(LIT_SIGNALS)), np.float32)
    for (row, column), window in zip(corners, found, strict=True):
        part = chances[row : row + rows, column : column + columns]
        np.maximum(part, window.reshape(part.shape), out=part)
    return chances[:all_rows, :all_columns]


def _starts(whole: int, window: int) -> list[int]:
    """Of windows that overlap by at least a quarter, so that no light is only ever cut in two."""
    count = math.ceil((whole - window) / (0.75 * window)) + 1
    return np.linspace(0, whole - window, count).round().astype(int).tolist()  # type: ignore[no-any-return]
