"""The colours that one episode's ground has."""

import random
from typing import NamedTuple

from pilot_sim.scene.mesh import Rgb


class Palette(NamedTuple):
    asphalt: Rgb
    paving: Rgb
    kerb: Rgb
    land: Rgb
    cycleway: Rgb
    white_paint: Rgb
    yellow_paint: Rgb

    @classmethod
    def drawn(cls, rng: random.Random) -> "Palette":
        asphalt, fresh = tinted(rng, rng.randint(55, 120), 5), rng.randint(190, 235)
        return cls(
            asphalt=asphalt,
            paving=tinted(rng, rng.randint(125, 180), 14),
            kerb=tinted(rng, rng.randint(150, 190), 5),
            land=(rng.randint(60, 150), rng.randint(100, 135), rng.randint(45, 90)),
            cycleway=rng.choice([asphalt, (140, 70, 60), (65, 115, 80)]),
            white_paint=tinted(rng, fresh, 4),
            yellow_paint=(fresh, fresh - rng.randint(30, 50), rng.randint(40, 80)),
        )


def tinted(rng: random.Random, grey: int, by: int) -> Rgb:
    warmth = rng.randint(-by // 2, by)
    red, green, blue = (grey + sign * warmth + rng.randint(-by, by) // 3 for sign in (1, 0, -1))
    return red, green, blue


def any_colour(rng: random.Random) -> Rgb:
    return rng.randint(20, 220), rng.randint(20, 220), rng.randint(20, 220)
