#!/usr/bin/env bash
# Sets up .venv on first use, then runs `carla-pilot eval` with the given options.
set -euo pipefail
root=$(dirname "${BASH_SOURCE[0]}")
"$root/scripts/setup_venv.sh" gym,leaderboard,slurm
exec "$root/.venv/bin/python" "$root/.venv/bin/carla-pilot" eval "$@"
