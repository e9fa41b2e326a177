"""`score` on made-up results, and on public ones where they are at hand."""

import json

import numpy as np
import pytest
from made_up_results import ASTRAY, HIT, SLOW, joined, record, totals, write
from scipy.signal import savgol_filter
from support import SHARED, carla_pilot

from carla_pilot.town_roads import road_finder
from pilot_core.errors import InputError
from pilot_core.route_files import Route, write_routes
from pilot_eval.report.page import Section
from pilot_eval.scoring.comfort import comfort
from pilot_eval.scoring.comparing import compare
from pilot_eval.scoring.results import Infraction
from pilot_eval.scoring.rules import Rules, penalty


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (Rules.V2_0, 0.9 * 0.6 * 0.8 * 0.925),
        (Rules.V2_1, 0.9 / (1 + 0.7 + 0.25 + 0.1)),
        (Rules.BENCH2DRIVE, 0.9 * 0.6 * 0.8),
        (Rules.LONGEST6_V1, 0.9 * 0.6 * 0.925),
    ],
)
def test_each_evaluator_has_its_own_penalty(rules, expected):
    infractions = record("0", HIT, SLOW, ASTRAY, Infraction("stop_infraction", ""))["infractions"]
    assert penalty(infractions, rules) == pytest.approx(expected)


def test_missing_and_crashed_routes_stay_in_the_denominator(tmp_path):
    crashed = record("2", percent=0.0, failure="Simulation crashed")
    found = totals(write(tmp_path / "r.json", record("0"), record("1", HIT), crashed, planned=4))
    assert (found.routes, found.missing, found.driving_score, found.success_rate) == (
        4,
        1,
        40,
        0.25,
    )
    assert (found.rules, found.crashed) == ("leaderboard 2.0", ["RouteScenario_2_rep0"])
    assert found.infractions_per_km["collisions_vehicle"] == 1


def test_bench2drive_is_scored_over_220_unless_another_set_is_named(tmp_path):
    records = record("7", kind="Accident"), record("8", HIT, kind="Accident")
    theirs = write(tmp_path / "theirs.json", *records)
    ours = write(
        tmp_path / "ours.json", *records, rules="Bench2Drive", route_ids=["7", "8", "9", "10"]
    )
    named = totals(theirs, routes=[Route(name, "", []) for name in ("8", "9")])
    assert (totals(theirs).driving_score, totals(ours).driving_score) == (160 / 220, 40)
    assert (named.driving_score, named.scored_over) == (30, "the 2 routes that --routes names")
    assert "Bench2Drive's 220" in totals(theirs).scored_over
    assert totals(theirs).abilities["overtaking"]["rate"] == 0.5


def test_shards_count_once_beside_their_merge_and_a_drive_replaces_its_crash(tmp_path):
    first, second, third = record("0"), record("1", HIT), record("2")
    write(tmp_path / "0.json", first, second, planned=3)
    write(tmp_path / "0 (older copy).json", first, planned=3)
    write(tmp_path / "1.json", record("2", percent=0.0, failure="Simulation crashed"))
    write(tmp_path / "1 again.json", third)
    (tmp_path / "merged.json").write_text(
        json.dumps({"_checkpoint": {"records": [first, second, third]}})
    )
    (tmp_path / "ability.json").write_text('{"mean": 1}')
    found = totals(tmp_path, tmp_path / "0.json")
    assert (found.routes, found.recorded, found.driving_score, found.crashed) == (4, 3, 65, [])


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (
            {"r": record("0", HIT)},
            {"r": record("1", HIT, rules=Rules.V2_1)},
            "2.0 and leaderboard 2.1",
        ),
        ({"r": record("0")}, {"r": record("0", HIT)}, "different drives of"),
        ({"r": record("0"), "route_ids": ["0", "1"]}, {"r": record("1")}, "different origins"),
        (
            {"r": record("0"), "route_ids": ["0", "1"], "weights_sha256": "a"},
            {"r": record("1"), "route_ids": ["0", "1"], "weights_sha256": "b"},
            "different weights_sha256",
        ),
    ],
)
def test_unlike_runs_are_not_merged(tmp_path, first, second, message):
    for name, side in (("a", first), ("b", second)):
        write(tmp_path / f"{name}.json", side.pop("r"), **side)
    with pytest.raises(InputError, match=message):
        totals(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_reads_the_same(tmp_path, encoding):
    clean = write(tmp_path / "clean.json", record("0", HIT))
    (tmp_path / "saved.json").write_text(clean.read_text(), encoding=encoding)
    assert totals(tmp_path / "saved.json") == totals(clean)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "not a valid results file"),
        (lambda text: text.replace('"score_route": 100.0', '"score_route": NaN'), "score_route"),
        (lambda text: text[:10], "r.json is cut short"),
        (lambda text: "", "r.json is empty"),
        (lambda text: "{}", "holds no leaderboard results"),
    ],
)
def test_a_damaged_file_is_refused_and_not_skipped(tmp_path, damage, message):
    path = write(tmp_path / "r.json", record("0"))
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=message):
        totals(tmp_path)


def test_the_interval_is_that_of_a_mean_over_routes(tmp_path):
    path = write(tmp_path / "r.json", *(record(n) for n in range(50)), planned=100)
    assert totals(path).driving_score_interval == pytest.approx((50 - 9.8, 50 + 9.8), abs=1.3)


def test_two_runs_are_compared_route_by_route(tmp_path):
    ours = write(tmp_path / "a.json", record("0"), record("1", HIT), record("2"))
    theirs = write(tmp_path / "b.json", record("0"), record("1"), planned=3)
    assert compare(joined(ours), joined(theirs)).pairs == [
        ("1", 60, 100),
        ("0", 100, 100),
        ("2", 100, 0),
    ]
    figures = json.loads(carla_pilot("score", ours, "--against", theirs, "--json").stdout)
    assert figures["comparison"]["difference"] == 20
    assert figures["comparison"]["missing"] == 1
    with pytest.raises(InputError, match="different rules"):
        compare(joined(ours), joined(write(tmp_path / "c.json", record("0", kind="Accident"))))


def test_a_failed_route_earns_traffic_signs_once_it_is_past_its_junction(tmp_path):
    keypoints_m = [(215, -229, 0), (215, -325, 0)]
    write_routes(tmp_path / "routes.xml", [Route(name, "TownPilot", keypoints_m) for name in "012"])
    red = Infraction("red_light", "")
    drives = [(HIT, 60.0), (HIT, 10.0), (red, 100.0)]
    path = write(
        tmp_path / "r.json",
        *(record(n, i, percent=p, kind="T_Junction") for n, (i, p) in enumerate(drives)),
    )
    assert totals(path).abilities["traffic_signs"]["successes"] == 0
    assert "2 failed routes" in totals(path).notes[0]
    figures = json.loads(
        carla_pilot("score", path, "--routes", tmp_path / "routes.xml", "--json").stdout
    )
    assert (figures["abilities"]["traffic_signs"]["successes"], figures["notes"]) == (1, [])


def test_comfort_counts_whole_blocks_and_is_read_from_metric_files(tmp_path):
    ticks = [
        {
            "acceleration": [0, -6 if 25 < step < 35 else 1, 0],
            "forward_vector": [0, 1, 0],
            "right_vector": [-1, 0, 0],
            "angular_velocity": [0, 0, 2.0 * (40 <= step < 60)],
        }
        for step in range(95)
    ]
    write(tmp_path / "r.json", record("7", SLOW, kind="Accident"))
    (tmp_path / "saved_7").mkdir()
    (tmp_path / "saved_7/metric_info.json").write_text(json.dumps(dict(enumerate(ticks))))
    assert (totals(tmp_path).comfort, totals(tmp_path).efficiency) == (0.5, 75)


def test_comfort_turns_at_the_published_limit_of_jerk():
    ramp = np.linspace(0, 1, 20) ** 4
    steepest = savgol_filter(savgol_filter(ramp, 7, 2), 7, 2, deriv=1, delta=0.1).max()
    motions = (np.outer(-ramp * share * 4.13 / steepest, (1, 0, 0)) for share in (0.99, 1.01))
    assert list(map(comfort, motions)) == [1, 0]


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs public results files")
@pytest.mark.parametrize(
    ("names", "rules", "driving_score", "successes", "efficiency"),
    [
        ("lb10_longest6v1_transfuser_expert", "Longest6 v1", 74.487, 15, None),
        ("lb10_roach_one_route", "leaderboard 1.0", 48.0, 0, None),
        ("lb20_early_many_infractions", "leaderboard 2.0", 1.93536, 0, None),
        ("lb21_synthetic_replay", "leaderboard 2.1", 34.311218, 4, None),
        ("b2d_pdm_lite_merged", "Bench2Drive", 97.015796, 203, 250.0392),
        ("b2d_tfpp_*", "Bench2Drive", 84.205907, 148, 245.1038),
        ("b2d_tfpp_shard6", "Bench2Drive", 9.080473, 16, 177.4930),
        ("b2d_vad_213_routes", "Bench2Drive", 42.350736, 33, 157.9496),
        ("b2d_blue_218_routes", "Bench2Drive", 89.906480, 168, 254.2847),
    ],
)
def test_published_totals_are_reproduced(names, rules, driving_score, successes, efficiency):
    found = totals(*SHARED.glob(f"results/{names}.json"))
    assert (found.rules, found.successes) == (rules, successes)
    assert (found.driving_score, found.efficiency) == pytest.approx(
        (driving_score, efficiency), abs=1e-3
    )


def test_the_normalised_score_counts_infractions_per_kilometre_driven(tmp_path):
    records = record("0", HIT, SLOW, ASTRAY, percent=50.0), record("1", HIT, percent=0.0)
    found = totals(write(tmp_path / "a.json", *records, planned=4))
    # One collision in 250 m is four a kilometre, and two of the four routes are missing.
    assert found.normalised_driving_score == pytest.approx(50 * 0.12**4 * 0.925 * 0.9 / 4)


def test_the_normalised_score_is_that_of_the_papers_parser():
    if not (path := SHARED / "results/lb21_synthetic_replay.json").exists():
        pytest.skip("needs ../shared")
    assert totals(path).normalised_driving_score == pytest.approx(14.725537)


@pytest.mark.parametrize("name", ["town13", "longest6"])
def test_our_own_runs_show_the_normalised_score_only_for_town13(tmp_path, name):
    path = write(tmp_path / "a.json", record("0", HIT), benchmark=name, route_ids=["0"])
    assert carla_pilot("report", path, "--out", tmp_path).returncode == 0
    shown = (
        "Normalised driving score           1.44" in carla_pilot("score", path).stdout,
        "Normalised driving score <b>1.4</b>" in (tmp_path / "report.html").read_text(),
        "normalised_driving_score" in (tmp_path / "report.csv").read_text(),
    )
    assert shown == (name == "town13",) * 3


def test_leaderboard_1_repeats_a_route_under_one_id(tmp_path):
    drives = [record("0"), record("0", percent=40.0), record("1"), record("1", percent=20.0)]
    for drive in drives:
        drive["route_id"] = drive["route_id"].removesuffix("_rep0")
        del drive["num_infractions"]
    found = totals(write(tmp_path / "r.json", *drives))
    assert (found.routes, found.recorded, found.driving_score) == (4, 4, 65)
    with_copy = drives[0], drives[0], drives[2], drives[2] | {"route_id": "RouteScenario_2"}
    assert joined(write(tmp_path / "r.json", *with_copy)).repetitions == 1


@pytest.mark.parametrize("types", [{"skipped_scenario_types": ["Accident"]}, {}])
def test_a_skipped_scenario_is_in_the_official_totals_and_not_in_our_tables(tmp_path, types):
    skipped = record("0", kind="Accident") | {"skipped_scenarios": 1} | types
    drives = skipped, record("1", HIT, kind="Accident")
    path = write(tmp_path / "r.json", *drives, rules="Bench2Drive", route_ids=["0", "1"])
    found = totals(path)
    assert (found.driving_score, found.successes, found.skipped_scenarios) == (80, 1, 1)
    tally = {"successes": 0, "routes": 1, "rate": 0, "skipped": 1, "official_rate": 0.5}
    assert found.abilities["overtaking"] == tally
    assert Section("", joined(path), found, [], road_finder([])).scenarios == [
        ("Accident", 1, 0, 60, 1)
    ]
    assert "0 of 1, leaving out 1 skipped" in carla_pilot("score", path).stdout


def test_a_long_route_still_counts_for_the_types_that_it_met(tmp_path):
    types = {"scenario_types": ["A", "A", "B", "C"], "skipped_scenario_types": ["A", "B"]}
    path = write(tmp_path / "r.json", record("0") | types | {"skipped_scenarios": 2})
    rows = Section("", joined(path), totals(path), [], road_finder([])).scenarios
    assert rows == [("A", 1, 1, 100, 0), ("C", 1, 1, 100, 0), ("B", 0, 0, None, 1)]
