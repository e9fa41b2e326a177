"""`bench fidelity`, on made-up results."""

import json

import pytest
from support import SHARED, carla_pilot

from pilot_eval.scoring.results import (
    SIMULATION_CRASHED,
    Infraction,
    results_file,
    route_record,
    scored,
)
from pilot_eval.scoring.rules import Rules

TYPES = {"9": "Accident", "2": "Accident", "3": "HighwayExit", "4": "HighwayExit", "5": "Accident"}
HIT = Infraction("collisions_vehicle", "Agent collided")


def write_run(path, **drives):
    """Each drive is its game time, negative for one with a collision, or None for a crash."""
    records = []
    for name, time_s in drives.items():
        route_id, infractions = f"RouteScenario_{name[1:]}_rep0", [HIT] * ((time_s or 0) < 0)
        made = route_record(route_id, 0, [], SIMULATION_CRASHED)
        if time_s:
            made = route_record(route_id, 100, infractions, game_s=abs(time_s))
        records.append(scored(made, Rules.BENCH2DRIVE) | {"save_name": name})
    path.write_text(json.dumps(results_file(records, len(records), [])))


@pytest.fixture
def fidelity(tmp_path):
    route = (
        '<route id="{0}" town="A"><waypoints><position x="0" y="0" z="0"/>'
        '<position x="50" y="0" z="0"/></waypoints><scenarios><scenario name="{1}_1" type="{1}">'
        '<trigger_point x="5" y="0" z="0" yaw="0"/></scenario></scenarios></route>'
    )
    routes = "".join(route.format(*pair) for pair in TYPES.items())
    (tmp_path / "routes.xml").write_text(f"<routes>{routes}</routes>")
    write_run(tmp_path / "carla.json", r9=10, r2=10, r3=-20, r4=-10, r5=10)
    write_run(tmp_path / "again.json", r9=10, r2=-30, r3=-22, r4=-10, r5=None)
    write_run(tmp_path / "here.json", r9=12, r2=10, r3=16, r4=-15, r5=None)
    common = ("bench", "fidelity", "--published=carla.json", "--routes=routes.xml")
    return lambda *arguments: carla_pilot(*common, *arguments, cwd=tmp_path)


def test_it_lists_the_first_route_of_each_type_and_the_failures(fidelity):
    assert fidelity("--list-routes").stdout == "9,3,4\n"


def test_outcomes_count_only_where_carla_agrees_with_itself(fidelity):
    found = json.loads(fidelity("here.json", "--second=again.json", "--json").stdout)
    assert found["all_routes"] == pytest.approx(
        {
            "routes": 5,
            "mean_score": 72,
            "carla_mean_score": 84,
            "comparable": 3,
            "same_outcome": 2,
            "same_outcome_share": 2 / 3,
            "median_time_ratio": 1.1,
            "failed_on_carla": 2,
            "failed_here_too": 1,
            "second_routes": 4,
            "second_mean_difference": -10,
            "second_median_time_ratio": 1.05,
        }
    )
    of_types = found["one_of_each_type"]
    assert [of_types[key] for key in ("routes", "mean_score", "same_outcome")] == [2, 100, 1]
    assert found["notes"] == ["1 drives here crashed or are missing, and count as failures."]


def test_without_a_second_run_every_route_counts(fidelity):
    lines = [" ".join(line.split()) for line in fidelity("here.json").stdout.splitlines()]
    assert "3 100.0 16.0 s 60.0 F 20.0 s * HighwayExit" in lines
    assert "Same outcome 3 of 5, 60.0% 1 of 2, 50.0%" in lines


@pytest.mark.parametrize("arguments", [(), ("here.json", "--list-routes")])
def test_it_takes_either_a_run_or_the_request_for_routes(fidelity, arguments):
    done = fidelity(*arguments)
    assert (done.returncode, "either a run" in done.stderr) == (2, True)


def test_pdm_lite_needs_59_routes():
    if not (published := SHARED / "results/b2d_pdm_lite_merged.json").exists():
        pytest.skip("needs ../shared")
    options = ("--published", published, "--routes", SHARED / "routes/bench2drive220.xml")
    listed = json.loads(
        carla_pilot("bench", "fidelity", *options, "--list-routes", "--json").stdout
    )
    assert len(listed) == 44 + 17 - 2  # two of its failures are the first of their types
