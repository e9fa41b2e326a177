"""Checks of an installation. Each raises an InputError that has the fix, or says what it found."""

import ctypes
import os
import subprocess
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from pilot_core.errors import InputError
from pilot_eval.hosted.machine import SERVER_SCRIPT
from pilot_eval.official import checkout
from pilot_eval.official.host import Host
from pilot_eval.runs import servers
from pilot_eval.runs.job import Address
from pilot_eval.runs.processes import is_free, read_log
from pilot_eval.scoring.rules import Rules

Checks = dict[str, Callable[[], str]]
EXTRA_HINT = "Install the `leaderboard` extra, as in: pip install '.[leaderboard]'"
USUAL_PORTS = (2000, 2001, 2002, 8000)
ICD_FOLDERS = ("/usr/share/vulkan/icd.d", "/etc/vulkan/icd.d", "/usr/local/share/vulkan/icd.d")
SOFTWARE_DRIVER = "lvp_"
IMPORT_TIMEOUT_S = 120


def guard() -> str:
    if not all(find_spec(f"pilot_eval._{side}_guard") for side in ("client", "server")):
        raise InputError("The guard library is not built. Install carla-pilot with pip.")
    return "built"


def root(variable: str) -> str:
    folder, landmark, meaning = checkout.ROOTS[variable]
    if not (given := os.environ.get(variable)):
        raise InputError(f"{variable} is not set. Point it at {meaning}.")
    if not Path(given, folder, landmark).exists():
        raise InputError(
            f"{variable} should be {meaning}, but {given} has no {Path(folder, landmark)}."
        )
    return given


def py_trees(host: Host) -> str:
    pip = f"Run: {host.python} -m pip install"
    if not (installed := host.py_trees_version):
        fix = EXTRA_HINT if host.is_ours else f"{pip} py-trees==0.8.3"
        raise InputError(f"py_trees is missing. {fix}")
    if not installed.startswith("0.8."):
        raise InputError(
            f"scenario_runner needs py_trees 0.8, not {installed}. {pip} py-trees==0.8.3"
        )
    if host.is_ours and not find_spec("pkg_resources"):
        raise InputError(f"The evaluators need pkg_resources. {pip} 'setuptools<80'")
    return installed


def evaluator_version(script: Path) -> str:
    if (rules := checkout.rules(script)) == Rules.V1:
        raise InputError("LEADERBOARD_ROOT is leaderboard 1.0. Check out `leaderboard-2.1` there.")
    scenarios = Path(os.environ["SCENARIO_RUNNER_ROOT"], "srunner/scenarios")
    # With the wrong one, the evaluator skips the scenarios that it lacks and scores the route.
    needed = "class VanillaNonSignalizedTurn" if rules == Rules.BENCH2DRIVE else "class ParkingExit"
    if not any(checkout.source_has(path, needed) for path in scenarios.glob("*.py")):
        raise InputError(
            f"SCENARIO_RUNNER_ROOT is not the scenario_runner of {rules.value}. Use the branch of "
            "the same name, or the copy inside Bench2Drive."
        )
    return str(rules.value)


def evaluator_imports(host: Host, script: Path) -> str:
    done = subprocess.run(
        checkout.evaluator_command(host, script, ["--help"]),
        env=checkout.client_environment(host),
        cwd=host.work_dir,
        capture_output=True,
        text=True,
        timeout=IMPORT_TIMEOUT_S,
    )
    if done.returncode:
        last = "".join(done.stderr.strip().splitlines()[-1:]).removeprefix("Error: ")
        raise InputError(f"{last}. {EXTRA_HINT if host.is_ours else 'Install it there.'}")
    return "all found"


def carla_script(host: Host) -> str:
    if not os.environ.get("CARLA_ROOT"):
        raise InputError("CARLA_ROOT is not set. Point it at an unpacked CARLA release.")
    if not (script := servers.carla_script()).is_file():
        raise InputError(f"CARLA_ROOT has no {SERVER_SCRIPT}. Point it at an unpacked release.")
    if not os.access(script, os.X_OK):
        raise InputError(f"{script} may not be run. Give it `chmod +x`.")
    release = read_log(script.with_name("VERSION")).strip()
    servers.check_answer(servers.Answer(release, set()), "CARLA_ROOT", host)
    return str(script)


def user() -> str:
    if os.geteuid() == 0:
        raise InputError("Unreal Engine refuses to run as root. Use another user.")
    return "not root"


def vulkan() -> str:
    try:
        ctypes.CDLL("libvulkan.so.1")
    except OSError:
        raise InputError("There is no Vulkan loader. Install the package libvulkan1.") from None
    named = os.environ.get("VK_DRIVER_FILES") or os.environ.get("VK_ICD_FILENAMES")
    found = [path for folder in ICD_FOLDERS for path in Path(folder).glob("*.json")]
    drivers = [Path(path) for path in named.split(os.pathsep)] if named else found
    names = [p.stem for p in drivers if p.exists() and not p.name.startswith(SOFTWARE_DRIVER)]
    if not names:
        raise InputError(
            "No GPU has a Vulkan driver, which nvidia-smi does not show. Install the driver's "
            "graphics part; in a container, set NVIDIA_DRIVER_CAPABILITIES=all."
        )
    return f"drivers {', '.join(sorted(names))}; `vulkaninfo --summary` lists their GPUs"


def ports() -> str:
    taken = [str(port) for port in USUAL_PORTS if not is_free(port)]
    if not taken:
        return "CARLA's usual ones are free"
    return (
        f"{', '.join(taken)} in use. `eval` picks its own; give `sim` and `leaderboard` another "
        "--port or --traffic-manager-port."
    )


def running_server(address: Address, host: Host, towns: list[str]) -> str:
    if not (answer := servers.ask(address)):
        raise InputError(f"No CARLA server answers at {address}. Start one, or drop --server.")
    servers.check_answer(answer, str(address), host, towns)
    return f"CARLA {answer.version}"


def evaluator_checks(host: Host) -> Checks:
    roots: Checks = {variable: partial(root, variable) for variable in checkout.ROOTS}
    return roots | {"py_trees": partial(py_trees, host)}


def checked_evaluator(host: Host, evaluator_file: Path | None = None) -> Path:
    """The file to run: a fork's, or else the usual one in LEADERBOARD_ROOT."""
    if evaluator_file:
        checkout.prefer_fork(evaluator_file)
    for check in (guard, *evaluator_checks(host).values()):
        check()
    script = (evaluator_file or checkout.leaderboard_file(checkout.EVALUATOR)).resolve()
    evaluator_version(script)
    return script
