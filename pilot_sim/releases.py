"""How the CARLA releases differ. A client never says which it is, so the server has to be told."""

from collections.abc import Callable
from importlib.metadata import version
from typing import NamedTuple

from pilot_sim.errors import SimulatorError
from pilot_sim.sensors.geolocation import Degrees, mercator_deg, transverse_deg


class Release(NamedTuple):
    version: str
    world_state_type: int  # the number of that kind of stream message
    first_attribute_type: int
    project: Callable[[Degrees, float, float], Degrees]  # for GNSS


RELEASES = (Release("0.9.15", 16, 0, mercator_deg), Release("0.9.16", 17, 1, transverse_deg))


def release_of(client_version: str) -> Release:
    for release in RELEASES:
        if client_version.startswith(release.version):
            return release
    known = " and ".join(release.version for release in RELEASES)
    raise SimulatorError(f"The embedded server speaks to clients {known}, not {client_version}.")


INSTALLED = release_of(version("carla"))
