import os
import platform
from importlib.metadata import version

import typer

from carla_pilot import options
from planner.errors import InputError


def doctor(
    benchmark: options.BenchmarkChoice = None,
    evaluator: options.EvaluatorChoice = None,
    server: options.Server = "embedded",
) -> None:
    """Check what `eval` needs with these options, and all that is set up. Exits 1 on a fault."""
    try:
        from carla_pilot.request import choose_evaluator, parse_server
        from evaluation import diagnosis, official
        from evaluation.job import Address
    except ImportError as error:
        print(f"FAULT  {error}. Install carla-pilot again with pip, on Python 3.10 to 3.12.")
        raise typer.Exit(1) from error

    def show(checks: diagnosis.Checks, is_needed: bool = True) -> bool:
        passed = []
        for name, check in checks.items():
            try:
                print(f"ok     {name}: {check()}")
                passed.append(name)
            except InputError as error:
                print(f"{'FAULT ' if is_needed else 'absent'} {name}: {error}")
        verdicts.append(len(passed) == len(checks) or not is_needed)
        return len(passed) == len(checks)

    address, verdicts = parse_server(server), list[bool]()
    if benchmark == options.Benchmark.bench2drive:
        official.prefer_bench2drive()
    print(f"Python {platform.python_version()}, carla client {version('carla')}")
    show({"guard library": diagnosis.guard, "ports": diagnosis.ports})
    is_asked = evaluator == options.Evaluator.leaderboard or benchmark not in (None, "smoke")
    is_begun = any(map(os.environ.get, ("LEADERBOARD_ROOT", "SCENARIO_RUNNER_ROOT")))
    print("\nThe official evaluator" + ("" if is_asked else ", which the built-in runner spares"))
    if show(diagnosis.EVALUATOR_CHECKS, is_asked or is_begun):
        chosen = options.Evaluator.leaderboard
        checks = {"rules": lambda: str(choose_evaluator(benchmark, chosen)[1].value)}
        show(checks | {"its imports": diagnosis.evaluator_imports})
    if isinstance(address, Address):
        print()
        show({"server": lambda: diagnosis.running_server(address, [])})
    else:
        print(
            "\nUnreal CARLA" + ("" if address == "carla" else ", which the embedded server spares")
        )
        unreal = {
            "CARLA": diagnosis.carla_script,
            "Vulkan": diagnosis.vulkan,
            "user": diagnosis.user,
        }
        show(unreal, address == "carla")
    raise typer.Exit(int(not all(verdicts)))
