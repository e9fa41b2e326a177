"""Tells Gymnasium of the environment, whichever of the two packages is imported first."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

ENVIRONMENT_ID = "CarlaPilot-v0"


def register_with_gymnasium() -> None:
    """Importing it here would slow every command, and `make` imports this package only once."""
    if gymnasium := sys.modules.get("gymnasium"):
        _register(gymnasium)
    else:
        sys.meta_path.insert(0, _GymnasiumFinder())


def _register(gymnasium: ModuleType) -> None:
    gymnasium.register(ENVIRONMENT_ID, entry_point="carla_pilot:CarlaPilotEnv")


class _RegisteringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _register(module)


class _GymnasiumFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "gymnasium" else None
        if spec and spec.origin:
            spec.loader = _RegisteringLoader(name, spec.origin)
        return spec
