"""A route's weather, which may change along it."""

import carla
import numpy as np

from pilot_core.route_files import Route

# The leaderboard's, for a route that gives none.
DEFAULT_WEATHER = {"route_percentage": 0.0, "sun_altitude_angle": 70.0, "cloudiness": 50.0}


def weather_at(route: Route, percent: float) -> carla.WeatherParameters:
    keyframes = sorted(
        route.weathers or [DEFAULT_WEATHER], key=lambda frame: frame["route_percentage"]
    )
    percents = [frame["route_percentage"] for frame in keyframes]
    weather = carla.WeatherParameters()
    for name in {name for frame in keyframes for name in frame} - {"route_percentage"}:
        if not isinstance(getattr(weather, name, None), float):
            raise route.refusal(f"CARLA has no weather parameter {name}")
        values = [frame.get(name, getattr(weather, name)) for frame in keyframes]
        setattr(weather, name, float(np.interp(percent, percents, values)))
    return weather
