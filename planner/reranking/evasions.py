"""Variations of a plan that would touch something: slower, faster, or a little to one side."""

from collections.abc import Iterator

import numpy as np

from planner.plan import PATH_POINTS, PATH_STEP_M, WAYPOINT_TIMES_S, Plan, from_origin

# Each maps an evasion's size to its confidence, so that the mildest one that is enough wins.
SIDESTEPS_M = {0.5: 0.05, -0.5: 0.05, 1.0: 0.012, -1.0: 0.012}
SLOWING_MPS2 = {1.0: 0.03, 2.2: 0.02, 4.0: 0.005}
HURRYING_BY_MPS = {3.0: 0.015, 7.0: 0.008}

# A sidestep takes this distance plus this time's travel, so that it is no swerve at speed.
SIDESTEP_WITHIN_M = 3.0
SIDESTEP_WITHIN_S = 0.7

# What hurrying may ask of the car. More would offer escapes that it might not manage to drive.
HURRYING_MPS2 = 3.5
HURRYING_SIDEWAYS_MPS2 = 5.0
CRUISES_ABOVE_MPS = 5.5  # over a plan's last second; a slower one is never hurried

PLAN_TIMES_S = WAYPOINT_TIMES_S[1:]


def is_cruising(plan: Plan) -> bool:
    """One that is not may have a reason to stop that only the network sees."""
    return bool(plan.speeds_mps[-10:].mean() > CRUISES_ABOVE_MPS)


def sidesteps(plan: Plan, speed_mps: float) -> Iterator[tuple[str, Plan, float]]:
    """The name, plan and confidence of each."""
    legs_m = np.diff(from_origin(plan.path_m), axis=0)
    along_m = PATH_STEP_M * np.arange(1, PATH_POINTS + 1)
    eased = np.fmin(along_m / (SIDESTEP_WITHIN_M + SIDESTEP_WITHIN_S * abs(speed_mps)), 1.0)
    rightward = eased[:, None] * legs_m[:, ::-1] * (-1, 1) / PATH_STEP_M
    for right_m, confidence in SIDESTEPS_M.items():
        name = f"{'right' if right_m > 0 else 'left'} {abs(right_m):g} m"
        yield name, Plan.along(plan.path_m + right_m * rightward, plan.speeds_mps), confidence


def evasions(plan: Plan, speed_mps: float) -> Iterator[tuple[str, Plan, float]]:
    path_m, speeds_mps = plan.path_m, plan.speeds_mps
    legs_m = np.diff(from_origin(path_m), axis=0)
    yield from sidesteps(plan, speed_mps)
    for slowing_mps2, confidence in SLOWING_MPS2.items():
        slowed_mps = np.clip(speed_mps - slowing_mps2 * PLAN_TIMES_S, 0.0, speeds_mps)
        yield f"slow {slowing_mps2:g}", Plan.along(path_m, slowed_mps), confidence
    if is_cruising(plan):
        turns_rad = np.diff(np.unwrap(np.arctan2(legs_m[:, 1], legs_m[:, 0])))
        curvature_per_m = np.abs(np.convolve(turns_rad, np.ones(8) / 8, "valid")) / PATH_STEP_M
        cornering_mps = np.sqrt(HURRYING_SIDEWAYS_MPS2 / max(curvature_per_m.max(), 1e-6))
        reachable_mps = np.fmin(speed_mps + HURRYING_MPS2 * PLAN_TIMES_S, cornering_mps)
        for more_mps, confidence in HURRYING_BY_MPS.items():
            hurried_mps = np.clip(reachable_mps, speeds_mps, speeds_mps[-1] + more_mps)
            hurried_mps = np.fmax(hurried_mps, speeds_mps)
            yield f"hurry {more_mps:g}", Plan.along(path_m, hurried_mps), confidence
