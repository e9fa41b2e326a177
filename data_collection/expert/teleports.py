"""The velocity of cars that the server reports as standing, though they move.

The evaluators turn on the Traffic Manager's hybrid mode. Beyond 70 m of the hero it switches a
car's physics off and teleports it a little on each tick, so its velocity reads zero.
"""

import carla

from pilot_core.clock import TICK_S

FASTEST_TELEPORT_MPS = 50.0  # a longer jump is a scenario putting a car in its place


class Teleports:
    def __init__(self) -> None:
        self._frame = self._earlier_frame = 0
        self._places: dict[int, carla.Location] = {}
        self._earlier_places: dict[int, carla.Location] = {}

    def begin(self, frame: int) -> None:
        if frame != self._frame:
            self._earlier_frame, self._earlier_places = self._frame, self._places
            self._frame, self._places = frame, {}

    def velocity(
        self, car_id: int, place: carla.Location, reported: carla.Vector3D
    ) -> carla.Vector3D:
        self._places[car_id] = place
        if reported.x or reported.y or (earlier := self._earlier_places.get(car_id)) is None:
            return reported
        elapsed_s = (self._frame - self._earlier_frame) * TICK_S
        moved = carla.Vector3D(place.x - earlier.x, place.y - earlier.y, 0.0) / elapsed_s
        return moved if moved.length() < FASTEST_TELEPORT_MPS else reported
