"""Seeds are pooled, and models are set side by side."""

import csv
import io

import pytest
from lxml import html
from made_up_results import HIT, record, write
from support import carla_pilot

import carla_pilot as cp

ROUTES = [str(number) for number in range(8)]


def run(folder, hits, seed, weights, **more):
    """A run of eight routes, with a collision on the first `hits` of them."""
    drives = (record(name, *[HIT] * (int(name) < hits)) for name in ROUTES)
    declared = {"route_ids": ROUTES, "seed": seed, "weights_sha256": weights} | more
    return write(folder / "results.json", *drives, **declared).parent


@pytest.fixture
def runs(tmp_path):
    ours = [run(tmp_path / f"ours-seed{seed}", seed, seed, "a") for seed in range(3)]
    return [*ours, run(tmp_path / "base_line", 8, 0, "b")]


def test_runs_that_differ_only_in_seed_share_a_row(runs, tmp_path):
    ours, base = cp.table(runs).rows
    assert (ours.model, ours.seeds, ours.figures["driving_score"]) == ("ours", 3, (95, 5))
    assert (base.model, base.seeds, base.figures["driving_score"]) == ("base_line", 1, (60, None))
    assert cp.table(tmp_path).rows == [base, ours]


def test_score_pools_seeds_and_counts_a_copy_once(runs, tmp_path):
    pooled = cp.score([*runs[:3], run(tmp_path / "copy", 1, 1, "a")], against=runs[3])
    assert (pooled.routes, pooled.driving_score) == (24, 95)
    assert pooled.comparison.difference == pytest.approx(35)
    with pytest.raises(cp.InputError, match="different weights_sha256"):
        cp.score(runs)


def test_a_runs_repetitions_are_its_seeds(tmp_path):
    second = record(0, HIT) | {"route_id": "RouteScenario_0_rep1"}
    path = write(tmp_path / "r.json", record(0), second, route_ids=["0"], repetitions=3)
    (row,) = cp.table(path).rows
    assert (row.seeds, row.caveats["missing"]) == (3, 1)
    assert row.figures["driving_score"].mean == pytest.approx(160 / 3)


def test_runs_that_are_given_one_name_share_a_row(runs):
    (row,) = cp.table([runs[0], runs[3]], name=["Trained twice"] * 2).rows
    assert (row.model, row.seeds, row.figures["driving_score"].mean) == ("Trained twice", 2, 80)
    with pytest.raises(cp.InputError, match="once for each of the 4 runs"):
        cp.table(runs, name="One")


def test_each_format_has_the_figures_and_keeps_names_as_text(runs):
    def printed(style):
        names = ["--name==a|b_50%"] * 3 + ["--name=[base]"]
        return carla_pilot("table", *runs, *names, "--format", style).stdout

    assert "95.0 ± 5.0" in printed("text")
    assert r"| =a\|b\_50% | embedded" in printed("markdown")
    latex = printed("latex")
    assert all(part in latex for part in (r"b\_50\%", r"95.0 $\pm$ 5.0", "{}[base]", r"\toprule"))
    ours, base = csv.DictReader(io.StringIO(printed("csv")))
    assert (ours["model"], ours["driving_score_std"]) == ("'=a|b_50%", "5.0")
    assert (base["driving_score"], base["driving_score_std"]) == ("60.0", "")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"route_ids": [*ROUTES, "8"]}, "different sets of routes"),
        ({"rules": "leaderboard 2.1"}, "different rules"),
        ({"max_game_time_s": 3}, "different --max-game-time"),
        ({"server": "carla"}, "different servers"),
    ],
)
def test_unlike_runs_do_not_share_a_row(runs, tmp_path, more, message):
    with pytest.raises(cp.InputError, match=message):
        cp.table([runs[0], run(tmp_path / "other", 0, 1, "a", **more)], name=["Ours"] * 2)


def test_a_report_of_two_models_shows_their_comparison(runs, tmp_path):
    done = carla_pilot("report", *runs, "--out", tmp_path / "page")
    text = html.parse(tmp_path / "page/report.html").getroot().text_content()
    for shown in (done.stdout, text):
        assert "ours against base_line" in shown
        assert "+35.00, 95% interval" in shown
        assert "is unlikely to be chance" in shown
    assert "95.0 ± 5.0" in text
