"""Intervals hold what they claim, and noise is not called a difference."""

from itertools import product

import numpy as np
import pytest
from made_up_results import HIT, joined, record, totals, write
from scipy.stats import binomtest
from support import SHARED, carla_pilot

from pilot_core.errors import InputError
from pilot_eval.scoring.comparing import compare
from pilot_eval.scoring.intervals import evidence_of, mean_interval

SIZES = [1, 2, 3, 6, 10, 36, 220]


def drives(rng, failure_chances):
    """Like a benchmark's scores: most are full, some have a collision, and some never finish."""
    size = len(failure_chances)
    failed = np.where(rng.random(size) < 0.6, 60.0, rng.uniform(0, 60, size))
    return np.where(rng.random(size) < failure_chances, failed, 100.0)


def run_of(rng, failure_chances, seeds=1):
    return np.column_stack([drives(rng, failure_chances) for _ in range(seeds)])


@pytest.mark.parametrize(
    ("routes", "failure_chance", "seeds"),
    [*product(SIZES, [0.02, 0.3], [1]), (20, 0.1, 5), (35, 0.05, 5)],
)
def test_the_same_agent_twice_is_rarely_called_different(routes, failure_chance, seeds):
    rng, trials, wrong = np.random.default_rng(routes), 200, 0
    for _ in range(trials):
        chances = rng.uniform(0, 2 * failure_chance, routes)
        found = evidence_of(run_of(rng, chances, seeds), run_of(rng, chances))
        excludes_zero = bool(found.interval) and not found.interval[0] <= 0 <= found.interval[1]
        wrong += found.is_significant or excludes_zero
    assert wrong / trials <= 0.065  # 5%, and one standard error of this simulation


def test_a_real_difference_is_found_and_rounding_is_none():
    rng = np.random.default_rng(0)
    pairs = ((run_of(rng, np.full(36, 0.1)), run_of(rng, np.full(36, 0.6))) for _ in range(30))
    assert sum(evidence_of(*pair).is_significant for pair in pairs) >= 28
    assert evidence_of(np.full((6, 1), 100.0), np.full((6, 1), 60.0)) == (None, 2 / 2**6, True)
    assert not evidence_of(np.full((5, 1), 100.0), np.full((5, 1), 60.0)).is_significant
    assert evidence_of(np.full((20, 7), 33.3), np.full((20, 1), 33.3)) == (None, 1, False)


@pytest.mark.parametrize("routes", SIZES[1:])
@pytest.mark.parametrize("failure_chance", [0.02, 0.3, 0.95])
def test_the_interval_of_a_score_holds_the_true_mean(routes, failure_chance):
    rng, mean = np.random.default_rng(routes), 100 - failure_chance * (100 - 0.6 * 60 - 0.4 * 30)
    ends = [mean_interval(drives(rng, np.full(routes, failure_chance)), 100) for _ in range(400)]
    assert np.mean([low <= mean <= high for low, high in ends]) >= 0.94


@pytest.mark.parametrize(("successes", "routes"), [(3, 3), (0, 2), (1, 10), (198, 220)])
def test_the_interval_of_a_success_rate_is_the_exact_binomial_one(successes, routes):
    exact = binomtest(successes, routes).proportion_ci()
    assert mean_interval(1.0 * (np.arange(routes) < successes), 1) == pytest.approx(tuple(exact))


def test_one_route_gives_no_interval_and_no_verdict(tmp_path):
    ours, theirs = write(tmp_path / "a.json", record(0)), write(tmp_path / "b.json", record(0, HIT))
    assert (totals(ours).driving_score_interval, totals(ours).success_rate_interval) == (None, None)
    printed = carla_pilot("score", ours, "--against", theirs).stdout
    assert "+40.00, which could be chance" in printed
    assert "95%" not in printed


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        ({}, {"meta": record(0)["meta"] | {"route_length": 30.0}}, "500 m long in one, and 30 m"),
        ({"town_name": "Town01"}, {"town_name": "Town02"}, "is in Town01 in one"),
        ({"scenario_types": ["A"]}, {"scenario_types": ["B"]}, "has A in one, and B"),
        ({"route_sha256": "a"}, {"route_sha256": "b"}, "other positions or scenarios"),
    ],
)
def test_different_routes_with_one_id_are_not_paired(tmp_path, ours, theirs, message):
    first = write(tmp_path / "a.json", record(0) | ours)
    with pytest.raises(InputError, match=message):
        compare(joined(first), joined(write(tmp_path / "b.json", record(0) | theirs)))


def test_runs_of_two_routes_files_are_paired_only_where_a_route_is_known_to_be_the_same(tmp_path):
    def run(name, **more):
        return joined(write(tmp_path / name, record(0) | more, route_ids=["0"], routes_sha256=name))

    assert compare(run("a", route_sha256="r"), run("b", route_sha256="r")).difference == 0
    with pytest.raises(InputError, match="another routes file"):
        compare(run("a"), run("b"))


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs public results files")
def test_two_published_agents_are_told_apart():
    runs = (joined(SHARED / f"results/b2d_{name}_merged.json") for name in ("pdm_lite", "tfpp"))
    found = compare(*runs)
    assert (found.difference, found.is_significant) == (pytest.approx(12.81, abs=0.01), True)
