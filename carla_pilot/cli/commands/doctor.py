import os

import typer

from carla_pilot import choices
from carla_pilot.cli import options
from pilot_core.errors import InputError


def doctor(
    benchmark: options.BenchmarkChoice = None,
    evaluator: options.EvaluatorChoice = None,
    server: options.Server = "embedded",
    agent_python: options.AgentPython = None,
    evaluator_file: options.EvaluatorFile = None,
    work_dir: options.WorkDir = None,
) -> None:
    """Check what `eval` needs with these options, and all that is set up. Exits 1 on a fault."""
    try:
        from carla_pilot.runs.request import choose_judge, implied_evaluator, parse_server
        from pilot_eval import diagnosis
        from pilot_eval.official import benchmarks, checkout
        from pilot_eval.official.host import find_host
        from pilot_eval.runs.job import Address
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

    def rules() -> str:
        judge = choose_judge(benchmark, choices.Evaluator.leaderboard, host, evaluator_file)
        return ", but ".join(filter(None, (judge.rules.value, "; ".join(judge.rule_changes))))

    address, verdicts = parse_server(server), list[bool]()
    evaluator = implied_evaluator(evaluator, agent_python, evaluator_file)
    host = find_host(agent_python, work_dir)
    if evaluator_file:
        checkout.prefer_fork(evaluator_file)
    elif benchmark == choices.Benchmark.bench2drive:
        checkout.prefer_bench2drive()
    print(f"Python {host.python_version}, carla client {host.client_version}")
    show({"guard library": diagnosis.guard, "ports": diagnosis.ports})
    is_asked = evaluator == choices.Evaluator.leaderboard or benchmark not in (None, "smoke")
    is_begun = any(map(os.environ.get, ("LEADERBOARD_ROOT", "SCENARIO_RUNNER_ROOT")))
    print("\nThe official evaluator" + ("" if is_asked else ", which the built-in runner spares"))
    if show(diagnosis.evaluator_checks(host), is_asked or is_begun):
        script = (evaluator_file or checkout.leaderboard_file(checkout.EVALUATOR)).resolve()
        show({"rules": rules, "its imports": lambda: diagnosis.evaluator_imports(host, script)})
        if benchmark and benchmark.value in benchmarks.ROUTES_FILES:  # --routes can stand in
            show({"routes": lambda: str(benchmarks.routes_file(benchmark.value))}, is_needed=False)
    if isinstance(address, Address):
        print()
        show({"server": lambda: diagnosis.running_server(address, host, [])})
    else:
        print(
            "\nUnreal CARLA" + ("" if address == "carla" else ", which the embedded server spares")
        )
        unreal = {
            "CARLA": lambda: diagnosis.carla_script(host),
            "Vulkan": diagnosis.vulkan,
            "user": diagnosis.user,
        }
        show(unreal, address == "carla")
    raise typer.Exit(int(not all(verdicts)))
