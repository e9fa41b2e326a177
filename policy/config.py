"""Everything that shapes a network and its inputs. A weights file carries one of these."""

import math
from typing import Literal

from pydantic import Field, JsonValue, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from pilot_core.clock import TICK_S
from pilot_core.settings import Settings
from planner.bev import BevExtent
from policy.rig import Rig

MOST_PROPOSALS = 64  # each is judged on every plan, so more would slow the reranker
# Kinds of label that a dataset may lack. A head that never saw its labels is not used.
OptionalLabel = Literal["lanes", "boxes", "signals", "visibility"]


def is_multiple(value: float, step: float) -> bool:
    return abs(value / step - round(value / step)) < 1e-6


class Width(Settings):
    channels: PositiveInt
    heads: PositiveInt

    @model_validator(mode="after")
    def _heads_divide(self) -> "Width":
        if self.channels % (4 * self.heads):
            raise ValueError("channels must be a multiple of four times heads")
        return self


class ImageConfig(Width):
    frozen_backbone: str | None  # a hub id or a folder; without one, a convolutional stem trains
    backbone_layers: tuple[PositiveInt, ...] = ()  # those of a frozen one that are fused
    widest_px: PositiveInt  # wider pictures are halved until they fit
    trunk_layers: NonNegativeInt
    neck_blocks: NonNegativeInt
    frustum_depths: PositiveInt
    head_channels: PositiveInt  # for pretraining

    @property
    def stride_px(self) -> int:
        return 16 if self.frozen_backbone else 8

    @model_validator(mode="after")
    def _layers_are_named(self) -> "ImageConfig":
        if bool(self.frozen_backbone) != bool(self.backbone_layers):
            raise ValueError("frozen_backbone and backbone_layers go together")
        return self


class LidarConfig(Settings):
    voxel_m: PositiveFloat
    band_edges_m: tuple[float, ...] = Field(min_length=2)  # of the voxels' heights
    voxel_channels: PositiveInt
    column_channels: tuple[PositiveInt, ...] = Field(min_length=1)

    @property
    def bands(self) -> int:
        return len(self.band_edges_m) - 1

    @model_validator(mode="after")
    def _bands_rise(self) -> "LidarConfig":
        if list(self.band_edges_m) != sorted(set(self.band_edges_m)):
            raise ValueError("band_edges_m must rise")
        return self


class BevConfig(Width):
    cell_m: PositiveFloat
    # Cells have the first width. Each later one halves the grid, and the last grid is the tokens'.
    cell_channels: tuple[PositiveInt, ...] = Field(min_length=1)
    query_heights: PositiveInt
    image_layers: NonNegativeInt
    history_layers: PositiveInt
    layers: int = Field(ge=2)
    registers: PositiveInt
    decoder_channels: tuple[PositiveInt, ...] = Field(min_length=2)  # each doubles the grid
    field_cell_m: PositiveFloat

    @property
    def token_m(self) -> float:
        return math.ldexp(self.cell_m, len(self.cell_channels) - 1)

    @property
    def decoded_m(self) -> float:
        return math.ldexp(self.token_m, -len(self.decoder_channels))


class SceneConfig(Settings):
    """All that reads the cameras and the LiDAR."""

    extent: BevExtent
    history_s: PositiveFloat  # the age of the previous frame
    image: ImageConfig
    lidar: LidarConfig
    bev: BevConfig

    @model_validator(mode="after")
    def _grids_nest(self) -> "SceneConfig":
        bev = self.bev
        if not all(
            size_m > 0 and is_multiple(size_m, bev.token_m) for size_m in self.extent.size_m
        ):
            raise ValueError(f"the extent's length and width must be multiples of {bev.token_m} m")
        if not is_multiple(bev.cell_m, self.lidar.voxel_m):
            raise ValueError("bev.cell_m must be a multiple of lidar.voxel_m")
        if not is_multiple(bev.decoded_m, bev.field_cell_m):
            raise ValueError(f"bev.field_cell_m must divide the decoder's {bev.decoded_m} m")
        return self


class PlannerConfig(Width):
    self_layers: NonNegativeInt
    # There is a mode for each pair of these: the speed that it tends to, and its shift sideways.
    mode_speeds_mps: tuple[float, ...] = Field(min_length=2)
    mode_offsets_m: tuple[float, ...] = (0.0,)

    @property
    def modes(self) -> int:
        return len(self.mode_speeds_mps) * len(self.mode_offsets_m)

    @model_validator(mode="after")
    def _anchors_cover(self) -> "PlannerConfig":
        if 0 not in self.mode_speeds_mps or 0 not in self.mode_offsets_m:
            raise ValueError("the modes need a speed of 0 and an offset of 0")
        if self.modes > MOST_PROPOSALS:
            raise ValueError(f"there may be {MOST_PROPOSALS} modes, not {self.modes}")
        return self


class PolicyConfig(Settings):
    rig: Rig
    replan_s: PositiveFloat
    scene: SceneConfig | None  # a blind policy has none
    planner: PlannerConfig
    compile_on_gpu: bool = False
    model: dict[str, JsonValue] = Field(default_factory=dict)  # keywords for a user's own model

    @property
    def extent(self) -> BevExtent | None:
        return self.scene.extent if self.scene else None

    @property
    def shrink(self) -> int:
        """How many times smaller than the rig's pictures the network's are."""
        assert self.scene
        return 1 << max(
            math.ceil(math.log2(self.rig.image_width_px / self.scene.image.widest_px)), 0
        )

    @property
    def picture_px(self) -> tuple[int, int]:
        """The height and width to which the presets resize every camera's picture."""
        return self.rig.image_height_px // self.shrink, self.rig.image_width_px // self.shrink

    @property
    def image_grid(self) -> tuple[int, int, int]:
        """Cameras, rows and columns of the image tokens."""
        assert self.scene
        rows, columns = (px // self.scene.image.stride_px for px in self.picture_px)
        return len(self.rig.cameras), rows, columns

    @model_validator(mode="after")
    def _fits_the_rig(self) -> "PolicyConfig":
        if not is_multiple(self.replan_s, TICK_S):
            raise ValueError(f"replan_s must be a multiple of {TICK_S}")
        if not self.scene:
            return self
        if not self.rig.cameras:
            raise ValueError("a scene needs a camera")
        if not is_multiple(self.scene.history_s, self.replan_s):
            raise ValueError("history_s must be a multiple of replan_s")
        return self
