"""What kind of driver each of an episode's background actors is."""

import random
from typing import NamedTuple


class Temper(NamedTuple):
    """`rows.RIDER_ROW` says what each of these does."""

    limit_share: float
    pull_mps2: float
    cornering_mps2: float
    headway_s: float
    gap_m: float
    accepts_gap_s: float
    foresight_s: float
    stops_for_yellow_mps2: float
    lane_changes_per_s: float  # that it tries, on a free road
    top_mps: float = 40.0


TIMID = Temper(0.75, 1.5, 1.8, 1.8, 4.0, 5.5, 1.5, 5.5, 0.002)
RUDE = Temper(1.25, 3.5, 4.5, 0.6, 1.5, 2.0, 0.2, 2.5, 0.05)
CYCLING_MPS = (3.5, 7.0)
WALKING_MPS = (0.9, 1.8)


def driver(rng: random.Random) -> Temper:
    """Anywhere from timid to rude."""
    rudeness = rng.random()
    return Temper(*(a + rudeness * (b - a) for a, b in zip(TIMID, RUDE, strict=True)))


def cyclist(rng: random.Random) -> Temper:
    top_mps = rng.uniform(*CYCLING_MPS)
    return driver(rng)._replace(top_mps=top_mps, pull_mps2=1.2, lane_changes_per_s=0.0)


def walker(rng: random.Random) -> Temper:
    return TIMID._replace(top_mps=rng.uniform(*WALKING_MPS), gap_m=0.5, headway_s=0.3)
