"""What `doctor` and `eval` say about installations that are laid out wrongly on purpose."""

import pytest
from support import carla_pilot

from pilot_core.errors import InputError
from pilot_eval import diagnosis
from pilot_eval.official import benchmarks, checkout
from pilot_eval.official.host import Host, find_host
from pilot_eval.runs import servers
from pilot_eval.scoring.rules import Rules


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """Has only the marks by which the real ones are told apart."""

    def lay_out(evaluator="", statistics="", scenarios="class ParkingExit"):
        files = {
            checkout.EVALUATOR: evaluator,
            "leaderboard/utils/statistics_manager.py": statistics,
            "srunner/scenarios/some.py": scenarios,
            "PythonAPI/carla/agents/navigation/__init__.py": "",
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    for variable in checkout.ROOTS:
        monkeypatch.setenv(variable, str(tmp_path))
    return lay_out


def test_a_plain_installation_is_healthy_until_more_is_asked_of_it():
    assert carla_pilot("doctor").returncode == 0
    done = carla_pilot("doctor", "--benchmark=longest6", "--server=carla")
    faults = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAULT")]
    assert (done.returncode, faults[:4]) == (1, [f"{name}:" for name in (*checkout.ROOTS, "CARLA")])
    assert "the `agents` package" in done.stdout


@pytest.mark.parametrize("name", ["longest6", "town13"])
def test_long_routes_have_the_rules_of_2_0_under_either_stock_evaluator(clone, name):
    for statistics, rules in (("PENALTY_PERC_DICT", Rules.V2_0), ("", Rules.V2_1)):
        clone(statistics=statistics)
        assert (checkout.rules(), benchmarks.rules_of(name)) == (rules, Rules.V2_0)


@pytest.mark.parametrize(
    ("layout", "benchmark", "message"),
    [
        ({}, "bench2drive", "needs its own evaluator"),
        ({"evaluator": "--trafficManagerPort"}, "longest6", "is leaderboard 1.0"),
        (
            {"evaluator": "CarlaUE4.sh"},
            "bench2drive",
            "not the scenario_runner of",
        ),
        (
            {"evaluator": "CarlaUE4.sh", "scenarios": "class VanillaNonSignalizedTurn"},
            "longest6",
            "after 200 s",
        ),
    ],
)
def test_an_evaluator_that_would_give_another_score_is_refused(clone, layout, benchmark, message):
    clone(**layout)
    with pytest.raises(InputError, match=message):
        benchmarks.rules_of(benchmark, diagnosis.checked_evaluator(find_host()))


def test_the_wrong_py_trees_and_the_wrong_client_get_their_fix():
    host = Host("/env/python", None, "3.7.16", "0.9.15", "2.2.3")
    servers.check_answer(servers.Answer("0.9.15", set()), "the server", host)
    with pytest.raises(InputError, match=r"pip install py-trees==0\.8\.3"):
        diagnosis.py_trees(host)
    with pytest.raises(InputError, match=r"/env/python -m pip install carla==0\.9\.16"):
        servers.check_answer(servers.Answer("0.9.16-dirty", set()), "the server", host)


def test_a_software_vulkan_driver_does_not_count(tmp_path, monkeypatch):
    monkeypatch.setattr(diagnosis.ctypes, "CDLL", lambda name: None)
    for name in ("lvp_icd.json", "nvidia_icd.json"):
        (tmp_path / name).touch()
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "nvidia_icd.json"))
    assert "nvidia_icd" in diagnosis.vulkan()
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "lvp_icd.json"))
    with pytest.raises(InputError, match="No GPU has a Vulkan driver"):
        diagnosis.vulkan()
