"""Decides whose `planner` a process imports: ours, or the one that the user has beside an agent.

Python has one module for each name, and agents in this field often use the names of our packages.
Agents' own Pythons import this, so it keeps to 3.7.
"""

from __future__ import annotations

import sys
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Iterator

OUR_FOLDER = Path(__file__).resolve().parents[1]  # the one that holds our packages
SHARED_NAMES = ("agent", "data_collection", "leaderboard_configs", "planner", "policy", "training")


class _Finder:
    """Comes before Python's own finders, so the order of `sys.path` does not decide."""

    def __init__(self) -> None:
        self.prefers_ours = False  # as in a script that only imports the library
        self.set_aside: dict[str, ModuleType] = {}  # the other side's, until its turn comes again

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in SHARED_NAMES:
            return None
        if self.prefers_ours:
            return PathFinder.find_spec(name, [str(OUR_FOLDER)])
        theirs = [entry for entry in sys.path if Path(entry).resolve() != OUR_FOLDER]
        spec = PathFinder.find_spec(name, theirs)
        # A folder with no code in it, such as one of training data, is no module of theirs.
        return spec if spec and (spec.origin or _holds_code(spec)) else None

    def prefer(self, ours: bool) -> None:
        if self in sys.meta_path and ours == self.prefers_ours:
            return
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        self.prefers_ours = ours
        displaced = [
            name
            for name in SHARED_NAMES
            if name in sys.modules and _is_ours(name) != ours and self.find_spec(name)
        ]
        leaving = [name for name in sys.modules if name.partition(".")[0] in displaced]
        returning, self.set_aside = self.set_aside, {n: sys.modules.pop(n) for n in leaving}
        sys.modules.update(returning)


def _holds_code(spec: ModuleSpec) -> bool:
    return any(any(Path(folder).glob("*.py")) for folder in spec.submodule_search_locations or ())


def _is_ours(name: str) -> bool:
    file = getattr(sys.modules[name], "__file__", None)
    return bool(file) and Path(str(file)).resolve().parent == OUR_FOLDER / name


_FINDER = _Finder()


def prefer_our_modules() -> None:
    """For our commands and our entry files. What the user has imported still works."""
    _FINDER.prefer(ours=True)


def prefer_users_modules() -> None:
    """For a process that hosts someone's agent. A name that they do not have is still ours."""
    _FINDER.prefer(ours=False)


@contextmanager
def modules_of(ours: bool) -> Iterator[None]:
    """For the length of an import, or of a call. Afterwards the names are whose they were."""
    before = _FINDER.prefers_ours
    _FINDER.prefer(ours)
    try:
        yield
    finally:
        _FINDER.prefer(before)
