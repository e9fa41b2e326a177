"""Runs a module of this package, in a Python that need not have carla-pilot: start.py MODULE ARGS.

Only the two packages that it needs are made importable. The folder that holds them also holds a
`planner` and an `agent`, and many agents have their own.
"""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    for package in ("pilot_core", "pilot_eval"):
        spec = spec_from_file_location(package, folder.parents[1] / package / "__init__.py")
        assert spec
        sys.modules[package] = module_from_spec(spec)
    import_module(f"pilot_eval.hosted.{sys.argv[1]}").main(sys.argv[2:])
