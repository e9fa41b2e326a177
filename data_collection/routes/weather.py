"""Random weathers, as a route file has them."""

import random
from typing import Literal

WeatherKind = Literal["clear", "cloudy", "rain", "fog", "dusk", "night"]


def random_weather(rng: random.Random) -> dict[str, float]:
    rain = rng.choice([0, 0, 0, 0, 30, 60, 100])
    return {
        "route_percentage": 0,
        "cloudiness": rng.choice([60, 80, 100] if rain else [0, 10, 40, 70, 100]),
        "precipitation": rain,
        "precipitation_deposits": max(rain, rng.choice([0, 0, 0, 50])),
        "wetness": rain,
        "wind_intensity": rng.choice([10, 30, 60, 100]),
        "fog_density": rng.choice([0, 2, 2, 3, 10, 30, 60, 100]),
        "sun_altitude_angle": rng.choice([-90, -10, 2, 8, 15, 30, 45, 45, 70, 90]),
        "sun_azimuth_angle": rng.randrange(360),
    }


def weather_of_kind(kind: WeatherKind, rng: random.Random) -> dict[str, float]:
    """Dry and clear by day, but for what its kind says. Dusk and night have any other weather."""
    weather = random_weather(rng)
    if kind in ("dusk", "night"):
        return weather | {"sun_altitude_angle": rng.uniform(-4, 8) if kind == "dusk" else -30}
    rain = rng.choice([30, 60, 100]) if kind == "rain" else 0
    return weather | {
        "cloudiness": rng.uniform(0, 30) if kind == "clear" else rng.uniform(60, 100),
        "precipitation": rain,
        "precipitation_deposits": rain,
        "wetness": rain,
        "fog_density": rng.uniform(20, 100) if kind == "fog" else rng.uniform(0, 3),
        "sun_altitude_angle": rng.uniform(15, 90),
    }
