"""Bench2Drive's five abilities: the share of successes among the scenario types that test each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pilot_eval.scoring.records import Drive

OVERTAKING, MERGING, BRAKING, GIVING_WAY, SIGNS = ABILITIES = (
    "overtaking",
    "merging",
    "emergency_brake",
    "give_way",
    "traffic_signs",
)
# Which scenario types test which abilities, as in Bench2Drive's tools/ability_benchmark.py.
_GROUPS = {
    (OVERTAKING,): """Accident AccidentTwoWays ConstructionObstacle ConstructionObstacleTwoWays
        HazardAtSideLane HazardAtSideLaneTwoWays ParkedObstacle ParkedObstacleTwoWays
        VehicleOpensDoorTwoWays""",
    (MERGING,): """HighwayCutIn HighwayExit InterurbanActorFlow InterurbanAdvancedActorFlow
        MergerIntoSlowTraffic MergerIntoSlowTrafficV2 ParkingExit SequentialLaneChange""",
    (MERGING, SIGNS): """CrossingBicycleFlow EnterActorFlow NonSignalizedJunctionLeftTurn
        NonSignalizedJunctionLeftTurnEnterFlow NonSignalizedJunctionRightTurn
        SignalizedJunctionLeftTurn SignalizedJunctionLeftTurnEnterFlow
        SignalizedJunctionRightTurn""",
    (BRAKING,): """ControlLoss DynamicObjectCrossing HardBreakRoute ParkingCrossingPedestrian
        ParkingCutIn StaticCutIn""",
    (BRAKING, SIGNS): """BlockedIntersection OppositeVehicleRunningRedLight
        OppositeVehicleTakingPriority PedestrianCrossing VehicleTurningRoute
        VehicleTurningRoutePedestrian""",
    (GIVING_WAY,): "InvadingTurn YieldToEmergencyVehicle",
    (SIGNS,): """T_Junction VanillaNonSignalizedTurn VanillaNonSignalizedTurnEncounterStopsign
        VanillaSignalizedTurnEncounterGreenLight VanillaSignalizedTurnEncounterRedLight""",
}
TESTED_BY = {kind: tested for tested, kinds in _GROUPS.items() for kind in kinds.split()}
# The completion at which a route is past its first junction, or None if its map is not at hand.
JunctionPercent = Callable[[str], float | None]


@dataclass
class Tally:
    """A route whose scenario was skipped tests nothing, though Bench2Drive's tool counts it."""

    successes: int = 0
    routes: int = 0
    skipped: int = 0
    skipped_successes: int = 0

    def add(self, is_success: bool, was_skipped: bool) -> None:
        if was_skipped:
            self.skipped += 1
            self.skipped_successes += is_success
        else:
            self.routes += 1
            self.successes += is_success

    def figures(self) -> dict[str, float | None]:
        every = self.routes + self.skipped
        return {
            "successes": self.successes,
            "routes": self.routes,
            "rate": self.successes / self.routes if self.routes else None,
            "skipped": self.skipped,
            "official_rate": (self.successes + self.skipped_successes) / every if every else None,
        }


def tally_abilities(
    drives: Iterable[Drive], junction_percent: JunctionPercent
) -> tuple[dict[str, Tally], int]:
    """Also counts the routes that may have earned `traffic_signs`, which only a map can tell."""
    tallies, undecided = {ability: Tally() for ability in ABILITIES}, 0
    for drive in drives:
        for ability in TESTED_BY.get(drive.kinds[0], ()) if drive.kinds else ():
            earned = drive.is_success
            obeyed = not drive.faults.keys() & {"red_light", "stop_infraction"}
            if ability == SIGNS and not earned and obeyed and drive.scores.score_route:
                needed_percent = junction_percent(drive.key[0])
                undecided += needed_percent is None
                earned = needed_percent is not None and drive.scores.score_route > needed_percent
            tallies[ability].add(earned, drive.kinds[0] in drive.skipped_kinds)
    return tallies, undecided
