"""Which samples each device gets in each epoch. It depends on the seed and the epoch alone."""

from collections.abc import Callable, Iterator

import numpy as np
from torch.utils.data import Sampler

from training.data.samples import Key
from training.labels.manoeuvre import Situation

BALANCING_EXPONENT = 0.5  # 0 keeps the situations as they were driven, and 1 evens them out
MOST_FAVOURED = 4.0  # or the few frames of a very rare situation would be learned by heart
WAITING_SHARE = 0.5  # one frame of a long wait is much like the next


def balancing_weights(situations: np.ndarray) -> np.ndarray:
    """By situation. Most of a drive is cruising or waiting, so the rarer ones are favoured."""
    counts = np.bincount(situations, minlength=len(Situation))
    weights = np.minimum(
        (counts.max() / np.maximum(counts, 1)) ** BALANCING_EXPONENT, MOST_FAVOURED
    )
    weights[Situation.WAITING] = WAITING_SHARE * min(weights[Situation.WAITING], 1.0)
    return np.asarray(weights)


def balanced_draws(situations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many indices as there are samples, in their order."""
    if not (count := len(situations)):
        return np.zeros(0, int)
    ends = balancing_weights(situations)[situations].cumsum()
    # Evenly spaced draws, so that each sample is taken as often as its weight says, within one.
    drawn = np.searchsorted(ends, (np.arange(count) + rng.random()) * ends[-1] / count)
    return np.asarray(drawn.clip(max=count - 1))


class EpochSampler(Sampler[Key]):
    """It asks for its place: Lightning's `set_epoch` comes too late for a run that resumes.

    That is the epoch, and how many of this device's samples in it are done.
    """

    def __init__(
        self,
        situations: np.ndarray,
        seed: int,
        place: Callable[[], tuple[int, int]],
        augment: bool,
        rank: int,
        ranks: int,
        fresh: int = 0,
    ) -> None:
        """`fresh` more samples than `situations` has are made anew for each epoch."""
        self._fresh = fresh
        self._situations, self._seed, self._augment = situations, seed, augment
        self._rank, self._ranks, self._place = rank, ranks, place

    def __len__(self) -> int:
        return (len(self._situations) + self._fresh) // self._ranks

    def __iter__(self) -> Iterator[Key]:
        epoch, done = self._place()
        rng, stored = np.random.default_rng([self._seed, epoch]), len(self._situations)
        drawn = np.append(balanced_draws(self._situations, rng), stored + np.arange(self._fresh))
        drawn = rng.permutation(drawn)
        first_seed = int(rng.integers(2**62))
        for place in range(self._rank + done * self._ranks, len(self) * self._ranks, self._ranks):
            index = int(drawn[place])
            # A fresh sample has no place of its own, so its index carries the epoch.
            index += epoch * self._fresh * (index >= stored)
            yield index, first_seed + place if self._augment else None
