"""What is known of the levels whose signals CARLA's authors placed by hand.

Everywhere else the server makes its signals from the map. In these levels the order of a
junction's lights is stored in the level, and so are the stops that are only painted on the road.
"""

from pilot_sim.world.signal_records import Phases

TOWNS = {"Town01", "Town02", "Town03", "Town04", "Town05", "Town06", "Town07", "Town10HD"}

# So it is at all twelve junctions in a CARLA recording of Town01, and at both known in Town02.
LAST_CONTROLLER_GOES_FIRST = {"Town01", "Town02"}

# A light's turn, counted from 0. No rule fits these. Each follows from the game times of
# published runs on CARLA, on the Bench2Drive route beside it.
OBSERVED_TURNS = {
    "Town03": {
        "1996": 2,  # 27515
        "1997": 1,  # 26456
        "1998": 3,  # 27515
        "2004": 3,  # 26990
        "2031": 2,  # 24206
    },
    "Town04": {
        "1612": 0,  # 28111
        "1617": 0,  # 28093
        "1628": 0,  # 26944
    },
    "Town05": {"2393": 1},  # 27506
    "Town07": {"1022": 0},  # 25968
}

# The map has nothing here, but a published run of Longest6 was charged for not stopping.
UNMAPPED_STOPS_M = {"Town06": [(527.13, 60.52, 0.0)]}


def level_of(town_name: str) -> str:
    """A town's layered version is taken to have the same signals."""
    return town_name.removesuffix("_Opt")


def in_turn(level: str, phases: Phases) -> Phases:
    """Each light has a turn of its own, in the map's cycle, started where the level is known to."""
    lights = [light for phase in phases for light in phase]
    first = -1 if level in LAST_CONTROLLER_GOES_FIRST else 0
    for light, turn in OBSERVED_TURNS.get(level, {}).items():
        if light in lights:
            first = (lights.index(light) - turn) % len(lights)
    return [[light] for light in lights[first:] + lights[:first]]
