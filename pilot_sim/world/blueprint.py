"""What a kind of actor is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pilot_sim.world.pose import Vector
from pilot_sim.world.tags import Tag

Value = bool | int | float | str

# What the semantic sensors report. A shape that is not here is a prop, and so DYNAMIC.
SHAPE_TAGS = {
    "": Tag.UNLABELLED,
    "car": Tag.CAR,
    "van": Tag.TRUCK,
    "truck": Tag.TRUCK,
    "bus": Tag.BUS,
    "motorcycle": Tag.MOTORCYCLE,
    "bicycle": Tag.BICYCLE,
    "walker": Tag.PEDESTRIAN,
    "building": Tag.BUILDING,
    "vegetation": Tag.VEGETATION,
    "pole": Tag.POLE,
    "wall": Tag.WALL,
    "fence": Tag.FENCE,
    "static": Tag.STATIC,
    "guardrail": Tag.GUARD_RAIL,
    "bridge": Tag.BRIDGE,
}


@dataclass(frozen=True)
class Blueprint:
    type_id: str
    shape: str = ""  # which mesh draws it; empty for things with no body
    half_size_m: Vector = (0.0, 0.0, 0.0)
    fixed: Mapping[str, Value] = field(default_factory=dict)
    settable: Mapping[str, Value] = field(default_factory=dict)
    canopy_m: Vector | None = None  # the half size of a box that is larger than the solid part

    @property
    def semantic_tag(self) -> Tag:
        return SHAPE_TAGS.get(self.shape, Tag.DYNAMIC)
