"""Runs calls and batch commands, and wraps their results as the client expects."""

import inspect
import logging
from collections.abc import Callable
from typing import Any

from simulator.errors import SimulatorError
from simulator.protocol import actor_calls, world_calls
from simulator.protocol.simulation import Simulation
from simulator.protocol.wire import Wire

log = logging.getLogger(__name__)

CALLS: dict[str, Callable[..., Any]] = {
    name: function
    for module in (actor_calls, world_calls)
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}
SPAWN_COMMAND = 0
COMMANDS: dict[int, Callable[..., Any]] = {
    1: actor_calls.destroy_actor,
    2: actor_calls.apply_control_to_vehicle,
    4: actor_calls.apply_control_to_walker,
    6: actor_calls.set_actor_transform,
    8: actor_calls.set_actor_target_velocity,
    9: actor_calls.set_actor_target_angular_velocity,
    14: actor_calls.set_actor_simulate_physics,
    16: actor_calls.set_actor_autopilot,
    18: actor_calls.set_vehicle_light_state,
    19: actor_calls.set_actor_location,
    21: world_calls.set_traffic_light_state,
}
REFUSALS = (SimulatorError, ValueError)


def void_result(error: Exception | None = None) -> Wire:
    return [[False]] if error is None else [[True, [str(error)]]]


def answer(sim: Simulation, name: str, arguments: Wire) -> tuple[str | None, Any]:
    """The error and result slots of the reply to one call."""
    if name == "apply_batch":
        commands, do_tick = arguments
        results = [_run_command(sim, command) for command in commands]
        if do_tick:
            sim.tick()
        return None, results
    if name not in CALLS:
        # Most setters do not wait for their reply, so the log is the only place that shows this.
        log.warning("refused %s: the embedded server does not have this call", name)
        return f"the embedded server does not have the call {name}", None
    returns_nothing = CALLS[name].__annotations__["return"] is None
    try:
        result = CALLS[name](sim, *arguments)
    except REFUSALS as error:
        log.warning("refused %s: %s", name, error)
        return None, void_result(error) if returns_nothing else [[0, [str(error)]]]
    return None, void_result() if returns_nothing else [[1, result]]


def _run_command(sim: Simulation, command: Wire, spawned_id: int = 0) -> Wire:
    ((index, fields),) = command
    try:
        if index == SPAWN_COMMAND:
            description, transform, parent, *_, follow_ups = fields
            parent_id = parent[1] if parent[0] else 0
            actor_id = actor_calls.spawn_actor_with_parent(sim, description, transform, parent_id)[
                0
            ]
            for follow_up in follow_ups:
                _run_command(sim, follow_up, actor_id)
        elif index in COMMANDS:
            actor_id = spawned_id or fields[0]
            COMMANDS[index](sim, actor_id, *fields[1:])
        else:
            log.warning("refused batch command %d: the embedded server does not have it", index)
            raise SimulatorError(f"the embedded server does not have batch command {index}")
    except REFUSALS as error:
        return [[0, [str(error)]]]
    return [[1, actor_id]]
