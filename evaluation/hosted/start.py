"""Runs a module of this package, in a Python that need not have carla-pilot: start.py MODULE ARGS.

Agents often have an `evaluation.py` or a `planner.py`. Neither name is ours in this process.
"""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

PACKAGE = "_carla_pilot_hosted"

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    spec = spec_from_file_location(PACKAGE, folder / "__init__.py")
    assert spec
    sys.modules[PACKAGE] = module_from_spec(spec)
    import_module(f"{PACKAGE}.{sys.argv[1]}").main(sys.argv[2:])
