"""Runs calls and batch commands, and wraps their results as the client expects."""

import inspect
import logging
from collections.abc import Callable
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError, validate_call

from pilot_sim.errors import LackingError, SimulatorError
from pilot_sim.protocol import actor_calls, world_calls
from pilot_sim.protocol.simulation import Simulation
from pilot_sim.protocol.wire import Wire

log = logging.getLogger(__name__)

# Each call's arguments are checked against its annotations.
CALLS: dict[str, Callable[..., Any]] = {
    name: validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
    for module in (actor_calls, world_calls)
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}

# A batch command's number is its place in the variant of CARLA's rpc::Command.
SPAWN_COMMAND = 0
COMMANDS = {
    1: "destroy_actor",
    2: "apply_control_to_vehicle",
    4: "apply_control_to_walker",
    6: "set_actor_transform",
    8: "set_actor_target_velocity",
    9: "set_actor_target_angular_velocity",
    14: "set_actor_simulate_physics",
    16: "set_actor_autopilot",
    18: "set_vehicle_light_state",
    19: "set_actor_location",
    21: "set_traffic_light_state",
}
LACKING_COMMANDS = {
    3: "ApplyVehicleAckermannControl",
    5: "ApplyVehiclePhysicsControl",
    7: "ApplyWalkerState",
    10: "ApplyImpulse",
    11: "ApplyForce",
    12: "ApplyAngularImpulse",
    13: "ApplyTorque",
    15: "SetEnableGravity",
    17: "ShowDebugTelemetry",
    20: "ConsoleCommand",
}

OnRefusal = Callable[[str, Exception], None] | None
Command = tuple[tuple[int, Wire]]
_COMMANDS = TypeAdapter(list[Command])
_BATCH = TypeAdapter(tuple[list[Command], bool])
_PARENT = TypeAdapter[tuple[bool] | tuple[bool, int]](tuple[bool] | tuple[bool, int])

REFUSALS = (SimulatorError, ValueError)  # answered as errors, while the server goes on


def void_result(refusal: str | None = None) -> Wire:
    return [[False]] if refusal is None else [[True, [refusal]]]


def answer(
    sim: Simulation, name: str, arguments: Wire, on_refusal: OnRefusal = None
) -> tuple[str | None, Any]:
    """The error and result slots of the reply to one call. Raises ValueError for a bad batch."""
    if name == "apply_batch":
        commands, do_tick = _BATCH.validate_python(arguments)
        results = [_run_command(sim, command, on_refusal) for command in commands]
        if do_tick:
            sim.tick()
        return None, results
    if name not in CALLS:
        return _refuse(name, LackingError(f"the call {name}"), on_refusal), None
    returns_nothing = CALLS[name].__annotations__["return"] is None
    try:
        result = CALLS[name](sim, *arguments)
    except REFUSALS as error:
        refusal = _refuse(name, error, on_refusal)
        return None, void_result(refusal) if returns_nothing else [[0, [refusal]]]
    return None, void_result() if returns_nothing else [[1, result]]


def _run_command(
    sim: Simulation, command: Command, on_refusal: OnRefusal, spawned_id: int = 0
) -> Wire:
    ((index, fields),) = command
    name = COMMANDS.get(index, "apply_batch")
    try:
        if index == SPAWN_COMMAND:
            description, transform, parent, *_, follow_ups = fields
            parent = _PARENT.validate_python(parent)
            follow_ups = _COMMANDS.validate_python(follow_ups)
            if lacking := [n for ((n, _),) in follow_ups if n and n not in COMMANDS]:
                raise _lacking_command(lacking[0])
            parent_id = parent[-1] if parent[0] else 0
            actor_id, *_ = CALLS["spawn_actor_with_parent"](sim, description, transform, parent_id)
            for follow_up in follow_ups:
                _run_command(sim, follow_up, on_refusal, actor_id)
        elif index in COMMANDS:
            actor_id, *values = fields
            CALLS[name](sim, spawned_id or actor_id, *values)
        else:
            raise _lacking_command(index)
    except REFUSALS as error:
        return [[0, [_refuse(name, error, on_refusal)]]]
    return [[1, actor_id]]


def _lacking_command(index: int) -> LackingError:
    return LackingError(f"the batch command {LACKING_COMMANDS.get(index, index)}")


def reason_for(error: Exception) -> str:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return f"argument {'.'.join(map(str, fault['loc']))} is invalid: {fault['msg']}"
    return str(error) or type(error).__name__


def _refuse(name: str, error: Exception, on_refusal: OnRefusal) -> str:
    log.warning("refused %s: %s", name, reason_for(error))
    if on_refusal:
        on_refusal(name, error)
    return reason_for(error)
