"""The records that the compiled code of an episode's traffic works on.

Row N of `bodies` is the box of the rider in row N of `riders`, whose way ahead is row N of `ways`.
The ego's row is the first, and is only read.
"""

from typing import Any

import numpy as np

BODY_ROW = np.dtype(
    [
        ("x_m", "f8"),
        ("y_m", "f8"),
        ("z_m", "f8"),  # of the ground under it
        ("yaw_rad", "f8"),
        ("vx_mps", "f8"),
        ("vy_mps", "f8"),
        ("pitch_rad", "f8"),
        ("half_length_m", "f8"),
        ("half_width_m", "f8"),
        ("half_height_m", "f8"),  # zero in a row that is not in use
        ("kind", "f8"),  # an index of `BOX_KINDS`
    ]
)
PLACING_COLUMNS = 7  # the first of those, which change as a body moves
RIDER_ROW = np.dtype(
    [
        # Its temper.
        ("limit_share", "f8"),  # of the speed limit, at which it cruises
        ("top_mps", "f8"),
        ("pull_mps2", "f8"),
        ("cornering_mps2", "f8"),
        ("headway_s", "f8"),
        ("gap_m", "f8"),
        ("accepts_gap_s", "f8"),  # in front of a car that has the right of way
        ("foresight_s", "f8"),  # it brakes for where others will be after this time, too
        ("stops_for_yellow_mps2", "f8"),
        # Its state. Distances are along its way.
        ("way_m", "i8"),  # how many points that has; zero in a row that is not in use
        ("along_m", "f8"),
        ("speed_mps", "f8"),
        ("acceleration_mps2", "f8"),
        ("cleared_until_m", "f8"),  # it has claimed the junction that ends here
        ("obeyed_until_m", "f8"),  # it has stopped for the sign here
        ("changes_lane_until_m", "f8"),
        ("change_length_m", "f8"),
        ("change_right_m", "f8"),  # from the old lane's middle to the new one's
        ("is_walker", "?"),
        ("is_held", "?"),
        # What it saw when it last decided.
        ("gap_ahead_m", "f8"),
        ("leader_mps", "f8"),
        ("is_held_up", "?"),
        ("is_behind_a_prop", "?"),  # which will never move
        ("waits_at_line", "?"),
        ("junction_m", "i8", 2),  # where the next one starts and ends
        ("turn_rad", "f8"),  # in it
        ("rank", "i8"),  # there. The lower goes first.
    ]
)

Row = Any  # one record of such an array, whose fields Numba offers as attributes

OTHER_LEVEL_M = 3.0  # a body this far above or below is on a bridge, or under one
