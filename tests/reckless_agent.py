"""A third party's agent, for tests: it drives straight on and stops for nothing."""

import os
import signal

import carla

try:
    from leaderboard.autoagents.autonomous_agent import AutonomousAgent
except ImportError:

    class AutonomousAgent:
        def __init__(self, host, port, debug):
            pass

        def set_global_plan(self, gps_plan, world_plan):
            pass


def get_entry_point():
    return "Reckless"


class Reckless(AutonomousAgent):
    def setup(self, config):
        self.order = config.partition("+")[0]

    def sensors(self):
        return [{"type": "sensor.speedometer", "id": "speed"}]

    def run_step(self, input_data, timestamp):
        if self.order == "die":
            os.kill(os.getpid(), signal.SIGKILL)  # as the kernel does when memory runs out
        if self.order == "stop" and timestamp > 4:
            return carla.VehicleControl(brake=1.0)
        if self.order == "crash" and timestamp > 3:
            raise ValueError("told to crash")
        return carla.VehicleControl(throttle=0.6 if input_data["speed"][1]["speed"] < 8 else 0.0)

    def destroy(self):
        pass
