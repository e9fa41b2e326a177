"""The learned agent, with the fault that its config names. The fault lasts from 2 s to 7 s."""

import math

import numpy as np

from agent.pilot import PilotAgent
from leaderboard_configs import SHIPPED_WEIGHTS

FROM_S, UNTIL_S = 2.0, 7.0
SPOILERS = {
    "front-camera": ("rgb", np.zeros_like),
    "side-camera": ("rgb_left", np.zeros_like),
    "lidar": ("lidar", lambda points: points[:0]),
    "gnss": ("gnss", lambda fix: fix + np.array([3e-4, 3e-4, 0])),
    "compass": ("imu", lambda imu: np.append(imu[:-1], math.nan)),
}


def get_entry_point():
    return "Faulty"


class Faulty(PilotAgent):
    def configure(self, config):
        self.fault, self.is_failing = config.name, False
        specs = super().configure(SHIPPED_WEIGHTS)
        if self.fault == "network":
            self._driver._predictor.model.encoder.register_forward_hook(self.spoil_frame)
        return specs

    def spoil_frame(self, _module, _inputs, frame):
        return type(frame)(*(math.nan * part for part in frame)) if self.is_failing else frame

    def drive(self, data, time_s):
        self.is_failing = FROM_S < time_s < UNTIL_S
        if self.is_failing and self.fault in SPOILERS:
            sensor, spoil = SPOILERS[self.fault]
            data = data | {sensor: (data[sensor][0], spoil(data[sensor][1]))}
        return super().drive(data, time_s)
