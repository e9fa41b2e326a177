"""What scoring and datasets both read in an evaluator's infractions."""

import re

MINIMUM_SPEED = "min_speed_infractions"  # the one kind that a successful drive may have

_NUMBER = r"(-?\d{1,9}(?:\.\d+)?)"
_PLACE = re.compile(rf"\(x={_NUMBER}, y={_NUMBER}")


def place_in(message: str) -> tuple[float, float] | None:
    """In the world, in metres. Messages give no time, and some give no place."""
    found = _PLACE.search(message)
    return (float(found[1]), float(found[2])) if found else None
