"""What the weather does to light."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pilot_sim.world.weather import Weather

NIGHT_BRIGHTNESS = 0.3  # nothing here casts light at night, so with less the road would be lost
CLEAR_RAYLEIGH = 0.0331  # the scale in CARLA's clear presets, which gives the usual blue

SUNSET_RGB = np.array([1.15, 0.8, 0.55])  # gains on the sun's light, not a colour
DUST_RGB = np.array([190, 150, 100])


class Lighting(NamedTuple):
    to_sun: np.ndarray
    direct_rgb: np.ndarray
    ambient: float
    wet_gain: float  # of level surfaces
    horizon_rgb: np.ndarray
    zenith_rgb: np.ndarray
    cloud_rgb: np.ndarray
    cloud_cover: float
    glare: float
    sky_clears_by: float  # the sine of the height at which the sky is clear of haze
    haze_per_m: float
    haze_from_m: float


def share(percent: float) -> float:
    return min(max(percent / 100, 0.0), 1.0)


def daylight(weather: Weather) -> float:
    return share(4 * (weather.sun_altitude_deg + 8))


@lru_cache(maxsize=1)
def lighting_for(weather: Weather) -> Lighting:
    altitude, azimuth = np.radians([weather.sun_altitude_deg, weather.sun_azimuth_deg])
    day, low_sun = daylight(weather), 1 - share(4 * weather.sun_altitude_deg)
    cloud, fog, rain, dust = map(
        share, (weather.cloudiness, weather.fog_density, weather.precipitation, weather.dust_storm)
    )
    overcast, sky_gain = max(cloud, fog, dust), 0.1 + 0.9 * day
    sun_rgb = 1 + low_sun * day * (SUNSET_RGB - 1)
    blue = share(50 * weather.rayleigh_scattering_scale / CLEAR_RAYLEIGH)
    horizon = np.array([200, 215, 232]) * sun_rgb * (1 - overcast) + 186 * overcast
    horizon += 15 * fog * share(50 * weather.scattering_intensity) + dust * (DUST_RGB - horizon)
    zenith = np.array([150, 180, 220]) - blue * np.array([130, 80, 0])
    fog_height = fog * (1 - share(20 * weather.fog_falloff)) + dust
    return Lighting(
        to_sun=np.append(
            np.cos(altitude) * np.array([np.cos(azimuth), np.sin(azimuth)]), np.sin(altitude)
        ),
        direct_rgb=0.5 * day * (1 - 0.75 * overcast) * sun_rgb,
        ambient=NIGHT_BRIGHTNESS + day * (0.32 + 0.15 * overcast - 0.1 * rain),
        wet_gain=1 - 0.3 * max(share(weather.wetness), share(weather.precipitation_deposits), rain),
        horizon_rgb=horizon * sky_gain,
        zenith_rgb=zenith * sky_gain,
        cloud_rgb=(235 - 70 * cloud - 40 * rain) * sun_rgb * sky_gain,
        cloud_cover=cloud,
        glare=day * (1 - overcast) * (120 + 100 * share(100 * weather.mie_scattering_scale)),
        sky_clears_by=0.45 + 6 * fog_height**2,
        haze_per_m=0.0009
        + 0.02 * share(100 * weather.mie_scattering_scale)
        + 0.024 * fog
        + 0.004 * rain
        + 0.02 * dust,
        haze_from_m=max(weather.fog_distance_m, 0.0),
    )
