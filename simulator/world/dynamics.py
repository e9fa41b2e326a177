"""A kinematic bicycle, fitted to CARLA's Lincoln. docs/simulator.md has the sources and errors."""

import math
from dataclasses import dataclass
from typing import NamedTuple

SLIP_RAD_PER_STEER = 0.392
ENGINE_MPS2, ENGINE_HALVES_AT_MPS = 8.86, 23.3
ROLLING_MPS2, DRAG_MPS2, DRAG_HALVES_AT_MPS = 0.1, 1.05, 0.12
BRAKE_MPS2, BRAKE_BITE_MPS2, BRAKE_BITES_BELOW_MPS = 6.07, 20.1, 5.98
# No measurement covers these three.
STEER_LAG_S = 0.06
GRIP_MPS2 = 9.0
TOP_SPEED_PER_GEAR_MPS = 14.0


class VehicleControl(NamedTuple):
    throttle: float = 0.0
    steer: float = 0.0
    brake: float = 0.0
    hand_brake: bool = False
    reverse: bool = False
    manual_gear_shift: bool = False
    gear: int = 0


@dataclass(slots=True)
class Chassis:
    wheelbase_m: float
    steered_rad: float = 0.0

    def steer(
        self, command: float, speed_mps: float, dt_s: float, grip_mps2: float = GRIP_MPS2
    ) -> tuple[float, float]:
        """Turn the wheels; return the centre's slip angle and the yaw rate, in rad and rad/s."""
        wanted_rad = SLIP_RAD_PER_STEER * command
        self.steered_rad += (wanted_rad - self.steered_rad) * (1 - math.exp(-dt_s / STEER_LAG_S))
        grip_limit_rad = grip_mps2 * self.wheelbase_m / 2 / max(speed_mps**2, 1e-6)
        slip_rad = max(-grip_limit_rad, min(grip_limit_rad, self.steered_rad))
        return slip_rad, 2 * speed_mps * math.sin(slip_rad) / self.wheelbase_m


def next_speed_mps(speed_mps: float, control: VehicleControl, dt_s: float) -> float:
    """Signed speed after one step. Brakes and drag stop the car but never reverse it."""
    fast_mps = abs(speed_mps)
    drive_mps2 = ENGINE_MPS2 * control.throttle**2 / (1 + fast_mps / ENGINE_HALVES_AT_MPS)
    backwards = control.reverse
    if control.manual_gear_shift:
        backwards = control.gear < 0
        drive_mps2 *= fast_mps < abs(control.gear) * TOP_SPEED_PER_GEAR_MPS
    speed_mps += (-drive_mps2 if backwards else drive_mps2) * dt_s
    loss_mps2 = ROLLING_MPS2 + DRAG_MPS2 * fast_mps / (fast_mps + DRAG_HALVES_AT_MPS)
    if brake := 1.0 if control.hand_brake else control.brake:
        bite_mps2 = BRAKE_BITE_MPS2 * math.exp(-((fast_mps / BRAKE_BITES_BELOW_MPS) ** 2))
        loss_mps2 += brake * (BRAKE_MPS2 + bite_mps2)
    return towards_zero(speed_mps, loss_mps2 * dt_s)


def towards_zero(value: float, step: float) -> float:
    return value - step if value > step else value + step if value < -step else 0.0
