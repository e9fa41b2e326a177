"""Everything that shapes a network and its inputs. A weights file carries one of these."""

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from planner.bev import BevExtent
from planner.settings import Settings
from policy.rig import TICK_S, Rig

IMAGE_STRIDE_PX = 8
LIDAR_CELL_M, FIELD_CELL_M, BEV_CELL_M, COARSE_CELL_M = 0.25, 0.5, 1.0, 4.0


def is_multiple(value: float, step: float) -> bool:
    return abs(value / step - round(value / step)) < 1e-6


class PolicyConfig(Settings):
    rig: Rig
    extent: BevExtent
    replan_s: PositiveFloat
    history_s: PositiveFloat  # the age of the previous frame
    image_channels: PositiveInt
    bev_channels: PositiveInt
    planner_channels: PositiveInt
    mode_speeds_mps: tuple[float, ...] = Field(min_length=2)  # one mode tends to each speed

    @model_validator(mode="after")
    def _sizes_divide(self) -> "PolicyConfig":
        rig = self.rig
        if not (is_multiple(self.replan_s, TICK_S) and is_multiple(self.history_s, self.replan_s)):
            raise ValueError(f"history_s must be a multiple of replan_s, and that of {TICK_S}")
        if rig.image_width_px % (2 * IMAGE_STRIDE_PX) or rig.image_height_px % (
            2 * IMAGE_STRIDE_PX
        ):
            raise ValueError(f"picture sizes must be multiples of {2 * IMAGE_STRIDE_PX}")
        if not all(is_multiple(size_m, COARSE_CELL_M) for size_m in self.extent.size_m):
            raise ValueError(
                f"the extent's length and width must be multiples of {COARSE_CELL_M} m"
            )
        return self
