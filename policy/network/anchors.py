"""What the modes are before the network changes them, and the curves that they are made of."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from planner.plan import PATH_POINTS, PATH_STEP_M, WAYPOINT_STEP_S, WAYPOINT_TIMES_S, WAYPOINTS
from policy.config import PlannerConfig
from policy.network.layers import add_constants

HEADING_KNOTS = 14  # far fewer than a path's points, which keeps it smooth

# The expert's calm manner, so that an anchor is already close to most labels.
ACCELERATION_MPS2 = 2.8
BRAKING_MPS2 = 3.0
STOPPING_MODE_MPS2 = 6.5  # near the expert's hardest, so that one mode covers an emergency
SHIFTS_WITHIN_M = 15.0  # for a mode with an offset: about the ramp of one of the expert's detours


class Anchors(nn.Module):
    goals_mps: Tensor
    offsets_m: Tensor
    offset_headings_rad: Tensor
    times_s: Tensor
    knots_to_steps: Tensor
    change_features = WAYPOINTS + HEADING_KNOTS

    def __init__(self, config: PlannerConfig) -> None:
        super().__init__()
        pairs = torch.tensor(list(itertools.product(config.mode_offsets_m, config.mode_speeds_mps)))
        share = (PATH_STEP_M * torch.arange(PATH_POINTS + 1) / SHIFTS_WITHIN_M).clamp(max=1)
        offsets_m = pairs[:, :1] * share**2 * (3 - 2 * share)
        # Knots crowd near the car, where the path decides the steering.
        steps = torch.linspace(0, 1, PATH_POINTS) ** 0.7 * (HEADING_KNOTS - 1)
        add_constants(
            self,
            goals_mps=pairs[:, 1:],
            offsets_m=offsets_m[:, 1:],
            offset_headings_rad=(offsets_m.diff() / PATH_STEP_M).atan(),
            times_s=WAYPOINT_TIMES_S[1:],
            knots_to_steps=(1 - (steps - torch.arange(HEADING_KNOTS)[:, None]).abs()).relu(),
        )

    def speeds_mps(self, speed_mps: Tensor) -> Tensor:
        """Each mode tends from the present speed to its own. A mode that stops brakes hard."""
        now_mps = speed_mps[:, None, None]
        braking_mps2 = torch.where(self.goals_mps > 0, BRAKING_MPS2, STOPPING_MODE_MPS2)
        slowest_mps = now_mps - braking_mps2 * self.times_s
        return self.goals_mps.clamp(slowest_mps, now_mps + ACCELERATION_MPS2 * self.times_s)

    def path_m(self, knots_rad: Tensor, turned_rad: Tensor | float = 0.0) -> Tensor:
        headings_rad = knots_rad @ self.knots_to_steps + turned_rad
        return PATH_STEP_M * torch.stack([headings_rad.cos(), headings_rad.sin()], -1).cumsum(-2)

    def changed(
        self, path_rad: Tensor, speeds_mps: Tensor, changes: Tensor
    ) -> tuple[Tensor, Tensor]:
        knots_rad = path_rad[:, None] + 0.02 * changes[..., WAYPOINTS:]
        return self.path_m(knots_rad, self.offset_headings_rad), speeds_mps + changes[
            ..., :WAYPOINTS
        ]


def travelled(paths_m: Tensor, speeds_mps: Tensor) -> Tensor:
    """The waypoints that these speeds reach along these paths, straight on if one runs out."""
    steps = speeds_mps.relu().cumsum(-1) * (WAYPOINT_STEP_S / PATH_STEP_M)
    before = steps.detach().floor().nan_to_num().clamp(0, PATH_POINTS - 1)
    points_m, index = functional.pad(paths_m, (0, 0, 1, 0)), before.long()[..., None]
    start_m, end_m = (points_m.gather(-2, (index + n).expand(*steps.shape, 2)) for n in (0, 1))
    return start_m + (steps - before)[..., None] * (end_m - start_m)
