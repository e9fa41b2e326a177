"""How a car's body pitches and rolls. docs/simulator.md has the sources and errors."""

from dataclasses import dataclass
from typing import NamedTuple

from pilot_sim.world.dynamics import GRIP_MPS2, within

AT_REST_DEG = 1e-3  # less counts as level, which is quicker to draw and smaller to log


class Spring(NamedTuple):
    deg_per_mps2: float  # once it has settled
    natural_radps: float
    damping_ratio: float
    most_mps2: float  # where its travel ends

    def step(
        self, angle_deg: float, rate_dps: float, push_mps2: float, dt_s: float
    ) -> tuple[float, float]:
        """The next angle and rate. The step is implicit, and so stable at any length."""
        gain, natural_radps, damping_ratio, most_mps2 = self
        settled_deg, swing = gain * within(push_mps2, most_mps2), natural_radps * dt_s
        if abs(settled_deg) + abs(angle_deg) + abs(rate_dps) * dt_s < AT_REST_DEG:
            return 0.0, 0.0
        rate_dps += natural_radps * swing * (settled_deg - angle_deg)
        rate_dps /= 1 + swing * (2 * damping_ratio + swing)
        return angle_deg + rate_dps * dt_s, rate_dps


# The first three of each are fitted to the logs, and the last is assumed.
PITCH = Spring(0.115, 8.4, 1.0, GRIP_MPS2)
ROLL = Spring(-0.545, 10.0, 2.3, 10.0)


@dataclass(slots=True)
class Suspension:
    """The body's angles against the road: nose up, and right side down."""

    pitch_deg: float = 0.0
    roll_deg: float = 0.0
    pitch_dps: float = 0.0
    roll_dps: float = 0.0

    def advance(self, forward_mps2: float, right_mps2: float, dt_s: float) -> None:
        self.pitch_deg, self.pitch_dps = PITCH.step(
            self.pitch_deg, self.pitch_dps, forward_mps2, dt_s
        )
        self.roll_deg, self.roll_dps = ROLL.step(self.roll_deg, self.roll_dps, right_mps2, dt_s)
