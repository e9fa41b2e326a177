"""One seeded look. Its ranges go well beyond what Unreal CARLA shows."""

import random
from typing import NamedTuple

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.scene.palette import tinted
from pilot_sim.scene.textures import Material
from pilot_sim.sensors.lighting import Lighting
from pilot_sim.sensors.shading import GLOWING
from pilot_sim.world.tags import Tag

OWN_MATERIAL = -1
# A triangle's new colour is its own times `gain`, plus `added`. Each holds red, green and blue.
COAT = np.dtype([("gain", "f4", 3), ("added", "f4", 3), ("material", "i4")])

GROUND_TAGS = (Tag.ROAD, Tag.ROAD_LINE, Tag.SIDEWALK, Tag.TERRAIN)
# The largest deviation of the blotches on each kind of surface, as a share of its brightness.
MOST_MOTTLING = {
    Tag.ROAD: 0.18,
    Tag.ROAD_LINE: 0.3,
    Tag.SIDEWALK: 0.18,
    Tag.TERRAIN: 0.35,
    Tag.VEGETATION: 0.8,
    Tag.BUILDING: 0.35,
    Tag.WALL: 0.35,
    Tag.STATIC: 0.4,
}
HOUSINGS_RGB = ((20, 20, 22), (45, 48, 55), (90, 90, 90), (35, 55, 40), (175, 140, 30))


class Lens(NamedTuple):
    adaptation: float  # how far the exposure goes towards a mid-grey picture, from 0 to 1
    gains_bgr: tuple[float, ...]
    gamma: float
    saturation: float
    blur_px: float
    noise: float  # in levels of 255
    vignette: float  # the share of the light that is lost in the corners


class Look(NamedTuple):
    seed: int
    coats: np.ndarray  # of COAT, by tag
    mottling: np.ndarray  # by tag
    blotch_m: float
    ambient_gain: float
    sun_gain: float
    sky_gains_rgb: np.ndarray
    night_gain: float  # of a night's light, where no lamp shines
    street_lamp_gain: float
    headlamp_gain: float
    shine: float  # of a wet road
    skyline_tan: float  # of the angle at which far hills or towers top out
    skyline_rgb: tuple[int, int, int]
    glow_gain: float
    glow_spread: float  # of a lamp's own radius
    lens: Lens

    @classmethod
    def drawn(cls, seed: int) -> "Look":
        rng = random.Random(seed)
        mottling = np.zeros(len(Tag), np.float32)
        for tag, most in MOST_MOTTLING.items():
            mottling[tag] = most * rng.random()
        woods_rgb = rng.randint(20, 80), rng.randint(40, 100), rng.randint(15, 60)
        return cls(
            seed=seed,
            coats=_coats(rng),
            mottling=mottling,
            blotch_m=_between(rng, 0.03, 0.4),
            ambient_gain=_between(rng, 0.45, 1.2),
            sun_gain=_between(rng, 0.7, 1.9),
            sky_gains_rgb=_between(rng, 0.55, 1.2) * _tint(rng, 0.08),
            night_gain=_between(rng, 0.15, 1.0),
            street_lamp_gain=rng.uniform(0, 3),
            headlamp_gain=rng.choice([0.0, rng.uniform(1, 4)]),
            shine=rng.uniform(0.3, 1.0),
            skyline_tan=rng.uniform(0, 0.2),
            skyline_rgb=rng.choice([woods_rgb, tinted(rng, rng.randint(60, 170), 25)]),
            glow_gain=_between(rng, 0.2, 3.5),
            glow_spread=rng.uniform(0.8, 1.8),
            lens=Lens(
                adaptation=rng.uniform(0, 0.7),
                gains_bgr=tuple(_between(rng, 0.8, 1.5) * _tint(rng, 0.05)),
                gamma=_between(rng, 0.7, 1.35),
                saturation=rng.uniform(0.55, 1.2),  # not less, since a lamp's colour is its meaning
                blur_px=rng.uniform(0.2, 0.9),
                noise=_between(rng, 0.3, 4.0),
                vignette=rng.uniform(0, 0.45),
            ),
        )

    def unlit_gain(self, darkness: float) -> float:
        """Where no lamp shines. `darkness` is from 0 to 1."""
        return 1 + darkness * (self.night_gain - 1)

    def lighting(self, plain: Lighting) -> Lighting:
        return plain._replace(
            ambient=plain.ambient * self.ambient_gain,
            direct_rgb=plain.direct_rgb * self.sun_gain,
            horizon_rgb=plain.horizon_rgb * self.sky_gains_rgb,
            zenith_rgb=plain.zenith_rgb * self.sky_gains_rgb,
            cloud_rgb=plain.cloud_rgb * self.sky_gains_rgb,
        )


def _between(rng: random.Random, least: float, most: float) -> float:
    """Evenly in ratio."""
    return float(least * (most / least) ** rng.random())


def _tint(rng: random.Random, spread: float) -> np.ndarray:
    return np.exp([rng.gauss(0, spread) for _ in range(3)])


def _coats(rng: random.Random) -> np.ndarray:
    coats = np.zeros(len(Tag), COAT)
    coats["gain"], coats["material"] = 1.0, OWN_MATERIAL
    for tag in (Tag.BUILDING, Tag.WALL, Tag.FENCE, Tag.POLE, Tag.STATIC, Tag.GUARD_RAIL):
        coats["gain"][tag] = _between(rng, 0.4, 1.3) * _tint(rng, 0.15)
    for tag in (Tag.VEGETATION, Tag.TERRAIN):
        coats["gain"][tag] = _between(rng, 0.3, 1.2) * _tint(rng, 0.25)
    coats["gain"][Tag.TRAFFIC_SIGN] = _between(rng, 0.6, 1.1)
    coats[Tag.TRAFFIC_LIGHT] = (0, rng.choice(HOUSINGS_RGB), OWN_MATERIAL)

    # In Unreal's Town01 a sidewalk has the road's own colour, and only the kerb parts them.
    road_rgb = np.array(tinted(rng, rng.randint(45, 185), 16))
    paving_rgb = rng.choice(
        [road_rgb * rng.uniform(0.85, 1.2), tinted(rng, rng.randint(70, 200), 30)]
    )
    smooth = [Material.ASPHALT, Material.CONCRETE]
    coats[Tag.ROAD] = (0, road_rgb, rng.choice([*smooth, *smooth, Material.PAVING]))
    # Most of a sidewalk's own colour goes. What stays sets its kerb apart.
    coats[Tag.SIDEWALK] = (
        0.2,
        np.multiply(paving_rgb, 0.8),
        rng.choice([*smooth, Material.PAVING]),
    )
    fresh = rng.uniform(0.35, 1.0)  # of the paint. The road shows through the rest.
    coats[Tag.ROAD_LINE] = (fresh * 1.1, (1 - fresh) * road_rgb, OWN_MATERIAL)
    if rng.random() < 0.3:  # a paved yard in place of grass
        coats[Tag.TERRAIN] = (
            0,
            tinted(rng, rng.randint(60, 180), 30),
            rng.choice([Material.CONCRETE, Material.PAVING]),
        )
    return coats


@compiled(fastmath=True)
def repainted(paint: np.ndarray, tags: np.ndarray, coats: np.ndarray) -> np.ndarray:
    """A mesh's paint under these coats. Lamps keep theirs."""
    new = paint.copy()
    for index in range(len(paint)):
        if paint[index, 3] != GLOWING:
            coat = coats[tags[index]]
            for channel in range(3):
                level = paint[index, channel] * coat.gain[channel] + coat.added[channel]
                new[index, channel] = min(level, 255.0)
            if coat.material != OWN_MATERIAL:
                new[index, 3] = coat.material
    return new
