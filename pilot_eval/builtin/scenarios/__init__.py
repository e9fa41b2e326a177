"""Our own forms of scenario_runner's scenario types, with its parameters and defaults.

A scenario is a generator. It starts when the ego reaches its trigger, and each `yield` is a tick.
"""

from collections.abc import Callable
from functools import partial

from pilot_core.route_files import Route, Scenario
from pilot_eval.builtin.scenario_world import ScenarioWorld
from pilot_eval.builtin.scenarios import (
    crossings,
    cut_ins,
    flows,
    junctions,
    obstacles,
    road_events,
)
from pilot_eval.builtin.scenarios.act import Act, Script
from pilot_eval.builtin.scenarios.blockages import accident, parked_car, roadworks
from pilot_eval.builtin.scenarios.parameters import arguments_for
from pilot_eval.builtin.scenarios.triggers import trigger_index

__all__ = ["SCENARIOS", "check_scenarios", "trigger_index"]

_left_turn = partial(junctions.turn_at_stream, heading="back", turn="straight")
_left_turn_into = partial(junctions.turn_at_stream, heading="back", turn="right")
_right_turn = partial(junctions.turn_at_stream, heading="right", turn="straight")

_SCRIPTS: dict[str, Callable[..., Script]] = {
    "Accident": partial(obstacles.obstacle, build=accident),
    "ConstructionObstacle": partial(obstacles.obstacle, build=roadworks, distance_m=100.0),
    "ParkedObstacle": partial(obstacles.obstacle, build=parked_car),
    "HazardAtSideLane": obstacles.cyclists,
    "AccidentTwoWays": partial(obstacles.obstacle_two_ways, build=accident, opens_within_m=40.0),
    "ConstructionObstacleTwoWays": partial(
        obstacles.obstacle_two_ways, build=roadworks, opens_within_m=30.0, distance_m=100.0
    ),
    "ParkedObstacleTwoWays": partial(obstacles.obstacle_two_ways, build=parked_car),
    "HazardAtSideLaneTwoWays": obstacles.cyclists_two_ways,
    "VehicleOpensDoorTwoWays": obstacles.opening_door,
    "ParkingCutIn": cut_ins.parking_cut_in,
    "StaticCutIn": cut_ins.static_cut_in,
    "HighwayCutIn": cut_ins.highway_cut_in,
    "HardBreakRoute": road_events.hard_brake,
    "BlockedIntersection": junctions.blocked_exit,
    "ControlLoss": road_events.control_loss,
    "DynamicObjectCrossing": crossings.from_behind_prop,
    "ParkingCrossingPedestrian": crossings.from_behind_car,
    "PedestrianCrossing": crossings.group_at_junction,
    "VehicleTurningRoutePedestrian": crossings.walker_after_turn,
    "VehicleTurningRoute": crossings.cyclist_after_turn,
    "CrossingBicycleFlow": junctions.bicycle_stream,
    "SignalizedJunctionLeftTurn": partial(_left_turn, has_lights=True),
    "NonSignalizedJunctionLeftTurn": partial(_left_turn, has_lights=False),
    "SignalizedJunctionRightTurn": partial(_right_turn, has_lights=True),
    "NonSignalizedJunctionRightTurn": partial(_right_turn, has_lights=False),
    "SignalizedJunctionLeftTurnEnterFlow": partial(_left_turn_into, has_lights=True),
    "NonSignalizedJunctionLeftTurnEnterFlow": partial(_left_turn_into, has_lights=False),
    "InterurbanActorFlow": partial(flows.country_road, is_joined=False),
    "InterurbanAdvancedActorFlow": partial(flows.country_road, is_joined=True),
    "EnterActorFlow": partial(flows.merge, fills_all_lanes=True),
    "EnterActorFlowV2": partial(flows.merge, fills_all_lanes=False),
    "MergerIntoSlowTraffic": partial(flows.merge, fills_all_lanes=False),
    "MergerIntoSlowTrafficV2": partial(flows.merge, fills_all_lanes=False),
    "HighwayExit": flows.leave_highway,
    "OppositeVehicleRunningRedLight": partial(junctions.priority_taker, has_lights=True),
    "OppositeVehicleTakingPriority": partial(junctions.priority_taker, has_lights=False),
    "YieldToEmergencyVehicle": road_events.emergency_from_behind,
    "ParkingExit": road_events.parking_exit,
    "SequentialLaneChange": road_events.lane_changes,
    "InvadingTurn": road_events.invading_cars,
    "PriorityAtJunction": junctions.green_light,
    "T_Junction": road_events.timed_drive,
    "VanillaNonSignalizedTurn": junctions.plain_junction,
    "VanillaNonSignalizedTurnEncounterStopsign": junctions.plain_junction,
    "VanillaSignalizedTurnEncounterGreenLight": junctions.green_light_first,
    "VanillaSignalizedTurnEncounterRedLight": junctions.red_light_first,
}


def _play(script: Callable[..., Script], stage: ScenarioWorld, scenario: Scenario) -> Script:
    act = Act(stage)
    return act.play(script(act, **arguments_for(script, scenario)), scenario)


SCENARIOS: dict[str, Callable[[ScenarioWorld, Scenario], Script]] = {
    kind: partial(_play, script) for kind, script in _SCRIPTS.items()
}


def check_scenarios(route: Route) -> None:
    for scenario in route.scenarios:
        line = scenario.lines.get("scenario")
        if scenario.kind not in _SCRIPTS:
            raise route.refusal(
                f"the built-in runner has no scenario {scenario.kind}",
                line,
                "If it is a fork's own, use --evaluator leaderboard.",
            )
        try:
            arguments_for(_SCRIPTS[scenario.kind], scenario)
        except ValueError as error:
            raise route.refusal(f"{scenario.kind}: {error}", line) from error
