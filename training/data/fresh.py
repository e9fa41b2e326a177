"""Samples that are made while training goes on, are used about once, and never reach the disk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from data_collection.dataset.route_folder import RouteFolder
from pilot_core.errors import InputError
from training.data.samples import DrivingSamples, Key, PerceptionSamples, Sample
from training.data.sampling import balanced_draws

StoredSamples = DrivingSamples | PerceptionSamples

# Each loader shuffles this many. More mix better, and take about 0.4 MB each.
POOLED_FRAMES = 1500
HELD_OUT_RUN = 2**31  # the seed of the routes that are validated on, above any that a user can give
MOST_USELESS_ROUTES = 100  # in a row, after which a source is taken to give nothing


class FreshRoute(NamedTuple):
    route: RouteFolder
    frames: np.ndarray  # the numbers of those that are fit to learn from
    lanes: np.ndarray  # of its town


SamplesOf = Callable[[list[FreshRoute]], StoredSamples]


@dataclass(frozen=True)
class FreshSource:
    count: int  # of samples in an epoch
    routes: Callable[[int], Iterator[FreshRoute]]  # an endless run of them, by its seed


def enough_routes(routes: Iterator[FreshRoute], frames: int) -> Iterator[FreshRoute]:
    """Until they have at least so many frames to learn from."""
    useless = 0
    while frames > 0:
        if len((route := next(routes)).frames):
            yield route
            frames, useless = frames - len(route.frames), 0
        elif (useless := useless + 1) == MOST_USELESS_ROUTES:
            raise InputError(f"None of {useless} episodes in a row had a frame to learn from.")


class FreshSamples(torch.utils.data.Dataset[Sample]):
    """Stored samples, followed by fresh ones. Each loader's process makes its own.

    Those depend on the seed, and on the first fresh key that the loader is given.
    """

    def __init__(
        self,
        stored: StoredSamples,
        sources: list[FreshSource],
        samples_of: SamplesOf,
        seed: int,
    ) -> None:
        self._stored, self._sources, self._samples_of, self._seed = (
            stored,
            sources,
            samples_of,
            seed,
        )
        self._ends = np.cumsum([source.count for source in sources])
        self.fresh = int(self._ends[-1])
        self._streams: dict[int, Iterator[tuple[StoredSamples, int]]] = {}

    def __len__(self) -> int:
        return len(self._stored) + self.fresh

    def situations(self) -> np.ndarray:
        """Of the stored ones."""
        return self._stored.situations()

    def __getitem__(self, key: Key) -> Sample:
        if (place := key[0] - len(self._stored)) < 0:
            return self._stored[key]
        number = int(np.searchsorted(self._ends, place % self.fresh, side="right"))
        if number not in self._streams:
            rng = np.random.default_rng([self._seed, place])
            self._streams[number] = self._stream(self._sources[number], rng)
        samples, index = next(self._streams[number])
        return samples[index, key[1]]

    def _stream(
        self, source: FreshSource, rng: np.random.Generator
    ) -> Iterator[tuple[StoredSamples, int]]:
        """The next pool is made while one is used, so that the trainer has no long wait."""
        routes = source.routes(int(rng.integers(HELD_OUT_RUN + 1, 2**62)))

        def new_pool() -> Iterator[StoredSamples]:
            enough = enough_routes(routes, min(POOLED_FRAMES, source.count))
            return (self._samples_of([route]) for route in enough)

        pool = list(new_pool())
        while True:
            keys = [(samples, index) for samples in pool for index in range(len(samples))]
            situations = np.concatenate([samples.situations() for samples in pool])
            making, pool, made = new_pool(), [], 0
            for used, place in enumerate(rng.permutation(balanced_draws(situations, rng))):
                yield keys[place]
                if made < used and (samples := next(making, None)):
                    pool.append(samples)
                    made += len(samples)
            pool += making
