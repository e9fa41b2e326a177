"""The learned agent with no server, under each evaluator's calls."""

import json
import math
import zlib

import carla
import numpy as np
import pytest

from agent.pilot import PilotAgent
from leaderboard_configs import SHIPPED_WEIGHTS
from pilot_core.gnss import GeoReference
from pilot_core.road_options import RoadOption

WEIGHTS, ORIGIN = str(SHIPPED_WEIGHTS), GeoReference(0.0, 0.0)
PLAN = [
    [
        (dict(zip(("lat", "lon"), ORIGIN.plan_degrees(x, 50), strict=True)), RoadOption.LANEFOLLOW)
        for x in range(80)
    ],
    [(carla.Transform(carla.Location(x, 50)), RoadOption.LANEFOLLOW) for x in range(80)],
]
# The constructor's arguments, what follows it, and what `run_step` and `destroy` get as well.
EVALUATORS = {
    "1.0": ((WEIGHTS,), ["sensors", "plan"], ()),
    "Longest6 v1": ((WEIGHTS, "tag"), ["sensors", "plan"], (None,)),
    "2.x": (("127.0.0.1", 2000, 0), ["plan", (WEIGHTS,), "sensors"], ()),
    "Bench2Drive": (
        ("127.0.0.1", 2000, 0),
        ["plan", (f"{WEIGHTS}+RouteScenario_1+RouteScenario_../2",), "sensors"],
        (),
    ),
    "autopilot forks": ((WEIGHTS, 3), ["plan", (WEIGHTS, "tag", None), "sensors"], ([],)),
}


def readings(specs, tick):
    picture = np.random.default_rng(0).integers(0, 255, (128, 256, 4), np.uint8)
    values = {
        "gnss": np.array([*ORIGIN.plan_degrees(0, 50), 0]),
        "imu": np.array([0, 0, 9.8, 0, 0, 0, math.pi / 2]),
        "speedometer": {"speed": 0.0},
        "lidar": np.array([(10, 8, -1, 1)], np.float32),
    }
    return {spec["id"]: (tick, values.get(spec["id"], picture)) for spec in specs}


def drive_under(evaluator, agent_class=PilotAgent, plan=PLAN):
    """The controls, and the last decision, since a car that stands has few controls to differ."""
    arguments, calls, more = EVALUATORS[evaluator]
    agent = agent_class(*arguments)
    for call in calls:
        if call == "plan":
            agent.set_global_plan(*plan)
        elif call == "sensors":
            specs = agent.sensors()
        else:
            agent.setup(*call)
    controls = [agent.run_step(readings(specs, n), n / 20, *more) for n in range(6)]
    decision = zlib.crc32(agent.draw_decision().tobytes())
    agent.destroy(*more)
    return [(control.throttle, control.steer, control.brake) for control in controls], decision


@pytest.mark.parametrize("evaluator", sorted(EVALUATORS.keys() - {"2.x"}))
def test_every_evaluators_calls_give_the_same_drive(evaluator):
    assert drive_under(evaluator) == drive_under("2.x")


def test_another_route_gives_another_drive():
    assert drive_under("2.x", plan=[points[:20] for points in PLAN]) != drive_under("2.x")


def test_metric_info_is_written_and_changes_nothing(tmp_path, monkeypatch):
    class UnderBench2Drive(PilotAgent):
        def get_metric_info(self):
            return {"location": [1e9, 0, 0]}

    monkeypatch.setenv("SAVE_PATH", str(tmp_path))
    assert drive_under("Bench2Drive", UnderBench2Drive) == drive_under("2.x")
    written = json.loads((tmp_path / "RouteScenario_.._2/metric_info.json").read_text())
    assert written == {str(step): {"location": [1e9, 0, 0]} for step in range(6)}
