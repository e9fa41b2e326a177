"""One drive for each kind of infraction, judged by both sets of criteria: `pytest -m slow`."""

import json
import os
from pathlib import Path

import pytest
from support import OFFICIAL_ROOTS, RECKLESS, drive, faults

from leaderboard_configs import SCENARIO_ROUTES
from pilot_core.route_files import Route, read_routes, write_routes
from pilot_eval.scoring.rules import percentages

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all(map(os.environ.get, OFFICIAL_ROOTS)), reason=f"needs {', '.join(OFFICIAL_ROOTS)}"
    ),
]
STRAIGHT, NEVER = [(215, -280, 0), (215, -340, 0)], 1e9
CRUISE = [(NEVER, 6, 0)]
# A route, and until what time to hold each speed and steering.
DRIVES = {
    "collisions_pedestrian": (STRAIGHT, {"steps": CRUISE, "obstacle": "walker.pedestrian.0001"}),
    "collisions_vehicle": (STRAIGHT, {"steps": CRUISE, "obstacle": "vehicle.mini.cooper_s"}),
    "collisions_layout": (STRAIGHT, {"steps": CRUISE, "obstacle": "static.prop.vendingmachine"}),
    "red_light": ([(215, -229, 0), (215, -275, 0)], {"steps": [(NEVER, 8, 0)]}),
    "stop_infraction": ([(188, -375, 0), (235, -375, 0)], {"steps": CRUISE}),
    "outside_route_lanes": (
        STRAIGHT,
        {
            "steps": [
                (2, 5, 0),
                (3, 5, 0.25),
                (4, 5, 0),
                (5, 5, -0.25),
                (6, 5, -0.25),
                (7, 5, 0),
                (8, 5, 0.25),
                (NEVER, 5, 0),
            ]
        },
    ),
    "route_dev": ([(215, -215, 0), (282, -246, 0)], {"steps": CRUISE}),
    "vehicle_blocked": (STRAIGHT, {"steps": [(4, 5, 0), (NEVER, 0, 0)]}),
    "route_timeout": (
        STRAIGHT,
        {"steps": [(2, 2, 0), (150, 0, 0), (152, 2, 0), (290, 0, 0), (292, 2, 0), (NEVER, 0, 0)]},
    ),
    "min_speed_infractions": (STRAIGHT, {"steps": [(NEVER, 2, 0)]}),
}


@pytest.mark.parametrize("kind", DRIVES)
def test_the_same_drive_gets_the_same_infractions(tmp_path, kind):
    keypoints_m, script = DRIVES[kind]
    write_routes(tmp_path / "route.xml", [Route("0", "TownPilot", keypoints_m)])
    agent = (
        "--agent",
        Path(__file__).with_name("shadow_agent.py"),
        "--agent-config",
        json.dumps(script),
    )
    options = ("--routes", tmp_path / "route.xml", "--evaluator=leaderboard", *agent)
    (theirs,) = drive("eval", tmp_path / "run", *options, official=True)
    ours = json.loads((tmp_path / "run/routes/0000/shadow.json").read_text())
    assert theirs["infractions"][kind]
    assert faults(ours) == faults(theirs)
    assert ours["scores"]["score_route"] == pytest.approx(theirs["scores"]["score_route"], abs=0.5)
    shares = (percentages(record["infractions"][kind]) for record in (ours, theirs))
    assert next(shares) == pytest.approx(next(shares), abs=3)


def test_a_scenario_that_is_never_got_through_times_out_under_both(tmp_path):
    """A scenario keeps this time itself, so here each runner has to play its own."""
    (route,) = (r for r in read_routes(SCENARIO_ROUTES) if r.scenarios[0].kind == "ParkedObstacle")
    options = (
        "--routes",
        SCENARIO_ROUTES,
        "--routes-subset",
        route.id,
        "--agent",
        RECKLESS,
        "--agent-config=stop",
    )
    (ours,), (theirs,) = (
        drive("eval", tmp_path / name, *options, "--evaluator", name, official=True)
        for name in ("builtin", "leaderboard")
    )
    assert faults(ours) == faults(theirs)
    assert "scenario_timeouts" in faults(theirs)
    ours_m, theirs_m = (
        record["scores"]["score_route"] / 100 * record["meta"]["route_length"]
        for record in (ours, theirs)
    )
    assert ours_m == pytest.approx(theirs_m, abs=1)  # a point apart, as the two drives differ
