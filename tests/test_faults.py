"""The shipped policy on an empty straight road, while a sensor or its network fails."""

from pathlib import Path

import pytest
from faulty_agent import FROM_S, UNTIL_S
from support import drive, faults

from pilot_eval.runs.track import SPEED, TIME, read_track

FAULTY = Path(__file__).with_name("faulty_agent.py")
STOPS = {
    "front-camera": True,
    "network": True,
    "side-camera": False,
    "lidar": False,
    "gnss": False,
    "compass": False,
}


@pytest.mark.parametrize("fault", STOPS)
def test_it_stops_or_drives_on_and_then_finishes(tmp_path, short_route, fault):
    (record,) = drive(
        "eval", tmp_path, "--routes", short_route, "--agent", FAULTY, "--agent-config", fault
    )
    assert (record["scores"]["score_route"], faults(record)) == (100, {})
    track = read_track(tmp_path / "routes/0000")
    speeds_mps = track[(track[:, TIME] > FROM_S + 2) & (track[:, TIME] < UNTIL_S), SPEED]
    assert speeds_mps.max() < 0.1 if STOPS[fault] else speeds_mps.mean() > 2
