"""The leaderboard's base class where it is installed, and a stand-in where it is not."""

from enum import Enum
from importlib.util import find_spec
from typing import TYPE_CHECKING

__all__ = ["AutonomousAgent", "Track"]

# Any folder named `leaderboard` passes for a package, so look for scenario_runner too.
if not TYPE_CHECKING and find_spec("leaderboard") and find_spec("srunner"):
    from leaderboard.autoagents.autonomous_agent import AutonomousAgent, Track
else:

    class Track(Enum):
        SENSORS = "SENSORS"

    class AutonomousAgent:
        def __init__(self, carla_host: str, carla_port: int, debug: bool = False) -> None:
            self.track = Track.SENSORS
