"""Seeded surface patterns. A texel scales its triangle's colour, so one pattern fits any paint."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import numpy as np

SIDE = 256  # in texels: a power of two, since shading wraps round a pattern with a bit mask
BLUR_LEVELS = 6  # each twice as blurred as the one before, so that far surfaces do not shimmer
UNIT_GAIN = 64  # the texel that leaves a colour as it is, so a byte can brighten it nearly fourfold


class Material(IntEnum):
    ASPHALT = 0
    PAVING = 1
    GRASS = 2
    LEAVES = 3
    CONCRETE = 4
    HOUSE = 5
    OFFICE = 6
    SHED = 7
    CLOUD = 8
    # These have no pattern, which would swim over a moving body.
    PLAIN = 9
    GLOWING = 10


FACADES = (Material.HOUSE, Material.OFFICE, Material.SHED)
# By Material. More gives a finer pattern, which repeats sooner.
TEXELS_PER_M = np.array([8.0, 16.0, 4.0, 10.0, 10.0, 10.0, 10.0, 10.0, 1.0])


class Textures:
    """A town's patterns. The weather changes only the asphalt and the windows."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._hollows = noise_pattern(rng, 1.8)
        cracks = np.abs(noise_pattern(rng, 1.9)) < rng.uniform(0, 0.02)
        patches = noise_pattern(rng, 2.2) > rng.uniform(1.0, 2.5)
        grain = rng.uniform(0.03, 0.09) * noise_pattern(rng, 0.7)
        self._dry_asphalt = 1 + grain - 0.25 * cracks - 0.1 * patches
        slab = int(rng.choice([4, 8, 16]))
        joints = (np.indices((SIDE, SIDE)) % slab == 0).any(axis=0)
        ground = [
            self._dry_asphalt,
            1 + 0.05 * noise_pattern(rng, 0.8) + 0.04 * _blocks(rng, slab, slab) - 0.15 * joints,
            1 + 0.14 * noise_pattern(rng, 0.9),
            1 + 0.25 * noise_pattern(rng, 0.7),
            1 + 0.07 * noise_pattern(rng, 1.1),
        ]
        by_day, by_night = zip(
            _facade(rng, 32, rng.uniform(0.3, 0.5)),
            _facade(rng, 16, rng.uniform(0.6, 0.85)),
            _facade(rng, 64, rng.uniform(0.15, 0.7)),
            strict=True,
        )
        self._atlas = _blurred([*ground, *by_day, 2 + 0.6 * noise_pattern(rng, 1.6)])
        self._facades = {False: self._atlas[list(FACADES)], True: _blurred(by_night)}
        self._asphalt, self._shown = cache(self._wet_asphalt), (0.0, False)

    def atlas(self, puddles: float, lit_windows: bool) -> np.ndarray:
        """Gains by material, level and texel, until the next call. `puddles` is from 0 to 1."""
        if self._shown != (puddles, lit_windows):
            self._atlas[Material.ASPHALT] = self._asphalt(puddles)
            self._atlas[list(FACADES)] = self._facades[lit_windows]
            self._shown = puddles, lit_windows
        return self._atlas

    def _wet_asphalt(self, puddles: float) -> np.ndarray:
        pools = np.clip(6 * (self._hollows - 2.6 + 2.4 * puddles), 0, 1) * (puddles > 0)
        return _blurred([self._dry_asphalt + pools * (1.7 - self._dry_asphalt)])


def _blurred(patterns: Sequence[np.ndarray]) -> np.ndarray:
    levels = [np.array(patterns, np.float32)]
    for step in (2**level for level in range(BLUR_LEVELS - 1)):
        blurred = levels[-1] + np.roll(levels[-1], step * (-1) ** len(levels), axis=1)
        levels.append((blurred + np.roll(blurred, step * (-1) ** len(levels), axis=2)) / 4)
    gains = np.clip(np.stack(levels, axis=1) * UNIT_GAIN, 0, 255).astype(np.uint8)
    return gains.reshape(len(patterns), BLUR_LEVELS, SIDE * SIDE)


def noise_pattern(rng: np.random.Generator, smoothness: float) -> np.ndarray:
    """It tiles, and has a deviation of one."""
    cycles = np.hypot(np.fft.fftfreq(SIDE, 1 / SIDE)[:, None], np.fft.rfftfreq(SIDE, 1 / SIDE))
    phases = np.exp(2j * np.pi * rng.random(cycles.shape))
    field = np.fft.irfft2(phases * (cycles > 0) / np.maximum(cycles, 3) ** smoothness)
    return np.asarray(field / field.std())


def _blocks(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    return rng.uniform(-1, 1, (SIDE // height, SIDE // width)).repeat(height, 0).repeat(width, 1)


def _facade(rng: np.random.Generator, bay: int, glazed: float) -> tuple[np.ndarray, np.ndarray]:
    """With its windows dark, and with some of them lit."""
    storey = 32
    up, along = np.indices((SIDE, SIDE))
    window = (along % bay < glazed * bay) & (np.abs(up % storey - 18) < rng.integers(5, 10))
    rooms = _blocks(rng, storey, bay)
    glass = 0.45 + 0.15 * rooms
    wall = 1 + 0.05 * noise_pattern(rng, 1.0) - rng.uniform(0, 0.2) * (up % storey < 2)
    return np.where(window, glass, wall), np.where(window, np.where(rooms > 0.4, 3.5, glass), wall)
