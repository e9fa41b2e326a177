"""Every scenario type under the official evaluator that the environment names: `pytest -m slow`."""

import json
import os
import re
from pathlib import Path

import pytest
from support import OFFICIAL_ROOTS, drive

from data_collection.routes.scenario_routes import FINDERS
from leaderboard_configs import SCENARIO_ROUTES
from pilot_core.route_files import read_routes
from pilot_eval.official import checkout
from pilot_eval.scoring.rules import Rules

ROUTE_IDS = {route.scenarios[0].kind: route.id for route in read_routes(SCENARIO_ROUTES)}
ONLY_BENCH2DRIVE = re.compile("Vanilla|EnterFlow$|T_Junction|SequentialLaneChange")
# The first pattern that is found in a type's name gives the actors that it must show.
ACTORS = {
    "Vanilla|T_Junction|Sequential|HardBreak|PriorityAtJunction": set(),
    "Accident": {"car", "emergency vehicle", "prop"},
    "Construction|ControlLoss": {"prop"},
    "ParkedObstacle|InvadingTurn": {"car", "prop"},
    "HazardAtSideLane|Bicycle|VehicleTurningRoute$": {"bicycle"},
    "DynamicObjectCrossing": {"walker", "prop"},
    "ParkingCrossingPedestrian": {"walker", "car"},
    "Pedestrian": {"walker"},
    "OppositeVehicle|Emergency": {"emergency vehicle"},
    "OpensDoor": {"car", "open door"},
    "ParkingCutIn": {"car", "parked mesh"},
    "": {"car"},
}


def test_the_shipped_routes_have_every_type():
    assert list(ROUTE_IDS) == list(FINDERS)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    if not all(map(os.environ.get, OFFICIAL_ROOTS)):
        pytest.skip(f"needs {', '.join(OFFICIAL_ROOTS)}")
    has_all = checkout.rules() == Rules.BENCH2DRIVE
    kinds = [kind for kind in ROUTE_IDS if has_all or not ONLY_BENCH2DRIVE.search(kind)]
    out, probe = tmp_path_factory.mktemp("scenarios"), Path(__file__).with_name("probe_agent.py")
    routes = ("--routes", SCENARIO_ROUTES, "--routes-subset", ",".join(map(ROUTE_IDS.get, kinds)))
    options = ("--evaluator=leaderboard", "--agent", probe, "--workers=2")
    drive("eval", out, *routes, *options, official=True, timeout_s=3600)
    return dict(zip(kinds, sorted(out.glob("routes/*")), strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ROUTE_IDS)
def test_it_is_triggered_and_its_actors_are_seen(folders, kind):
    if kind not in folders:
        pytest.skip("only Bench2Drive's evaluator has it")
    outcome, report = (
        json.loads((folders[kind] / f"{n}.json").read_text()) for n in ("outcome", "probe")
    )
    assert outcome["record"]["skipped_scenarios"] == 0
    assert "does not have" not in (folders[kind] / "server.log").read_text()
    assert report["triggered"]
    assert set(report["seen"]) >= next(v for k, v in ACTORS.items() if re.search(k, kind))
