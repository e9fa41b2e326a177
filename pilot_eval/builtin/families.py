"""The scenario types, grouped by what they ask of a driver."""

FAMILIES: dict[str, tuple[str, ...]] = {
    "obstacle": ("Accident", "ConstructionObstacle", "ParkedObstacle", "HazardAtSideLane"),
    "obstacle-oncoming": (
        "AccidentTwoWays",
        "ConstructionObstacleTwoWays",
        "ParkedObstacleTwoWays",
        "HazardAtSideLaneTwoWays",
    ),
    "door": ("VehicleOpensDoorTwoWays",),
    "cut-in": ("ParkingCutIn", "StaticCutIn", "HighwayCutIn"),
    "hard-braking": ("HardBreakRoute", "BlockedIntersection"),
    "control-loss": ("ControlLoss",),
    "crossing-walker": (
        "DynamicObjectCrossing",
        "ParkingCrossingPedestrian",
        "PedestrianCrossing",
        "VehicleTurningRoutePedestrian",
    ),
    "crossing-cyclist": ("VehicleTurningRoute", "CrossingBicycleFlow"),
    "junction-stream": (
        "SignalizedJunctionLeftTurn",
        "NonSignalizedJunctionLeftTurn",
        "SignalizedJunctionRightTurn",
        "NonSignalizedJunctionRightTurn",
        "SignalizedJunctionLeftTurnEnterFlow",
        "NonSignalizedJunctionLeftTurnEnterFlow",
        "InterurbanActorFlow",
        "InterurbanAdvancedActorFlow",
    ),
    "ramp-stream": (
        "EnterActorFlow",
        "EnterActorFlowV2",
        "MergerIntoSlowTraffic",
        "MergerIntoSlowTrafficV2",
        "HighwayExit",
    ),
    "red-light-runner": ("OppositeVehicleRunningRedLight", "OppositeVehicleTakingPriority"),
    "emergency-vehicle": ("YieldToEmergencyVehicle",),
    "parking-exit": ("ParkingExit",),
    "lane-change": ("SequentialLaneChange",),
    "invading-car": ("InvadingTurn",),
    "junction": (
        "PriorityAtJunction",
        "T_Junction",
        "VanillaNonSignalizedTurn",
        "VanillaNonSignalizedTurnEncounterStopsign",
        "VanillaSignalizedTurnEncounterGreenLight",
        "VanillaSignalizedTurnEncounterRedLight",
    ),
}
FAMILY_OF = {kind: family for family, kinds in FAMILIES.items() for kind in kinds}
