#!/usr/bin/env bash
# Sets up .venv on first use, then runs every check. Options go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
scripts/setup_venv.sh bench,dev,full,gym,leaderboard,slurm,train,view
export PATH="$PWD/.venv/bin:$PATH"
ruff check .
ruff format --check .
mypy
mypy examples
lint-imports
exec python -m pytest "$@"
