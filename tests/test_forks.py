"""How a fork's rules are told from the official ones."""

import os
import shutil
from pathlib import Path

import pytest

from pilot_core.errors import InputError
from pilot_eval.official import checkout, rule_changes
from pilot_eval.runs.code import Code
from pilot_eval.runs.run_folder import claim_folder
from pilot_eval.scoring.rules import Rules

CRITERIA = "srunner/scenariomanager/atomic_criteria.py"
MANAGER, STATISTICS = "leaderboard/manager.py", "leaderboard/statistics.py"
ROUTE, SCENARIO = "leaderboard/route.py", "srunner/scenarios/obstacle.py"
ORIGINAL = {
    checkout.EVALUATOR: """
from leaderboard.manager import ScenarioManager
from leaderboard.route import RouteScenario
from leaderboard.statistics import StatisticsManager
""",
    MANAGER: """
class ScenarioManager:
    def _tick_scenario(self):
        if self.tick_count > 4000:
            raise Overtime()
        self.scenario_tree.tick_once()
        self.spectator.move(height=70)
""",
    STATISTICS: """
PENALTY_VALUE_DICT = {TrafficEventType.STOP_INFRACTION: 0.8}
class StatisticsManager:
    def compute_route_statistics(self, index):
        for event in self.events:
            score_penalty *= PENALTY_VALUE_DICT[event]
""",
    ROUTE: """
from srunner.scenariomanager.atomic_criteria import RouteCompletionTest, RunningStopTest
class RouteScenario:
    def _create_test_criteria(self):
        return [RouteCompletionTest(), RunningStopTest(), ActorBlockedTest(max_time=60.0)]
""",
    CRITERIA: """
class RouteCompletionTest:
    PERCENTAGE_THRESHOLD = 99
class RunningStopTest:
    def update(self):
        "Fails a car that does not stop."
        self.failed = self.speed > 0.1
""",
    SCENARIO: """
class Obstacle:
    def _create_behavior(self):
        return ScenarioTimeout(240)
""",
}


@pytest.fixture
def changes_after(tmp_path, monkeypatch):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    def edit(name, old, new):
        assert old in ORIGINAL[name]
        write({name: ORIGINAL[name].replace(old, new)})
        return rule_changes.rule_changes(script, Rules.BENCH2DRIVE)

    write(ORIGINAL | {"leaderboard/manager_local.py": ORIGINAL[MANAGER].replace("4000", "9000")})
    for variable in rule_changes.PACKAGE_ROOTS.values():
        monkeypatch.setenv(variable, str(tmp_path))
    script = tmp_path / checkout.EVALUATOR
    original = rule_changes.read_rules(script)
    monkeypatch.setattr(rule_changes, "official_rules", lambda rules: original)
    return edit


@pytest.mark.parametrize(
    ("name", "old", "new", "change"),
    [
        (CRITERIA, "99", "90", "RouteCompletionTest.PERCENTAGE_THRESHOLD is 90, not 99"),
        (CRITERIA, "= 99", "= 99\n    if A: PERCENTAGE_THRESHOLD = 85", "is 99 or 85, not 99"),
        (CRITERIA, "> 0.1", "> 0.5", "RunningStopTest code differs"),
        (MANAGER, "self.tick_count > 4000", "False", "the tick limit is False, not 4000"),
        (MANAGER, "raise Overtime()", "pass", "the tick limit is missing"),
        (checkout.EVALUATOR, ".manager ", ".manager_local ", "the tick limit is 9000, not 4000"),
        (STATISTICS, "0.8", "1.0", "PENALTY_VALUE_DICT[STOP_INFRACTION] is 1.0, not 0.8"),
        (STATISTICS, "self.events", "self.events[:1]", "compute_route_statistics code differs"),
        (ROUTE, "RunningStopTest(), ", "", "RouteScenario._create_test_criteria code differs"),
        (ROUTE, "60.0", "180.0", "ActorBlockedTest.max_time is 180.0, not 60.0"),
        (SCENARIO, "240", "999", "scenario obstacle code differs"),
    ],
)
def test_a_changed_rule_is_named(changes_after, name, old, new, change):
    assert change in "; ".join(changes_after(name, old, new))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (CRITERIA, "\n", "  # a remark\r\n"),
        (CRITERIA, '"Fails a car that does not stop."', "print(self.speed)"),
        (MANAGER, "height=70", "height=30"),
        (STATISTICS, "self, index", "self, timestamp, index"),
        (
            SCENARIO,
            "        return",
            "        Provider.active_scenarios.append(self)\n        return",
        ),
    ],
)
def test_what_leaves_the_rules_alone_is_not_a_change(changes_after, name, old, new):
    assert changes_after(name, old, new) == []


def test_a_run_begun_under_a_forks_file_does_not_resume_under_the_usual_one(tmp_path):
    with claim_folder(tmp_path, {"seed": 0, "evaluator_file": "local.py"}, Code({})):
        pass
    with (
        pytest.raises(InputError, match="different evaluator_file"),
        claim_folder(tmp_path, {"seed": 0}, Code({})),
    ):
        pass


@pytest.fixture(params=["LEADERBOARD_ROOT", "BENCH2DRIVE_ROOT"])
def clone(request, monkeypatch):
    if not (os.environ.get(request.param) and os.environ.get("SCENARIO_RUNNER_ROOT")):
        pytest.skip(f"needs {request.param} and SCENARIO_RUNNER_ROOT")
    monkeypatch.setattr(os, "environ", dict(os.environ))
    if request.param == "BENCH2DRIVE_ROOT":
        checkout.prefer_bench2drive()
    return checkout.leaderboard_file(checkout.EVALUATOR)


def test_the_table_is_that_of_the_clones(clone):
    assert rule_changes.read_rules(clone) == rule_changes.official_rules(checkout.rules())


def test_a_clone_that_completes_routes_early_is_found_out(clone, tmp_path):
    source = Path(os.environ["SCENARIO_RUNNER_ROOT"], "srunner")
    for package in ("scenariomanager", "scenarios"):
        shutil.copytree(source / package, tmp_path / "srunner" / package)
    os.environ["SCENARIO_RUNNER_ROOT"] = str(tmp_path)
    (criteria,) = tmp_path.rglob("atomic_criteria.py")
    criteria.write_bytes(criteria.read_bytes().replace(b"THRESHOLD = 99", b"THRESHOLD = 90"))
    assert rule_changes.rule_changes(clone, checkout.rules()) == [
        "RouteCompletionTest.PERCENTAGE_THRESHOLD is 90, not 99"
    ]
