"""Piped output gets plain lines."""

from carla_pilot.runs.progress import RunProgress
from pilot_core import progress
from pilot_core.route_files import Route
from pilot_eval.runs.attempt import Beat
from pilot_eval.runs.job import Job


def test_a_long_route_says_how_far_it_has_got(monkeypatch, capsys, tmp_path):
    job, now_s = Job(0, Route("8", "Town01", [(0, 0, 0), (900, 0, 0)]), 0, 0, tmp_path), 0.0
    monkeypatch.setattr(progress.time, "monotonic", lambda: now_s)
    with RunProgress([job], {}) as shown:
        for now_s in range(40):
            shown.update(job, Beat(2.0 * now_s, 3.0 * now_s))
    assert capsys.readouterr().out.splitlines() == [
        "Driving route 8 in Town01",
        "Route 8: 32% after 48 s of game time",
        "Route 8: 64% after 96 s of game time",
    ]
