"""What calls may be given. The world is shared, so one client's bad value must not get into it."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from pilot_sim.world.pose import Pose3d

LARGEST_NUMBER = 1e6  # beyond any map, yet its products still fit a float32
FOREVER_S = 1e30  # still fits the float32 in which the world's state is sent

Number = Annotated[float, Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER, allow_inf_nan=False)]
Duration = Annotated[float, Field(ge=0), AfterValidator(lambda s: min(s, FOREVER_S))]
Int32 = Annotated[int, Field(ge=-(2**31), lt=2**31)]
UInt32 = Annotated[int, Field(ge=0, lt=2**32)]
Port = Annotated[int, Field(ge=0, lt=2**16)]
Text = Annotated[str, Field(max_length=1000)]
Triple = tuple[Number, Number, Number]
Transform = tuple[Triple, Triple]  # location; pitch, yaw and roll
Description = tuple[Any, Text, list[tuple[Text, Any, Text]]]  # uid, blueprint, attributes


def decode_pose(transform: Transform) -> Pose3d:
    return Pose3d(*transform[0], *transform[1])
