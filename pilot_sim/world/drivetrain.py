"""The pedals, engine, clutch, gearbox and brakes of CARLA's Lincoln MKZ 2020.

docs/simulator.md has the sources and errors.
"""

import math
from dataclasses import dataclass

from pilot_sim.world.dynamics import GRIP_MPS2, VehicleControl, on_curve, towards_zero, within

REVERSE = -1
NEUTRAL = 0
FIRST = 1
TOP_GEAR = 6
RADPS_PER_RPM = math.tau / 60

# The Lincoln's settings, and Unreal's defaults.
TORQUE_CURVE_RADPS = tuple(RADPS_PER_RPM * n for n in (1000, 1500, 2000, 3000, 4000, 5300, 6500))
TORQUE_CURVE_NM = (347.0, 523.0, 606.0, 695.0, 677.0, 607.0, 466.0)
TOP_RADPS = TORQUE_CURVE_RADPS[-1]
ENGINE_INERTIA_KGM2 = 1.0
FULL_THROTTLE_DAMPING_NMS = 0.05
IN_GEAR_DAMPING_NMS = 2.0  # with no throttle: this is the engine's braking
OUT_OF_GEAR_DAMPING_NMS = 0.35  # with no throttle, too
FINAL_RATIO = 3.21
WHEEL_RADIUS_M = 0.355
# Reverse is not published, so it mirrors first.
GEAR_RATIOS = {-1: -4.584, 0: 0.0, 1: 4.584, 2: 2.964, 3: 1.912, 4: 1.446, 5: 1.0, 6: 0.746}
ENGINE_RAD_PER_M = {gear: r * FINAL_RATIO / WHEEL_RADIUS_M for gear, r in GEAR_RATIOS.items()}
# The engine speeds at which the automatic gearbox shifts.
LEAVES_NEUTRAL_RADPS = 0.15 * TOP_RADPS
SHIFTS_UP_RADPS = 0.46 * TOP_RADPS
SHIFTS_DOWN_RADPS = 0.23 * TOP_RADPS
PEDAL_RISES_PER_S = 6.0  # in whole travels of the pedal
PEDAL_FALLS_PER_S = 10.0
BRAKE_MPS2 = 5.3  # 800 Nm at each wheel. The hand brake has twice that at two.

# Fitted to the logs.
MASS_KG = 1780.0  # with the wheels' inertia
CLUTCH_NMS = 7.4  # torque for each rad/s of slip, the tyres' slip included
TRACTION_MPS2 = 7.5  # beyond this the driven wheels spin
ROLLING_MPS2 = 0.04  # the drag that is the same at any speed
FIRST_GEAR_LOSS_MPS2 = 0.19  # further drag in first, until the wheels spin
AIR_DRAG_PER_M = 0.00034  # times the speed squared, it is a deceleration
SHIFT_TAKES_S = 0.05  # with no gear in and the throttle cut
BETWEEN_SHIFTS_S = 0.5  # the gearbox holds a new gear at least this long
FIRST_GEAR_SPINS_ABOVE_MPS = 5.05  # the car gains no speed from here until it is in second
LOCKS_BELOW_MPS = 1.9  # the lightest touch of the brake locks the wheels
LOCKING_BRAKE = 0.5  # and so does this much, as the gearbox drops into first

# Chosen, so that a car left on a slope stays there.
STICKS_BELOW_MPS = 0.1


@dataclass(slots=True)
class Drivetrain:
    """A car is spawned in neutral with its engine still, so it is slow to pull away at first."""

    throttle: float = 0.0  # the pedals follow their commands at a limited rate
    brake: float = 0.0
    engine_radps: float = 0.0
    gear: int = NEUTRAL
    since_shift_s: float = math.inf

    def roll_at(self, speed_mps: float) -> None:
        """Suit the gear and the engine to a speed that the car was given from outside."""
        if speed_mps > 0:
            self.gear = FIRST if speed_mps < FIRST_GEAR_SPINS_ABOVE_MPS else FIRST + 1
            while (
                self.gear < TOP_GEAR and speed_mps * ENGINE_RAD_PER_M[self.gear] > SHIFTS_UP_RADPS
            ):
                self.gear += 1
        self.engine_radps = max(speed_mps * ENGINE_RAD_PER_M[self.gear], 0.0)

    def next_speed_mps(
        self, speed_mps: float, control: VehicleControl, dt_s: float, uphill_mps2: float = 0.0
    ) -> float:
        """Signed speed after one step. Brakes and drag stop the car but never reverse it."""
        throttle, brake = self._press_pedals(control, dt_s)
        self._choose_gear(control)
        gear, fast_mps = self.gear, abs(speed_mps)
        # The share of this step for which a gear is in. A shift cuts the throttle.
        self.since_shift_s += dt_s
        engaged = 1.0 if gear else 0.0
        if self.since_shift_s < SHIFT_TAKES_S + dt_s:
            engaged = max(self.since_shift_s - SHIFT_TAKES_S, 0.0) / dt_s
            throttle *= engaged
        radps_per_nm = self._run_engine(throttle, engaged > 0, dt_s)
        if fast_mps < STICKS_BELOW_MPS and not (engaged and throttle):
            return 0.0

        speed_mps -= uphill_mps2 * dt_s
        loss_mps = self._resistance_mps2(fast_mps, brake) * dt_s
        rad_per_m = ENGINE_RAD_PER_M[gear]
        slip_radps = self.engine_radps - rad_per_m * towards_zero(speed_mps, loss_mps)
        spins = gear == FIRST and speed_mps > FIRST_GEAR_SPINS_ABOVE_MPS and slip_radps > 0
        if not spins or control.manual_gear_shift:
            # The clutch is stiff, so its torque is solved for the slip at the end of the step.
            mps_per_nm = rad_per_m / MASS_KG * dt_s
            give_radps_per_nm = 1 / CLUTCH_NMS + radps_per_nm + rad_per_m * mps_per_nm
            clutch_nm = engaged * slip_radps / give_radps_per_nm
            self.engine_radps -= clutch_nm * radps_per_nm
            speed_mps += within(clutch_nm * mps_per_nm, TRACTION_MPS2 * dt_s)
        return towards_zero(speed_mps, loss_mps)

    def _press_pedals(self, control: VehicleControl, dt_s: float) -> tuple[float, float]:
        """Move the throttle and the brake, and return their means over the step."""
        throttle, brake = self.throttle, self.brake
        if control.throttle != throttle:
            self.throttle = _pressed(throttle, control.throttle, dt_s)
        if (wanted := 1.0 if control.hand_brake else control.brake) != brake:
            self.brake = _pressed(brake, wanted, dt_s)
        return (throttle + self.throttle) / 2, (brake + self.brake) / 2

    def _choose_gear(self, control: VehicleControl) -> None:
        gear = self.gear
        if control.manual_gear_shift:
            self.gear = max(REVERSE, min(control.gear, TOP_GEAR))
        elif control.reverse:
            self.gear = REVERSE
        elif gear == REVERSE:
            self.gear = FIRST
        elif self.since_shift_s >= BETWEEN_SHIFTS_S:
            up_radps = SHIFTS_UP_RADPS if gear else LEAVES_NEUTRAL_RADPS
            if self.engine_radps > up_radps and gear < TOP_GEAR:
                self.gear, self.since_shift_s = gear + 1, 0.0
            elif self.engine_radps < SHIFTS_DOWN_RADPS and gear > FIRST:
                self.gear, self.since_shift_s = gear - 1, 0.0

    def _run_engine(self, throttle: float, is_in_gear: bool, dt_s: float) -> float:
        """Step the engine with no load. Return the rad/s that each Nm of load would cost it."""
        damping_nms = IN_GEAR_DAMPING_NMS if is_in_gear else OUT_OF_GEAR_DAMPING_NMS
        torque_nm, engine_radps = 0.0, self.engine_radps
        if throttle and engine_radps < TOP_RADPS:
            damping_nms += throttle * (FULL_THROTTLE_DAMPING_NMS - damping_nms)
            torque_nm = throttle * on_curve(engine_radps, TORQUE_CURVE_RADPS, TORQUE_CURVE_NM)
        radps_per_nm = dt_s / (ENGINE_INERTIA_KGM2 + damping_nms * dt_s)
        self.engine_radps += radps_per_nm * (torque_nm - damping_nms * engine_radps)
        return radps_per_nm

    def _resistance_mps2(self, fast_mps: float, brake: float) -> float:
        drag_mps2 = ROLLING_MPS2 + AIR_DRAG_PER_M * fast_mps * fast_mps
        drops_into_first = False
        if self.gear == FIRST:
            drops_into_first = SHIFT_TAKES_S < self.since_shift_s < BETWEEN_SHIFTS_S
            if fast_mps < FIRST_GEAR_SPINS_ABOVE_MPS:
                drag_mps2 += FIRST_GEAR_LOSS_MPS2
        if self.brake and (
            fast_mps < LOCKS_BELOW_MPS or (drops_into_first and self.brake > LOCKING_BRAKE)
        ):
            return drag_mps2 + GRIP_MPS2
        return drag_mps2 + BRAKE_MPS2 * brake


def _pressed(pedal: float, wanted: float, dt_s: float) -> float:
    rate_per_s = PEDAL_RISES_PER_S if wanted > pedal else PEDAL_FALLS_PER_S
    return wanted + towards_zero(pedal - wanted, rate_per_s * dt_s)
