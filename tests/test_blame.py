"""An agent's failure is its own, once and with its cause. Any other is driven again."""

import json
import os
from pathlib import Path

import av
import pytest
from support import OFFICIAL_ROOTS, carla_pilot, records_in

from pilot_core.route_files import Route, Scenario, write_routes

UNRULY = Path(__file__).with_name("unruly_agent.py")
needs_official = pytest.mark.skipif(
    not all(map(os.environ.get, OFFICIAL_ROOTS)), reason=f"needs {', '.join(OFFICIAL_ROOTS)}"
)
KEYPOINTS_M = [(215, -280, 0), (215, -305, 0)]


@pytest.fixture(params=["builtin", pytest.param("leaderboard", marks=needs_official)])
def evaluate(request, tmp_path):
    write_routes(tmp_path / "r.xml", [Route(name, "TownPilot", KEYPOINTS_M) for name in "01"])

    def run(config, *more, agent=UNRULY, subset="0"):
        options = ("--routes", tmp_path / "r.xml", "--routes-subset", subset, "--agent", agent)
        options += (
            "--agent-config",
            config,
            "--evaluator",
            request.param,
            "--out",
            tmp_path / "run",
        )
        is_official = request.param == "leaderboard"
        done = carla_pilot("eval", *options, *more, official=is_official, MARK=str(tmp_path / "m"))
        return done, records_in(tmp_path / "run/results.json")

    return run


@pytest.mark.parametrize(
    ("config", "status", "cause", "has_credit"),
    [
        ("step:raise", "Agent crashed", "ZeroDivisionError: division by zero (unruly_agent", True),
        ("step:exit", "Agent crashed", "SystemExit: out of memory", True),
        ("step:hang", "Agent crashed", "no answer within --timeout (unruly_agent.py, line", True),
        ("step:block", "Agent crashed", "no answer within --timeout", False),
        ("step:abort", "Agent crashed", "died of SIGABRT (unruly_agent.py, line", False),
        ("step:thread", "Agent crashed", "died of SIGABRT (unruly_agent.py, line", False),
        ("sensors:none", "Agent couldn't be set up", "TypeError", False),
        ("step:quit", "Agent crashed", "ended its process with status 2", False),
        ("setup:exit", "Agent couldn't be set up", "SystemExit: out of memory", False),
    ],
)
def test_an_agents_failure_is_tried_once_and_shown(evaluate, config, status, cause, has_credit):
    is_hang = "timeout" in cause
    done, (record,) = evaluate(config, *["--timeout=8"] * is_hang)
    assert (done.returncode, record["status"]) == (1, f"Failed - {status}")
    assert cause in record["agent_error"]
    assert cause in done.stdout
    assert "Trying again" not in done.stdout
    assert (record["scores"]["score_route"] > 0) == has_credit


@pytest.mark.parametrize("fault", ["block", "abort"])
def test_a_failure_in_destroy_keeps_the_finished_drive(evaluate, fault):
    done, (record,) = evaluate(f"destroy:{fault}", "--timeout=8")
    assert (done.returncode, record["scores"]["score_route"]) == (0, 100)
    assert "the agent failed. destroy(): It" in done.stdout


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("import os; os.abort()", "SIGABRT"),
    ],
)
def test_an_agent_that_fails_at_import_stops_the_run_and_may_be_mended(
    evaluate, tmp_path, code, cause
):
    (agent := tmp_path / "mine.py").write_text(code)
    done, records = evaluate("", agent=agent, subset="0,1")
    assert (done.returncode, records, done.stdout.count("Driving route")) == (2, [], 1)
    assert cause in done.stderr
    agent.write_text("raise ValueError('mended, but not enough')")
    assert "mended, but not enough (mine.py" in evaluate("", agent=agent, subset="0,1")[0].stderr


@pytest.mark.parametrize(("fault", "cause"), [("huge", "5000 by 5000"), ("many", "not allowed")])
def test_sensors_that_no_route_could_have_stop_the_run(evaluate, fault, cause):
    done, records = evaluate(f"sensors:{fault}", subset="0,1")
    assert (done.returncode, records, "Trying again" in done.stdout) == (2, [], False)
    assert cause in done.stderr


def test_a_sensor_that_lacks_a_key_is_not_taken_for_a_crash_of_the_server(evaluate):
    done, _ = evaluate("sensors:bare")
    assert ("KeyError" in done.stdout + done.stderr, "Trying again" in done.stdout) == (True, False)


@pytest.mark.parametrize("fault", ["fill", "log"])
def test_a_disk_that_is_full_for_a_moment_costs_one_attempt(evaluate, fault):
    done, (record,) = evaluate(f"step:{fault}")
    assert (done.returncode, done.stdout.count("Trying again")) == (0, 1)
    assert (record["scores"]["score_route"], "agent_error" in record) == (100, False)


def test_controls_that_are_not_numbers_are_reported_and_logged_as_json(evaluate, tmp_path):
    done, (record,) = evaluate("control:nan")
    lines = (tmp_path / "run/routes/0000/track.jsonl").read_text().splitlines()
    steers = [json.loads(line, parse_constant=pytest.fail)["steer"] for line in lines]
    assert record["invalid_controls"] == steers.count(None) > 10
    assert f"NaN or infinite on {steers.count(None)} ticks" in done.stdout


def test_skips_are_counted_from_the_evaluator_and_not_from_what_is_printed(evaluate, tmp_path):
    # Two cars cannot be parked in one place.
    parked = Scenario("ParkedObstacle", (215, -283, 0), 270, {"distance": {"value": "18"}})
    write_routes(tmp_path / "r.xml", [Route("0", "TownPilot", KEYPOINTS_M, [], [parked] * 2)])
    _, (record,) = evaluate("step:say", "--max-game-time=3")
    assert (record["skipped_scenarios"], record["skipped_scenario_types"]) == (
        1,
        ["ParkedObstacle"],
    )
    assert record["status"] == "Failed - Stopped by --max-game-time"
    assert record["meta"]["duration_game"] == pytest.approx(3, abs=0.2)
    assert json.loads((tmp_path / "run/run.json").read_text())["max_game_time_s"] == 3


def test_a_limit_on_game_time_is_refused_under_a_benchmark():
    done = carla_pilot("eval", "--benchmark=smoke", "--max-game-time=5")
    assert (done.returncode, "would change the rules of smoke" in done.stderr) == (2, True)


def test_the_video_of_a_drive_that_was_cut_off_plays_to_its_end(evaluate, tmp_path):
    evaluate("step:abort", "--video")
    with av.open(tmp_path / "run/routes/0000/video.mp4") as video:
        assert 17 <= len(list(video.decode())) <= 21
