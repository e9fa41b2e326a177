"""`--set key=value`: changes to settings, each named by its path, such as `control.lookahead_m`."""

import difflib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from pilot_core.errors import InputError, first_fault
from pilot_core.settings import Kind, parse_yaml

Changes = Mapping[str, object]
# These take keys that only a user's model knows, and so are checked when it is built or run.
OPEN_TABLES = ("model", "loss_weights")


def parse_changes(given: Changes | Iterable[str] | None) -> Changes:
    """Takes a mapping, or texts of the form `key=value`, whose values are YAML."""
    if isinstance(given, Mapping):
        return dict(given)
    changes = {}
    for text in [given] if isinstance(given, str) else given or ():
        key, has_value, value = text.partition("=")
        if not (key and has_value):
            raise InputError(f"--set takes KEY=VALUE, not {text!r}.")
        try:
            changes[key.strip()] = parse_yaml(value)
        except ValueError as error:
            raise InputError(f"--set {key} has no valid value: {first_fault(error)}") from error
    return changes


def as_texts(changes: Changes) -> list[str]:
    """What `parse_changes` would read back."""
    return [f"{key}={json.dumps(value, default=str)}" for key, value in changes.items()]


def overridden(settings: Kind, changes: Changes) -> Kind:
    tree = settings.model_dump(mode="json")
    for key, value in changes.items():
        _change(tree, key, value)
    try:
        return type(settings).model_validate(tree)
    except ValueError as error:
        raise InputError(f"--set makes the settings invalid: {first_fault(error)}.") from error


def _change(tree: dict[str, Any], key: str, value: object) -> None:
    branch: Any = tree
    parts = key.split(".")
    for depth, part in enumerate(parts):
        places = _places_in(branch)
        is_last = depth == len(parts) - 1
        is_open = is_last and depth > 0 and parts[depth - 1] in OPEN_TABLES
        if part not in places and not is_open:
            raise InputError(f"--set {key}: {_unknown(parts[:depth], part, list(places))}")
        if is_last:
            branch[places.get(part, part)] = value
        else:
            branch = branch[places[part]]


def _places_in(branch: object) -> dict[str, str | int]:
    """A list's items are named by their numbers."""
    if isinstance(branch, list):
        return {str(index): index for index in range(len(branch))}
    return {name: name for name in branch} if isinstance(branch, dict) else {}


def _unknown(path: list[str], name: str, known: list[str]) -> str:
    where = ".".join(path)
    if not known:
        return f"{where} has no settings inside it."
    if close := difflib.get_close_matches(name, known, n=1):
        return f"there is no such setting. Did you mean {'.'.join([*path, *close])}?"
    return f"there is no such setting. {where or 'This command'} has {', '.join(known)}."
