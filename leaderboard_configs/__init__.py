"""Where the shipped entry files, presets, routes and weights are."""

from pathlib import Path

_HERE = Path(__file__).parent
PILOT_ENTRY = _HERE / "agents" / "carla_pilot_agent.py"
EXPERT_ENTRY = _HERE / "agents" / "carla_pilot_expert.py"
PRESETS = _HERE / "presets"
RIGS = _HERE / "rigs"
SCENARIO_ROUTES = _HERE / "routes" / "scenarios.xml"
SMOKE_ROUTES = _HERE / "routes" / "smoke.xml"
SHIPPED_WEIGHTS = _HERE / "weights" / "small.safetensors"
WEIGHTS = {"learned": SHIPPED_WEIGHTS, "blind": _HERE / "weights" / "blind.safetensors"}
