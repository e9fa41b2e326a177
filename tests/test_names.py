"""A name means one thing, wherever a newcomer meets it."""

import ast
from collections import defaultdict

from pilot_core.module_names import OUR_FOLDER, SHARED_NAMES

PACKAGES = (*SHARED_NAMES, "carla_pilot", "pilot_core", "pilot_eval", "pilot_sim")
STATEMENTS = [
    statement
    for package in PACKAGES
    for path in (OUR_FOLDER / package).rglob("*.py")
    if path.parent.name != "agents"  # an entry file's class has the name of the one that it sets up
    for statement in ast.parse(path.read_bytes()).body
]


def ambiguous(definitions):
    meanings = defaultdict(set)
    for name, meaning in definitions:
        meanings[name].add(ast.dump(meaning))
    assert len(meanings) > 100
    return sorted(name for name, found in meanings.items() if len(found) > 1 and name[0] != "_")


def test_each_class_has_a_name_of_its_own():
    assert ambiguous((s.name, s) for s in STATEMENTS if isinstance(s, ast.ClassDef)) == []


def test_each_constant_has_one_value():
    assigned = (
        (ast.unparse(s.targets[0]), s.value) for s in STATEMENTS if isinstance(s, ast.Assign)
    )
    assert ambiguous((name, value) for name, value in assigned if name.isupper()) == []
