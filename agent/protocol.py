"""The leaderboard's base class where it is installed, and a stand-in where it is not."""

from enum import Enum

__all__ = ["AutonomousAgent"]

try:
    from leaderboard.autoagents.autonomous_agent import AutonomousAgent
except ImportError:

    class Track(Enum):
        SENSORS = "SENSORS"

    class AutonomousAgent:  # type: ignore[no-redef]
        def __init__(self, carla_host: str, carla_port: int, debug: bool = False) -> None:
            self.track = Track.SENSORS

        @staticmethod
        def get_ros_version() -> int:
            return -1
