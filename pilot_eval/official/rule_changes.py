"""Finds how a fork's rules differ from those of the evaluator that it was copied from.

It reads the source and runs none of it. Each rule is a number, or a digest of the code that applies
it, so comments, layout and printing make no difference. `official_rules.yaml` has the originals'.
"""

import ast
import hashlib
import os
import re
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import yaml

from pilot_core.errors import InputError
from pilot_eval.scoring.rules import Rules

OFFICIAL_FILE = Path(__file__).with_name("official_rules.yaml")
PACKAGE_ROOTS = {"leaderboard": "LEADERBOARD_ROOT", "srunner": "SCENARIO_RUNNER_ROOT"}
# What the route's scenario imports to judge a drive.
ROUTE_JUDGES = (
    "ActorBlockedTest",
    "CollisionTest",
    "InRouteTest",
    "MinimumSpeedRouteTest",
    "OutsideRouteLanesTest",
    "RouteCompletionTest",
    "RouteTimeoutBehavior",
    "RunningRedLightTest",
    "RunningStopTest",
)
SCENARIO_JUDGES = ("ScenarioTimeout", "ScenarioTimeoutTest", "YieldToEmergencyVehicleTest")
ROUTE_METHODS = ("_create_test_criteria", "_create_criterion_tree", "_create_timeout_behavior")
TABLES = {
    "StatisticsManager": ("PENALTY_VALUE_DICT", "PENALTY_PERC_DICT"),
    "validate_sensor_configuration": (
        "MAX_ALLOWED_RADIUS_SENSOR",
        "SENSORS_LIMITS",
        "QUALIFIER_SENSORS_LIMITS",
    ),
}
# Where forks change much that is harmless, only the statements that match are compared.
PARTS_OF_METHODS = {
    ("ScenarioManager", "_tick_scenario"): r"_running = |tick_count \+=|tick_once|apply_control",
    ("StatisticsManager", "compute_route_statistics"): r"score|value|target_reached|infraction",
}
CHATTER = re.compile(r"print\(|self\.logger\.|[\w.]+\.set_message\(|['\"]")
DIGEST_LENGTH = 8


def rule_changes(script: Path, rules: Rules) -> list[str]:
    """A phrase for each rule that is not the original's."""
    official, found = official_rules(rules), read_rules(script)
    changes = []
    for name in sorted(official.keys() | found.keys()):
        was, now = official.get(name), found.get(name)
        if was == now or (was is None and name.startswith("scenario ")):  # a fork's own types
            continue
        if now is None:
            changes.append(f"{name} is missing")
        elif name.endswith(" code"):
            changes.append(f"{name} differs")
        else:
            changes.append(f"{name} is {now}, " + (f"not {was}" if was else "and is new"))
    return changes


def official_rules(rules: Rules) -> dict[str, str]:
    tables = yaml.safe_load(OFFICIAL_FILE.read_bytes())
    return dict(tables["all"] | tables[rules.value])


def read_rules(script: Path) -> dict[str, str]:
    found = dict(_limits(script)) | dict(_route_rules(script)) | dict(_scenario_rules())
    for user, tables in TABLES.items():
        if module := _module_of(user, script):
            found |= {k: v for k, v in _constants(_parse(module)) if k.split("[")[0] in tables}
    if validate := _definition("validate_sensor_configuration", script):
        found["validate_sensor_configuration code"] = _digest(validate)
    for (owner, method), pattern in PARTS_OF_METHODS.items():
        if code := _member(_definition(owner, script), method):
            found[f"{owner}.{method} code"] = _digest(code, pattern)
    return found


def _limits(script: Path) -> Iterator[tuple[str, str]]:
    for node in _walk(_definition("LeaderboardEvaluator", script)):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "frame_rate":
            yield "frame_rate", ast.unparse(node.value)
    for node in _walk(_member(_definition("ScenarioManager", script), "_tick_scenario")):
        if isinstance(node, ast.If) and any(isinstance(line, ast.Raise) for line in node.body):
            yield "the tick limit", ast.unparse(node.test).removeprefix("self.tick_count > ")


def _route_rules(script: Path) -> Iterator[tuple[str, str]]:
    if not (module := _module_of("RouteScenario", script)):
        return
    for name in ROUTE_JUDGES:
        yield from _judge_rules(name, module)
    for name in ROUTE_METHODS:
        if method := _member(_definition("RouteScenario", module), name):
            yield f"RouteScenario.{name} code", _digest(method)
        for call in _walk(method):
            for keyword in call.keywords if isinstance(call, ast.Call) else ():
                if re.fullmatch(r"[\d.]+", value := ast.unparse(keyword.value)):
                    yield f"{ast.unparse(call.func)}.{keyword.arg}", value  # type: ignore[attr-defined]


def _scenario_rules() -> Iterator[tuple[str, str]]:
    """Each scenario's timeout and criteria. How its actors behave is not compared."""
    for module in sorted(
        Path(os.environ["SCENARIO_RUNNER_ROOT"], "srunner/scenarios").glob("*.py")
    ):
        if not any(name.encode() in module.read_bytes() for name in SCENARIO_JUDGES):
            continue
        pattern = r"_scenario_timeout|ScenarioTimeout|criteria\b(?!_)|Test\("
        yield f"scenario {module.stem} code", _digest(_parse(module), pattern)
        for name in SCENARIO_JUDGES:
            yield from _judge_rules(name, module)


def _judge_rules(name: str, importer: Path) -> Iterator[tuple[str, str]]:
    if judge := _definition(name, importer):
        yield from ((f"{name}.{constant}", value) for constant, value in _constants(judge))
        methods = [node for node in judge.body if isinstance(node, ast.FunctionDef)]
        yield f"{name} code", _digest(ast.Module(list(methods), []))


def _constants(scope: ast.Module | ast.ClassDef | ast.FunctionDef) -> Iterator[tuple[str, str]]:
    """Its upper-case names, a table entry by entry. One that is set twice has both values."""
    values = dict[str, list[str]]()
    outside_functions = [n for n in scope.body if not isinstance(n, ast.FunctionDef | ast.ClassDef)]
    for node in (inner for statement in outside_functions for inner in ast.walk(statement)):
        if isinstance(node, ast.Assign) and (name := ast.unparse(node.targets[0]))[0].isupper():
            entries: list[tuple[str, ast.expr]] = [(name, node.value)]
            if isinstance(table := node.value, ast.Dict):
                keys = (ast.unparse(key) if key else "" for key in table.keys)
                entries = [(f"{name}[{k}]", v) for k, v in zip(keys, table.values, strict=True)]
            for key, value in entries:
                short = key.replace("TrafficEventType.", "").replace("'", "")
                values.setdefault(short, []).append(ast.unparse(value))
    yield from ((name, " or ".join(found)) for name, found in values.items())


def _digest(node: ast.AST, pattern: str = "") -> str:
    return hashlib.sha256(_outline(node, pattern).encode()).hexdigest()[:DIGEST_LENGTH]


def _outline(node: object, pattern: str) -> str:
    """The code's structure, alike in every Python. A block with nothing kept in it is dropped."""
    if isinstance(node, list):
        return "".join(_outline(item, pattern) for item in node)
    if not isinstance(node, ast.AST):
        return "" if node is None else f"{node!r},"
    is_block = isinstance(node, ast.stmt | ast.ExceptHandler) and hasattr(node, "body")
    if isinstance(node, ast.stmt) and not is_block:
        text = ast.unparse(node)
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        if is_import or CHATTER.match(text) or not re.search(pattern, text):
            return ""
    fields = {name: _outline(value, pattern) for name, value in ast.iter_fields(node)}
    if is_block and not any(fields.get(n) for n in ("body", "orelse", "handlers", "finalbody")):
        return ""
    if pattern and isinstance(node, ast.FunctionDef):
        del fields["args"]
    kept = "".join(f"{name}={text}" for name, text in fields.items() if text)
    return f"{type(node).__name__}({kept})"


def _module_of(name: str, importer: Path) -> Path | None:
    """The file that defines a name. Forks keep changed copies, such as `*_local.py`, beside it."""
    for node in reversed(_parse(importer).body):
        if getattr(node, "name", None) == name:
            return importer
        if isinstance(node, ast.ImportFrom) and any(alias.name == name for alias in node.names):
            parts = (node.module or "").split(".")
            root = os.environ.get(PACKAGE_ROOTS.get(parts[0], ""), "")
            path = Path(root, *parts[:-1], f"{parts[-1]}.py")
            return path if root and path.is_file() else None
    return None


def _definition(name: str, importer: Path) -> ast.ClassDef | ast.FunctionDef | None:
    module = _module_of(name, importer)
    return _member(_parse(module), name) if module else None


def _member(
    scope: ast.Module | ast.ClassDef | ast.FunctionDef | None, name: str
) -> ast.ClassDef | ast.FunctionDef | None:
    for node in reversed(scope.body if scope else []):
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name:
            return node
    return None


def _walk(node: ast.AST | None) -> Iterator[ast.AST]:
    return ast.walk(node) if node else iter(())


def _parse(path: Path) -> ast.Module:
    try:
        return _parsed(path.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}.") from error


@cache
def _parsed(source: bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of escapes that older Pythons allowed
        return ast.parse(source)
