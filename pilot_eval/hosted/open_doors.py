"""Which doors stand open. CARLA has no call that tells, so the calls that move them are watched."""

from __future__ import annotations

from typing import Any, Callable

import carla

EVERY_DOOR_BIT = 0b1111


def watch_doors() -> dict[int, int]:
    """A bit for each open door, by its vehicle's id. The table is kept current from now on."""
    open_bits: dict[int, int] = {}

    def watched(move: Callable[..., None], opens: bool) -> Callable[..., None]:
        def move_and_note(vehicle: carla.Vehicle, door_idx: Any) -> None:  # CARLA's keyword
            move(vehicle, door_idx)
            moved = EVERY_DOOR_BIT if door_idx == carla.VehicleDoor.All else 1 << int(door_idx)
            before = open_bits.get(vehicle.id, 0)
            open_bits[vehicle.id] = before | moved if opens else before & ~moved

        return move_and_note

    carla.Vehicle.open_door = watched(carla.Vehicle.open_door, opens=True)
    carla.Vehicle.close_door = watched(carla.Vehicle.close_door, opens=False)
    return open_bits
