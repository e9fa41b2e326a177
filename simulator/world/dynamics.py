"""A kinematic bicycle with an engine, brakes, drag and a grip limit. Not fitted to CARLA."""

import math
from dataclasses import dataclass
from typing import NamedTuple

MAX_INNER_WHEEL_DEG = 70.0
STEER_LOSS_PER_MPS = 0.02  # the wheels turn less at speed
STEER_LAG_S = 0.06
TRACK_PER_WHEELBASE = 0.56
ENGINE_MPS2 = 4.5
ENGINE_W_PER_KG = 60.0
BRAKE_MPS2 = 8.0
GRIP_MPS2 = 9.0
ROLLING_MPS2 = 0.2
DRAG_PER_S = 0.05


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
    wheel_rad: float = 0.0

    def steer(self, command: float, speed_mps: float, dt_s: float) -> tuple[float, float]:
        """Turn the wheels; return the centre's slip angle and the yaw rate, in rad and rad/s."""
        inner = math.radians(MAX_INNER_WHEEL_DEG) * abs(command)
        tangent = math.tan(inner / (1 + STEER_LOSS_PER_MPS * abs(speed_mps)))
        wanted = math.copysign(
            math.atan(tangent / (1 + tangent * TRACK_PER_WHEELBASE / 2)), command
        )
        self.wheel_rad += (wanted - self.wheel_rad) * (1 - math.exp(-dt_s / STEER_LAG_S))
        grip_limit = GRIP_MPS2 * self.wheelbase_m / max(speed_mps**2, 1e-6)
        slip_rad = math.atan(max(-grip_limit, min(grip_limit, math.tan(self.wheel_rad))) / 2)
        return slip_rad, 2 * speed_mps * math.sin(slip_rad) / self.wheelbase_m


def next_speed_mps(speed_mps: float, control: VehicleControl, dt_s: float) -> float:
    """Signed speed after one step. Brakes and drag stop the car but never reverse it."""
    drive_mps2 = control.throttle * min(ENGINE_MPS2, ENGINE_W_PER_KG / max(abs(speed_mps), 1.0))
    speed_mps += (-drive_mps2 if control.reverse else drive_mps2) * dt_s
    brake = 1.0 if control.hand_brake else control.brake
    loss_mps = (BRAKE_MPS2 * brake + ROLLING_MPS2 + DRAG_PER_S * abs(speed_mps)) * dt_s
    return math.copysign(max(abs(speed_mps) - loss_mps, 0.0), speed_mps)
