"""A random weather for a route."""

import random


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
