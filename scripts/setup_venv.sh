#!/usr/bin/env bash
# Makes sure that .venv holds this checkout with the given extras, at the tested versions.
# Usage: setup_venv.sh EXTRA[,EXTRA...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fingerprint=$({ pwd; cat pyproject.toml constraints.txt pilot_eval/client_guard.c; } | cksum)
stamp=".venv/installed-$1"
if [[ -f $stamp && $(<"$stamp") == "$fingerprint" ]] && compgen -G 'pilot_eval/_client_guard*.so' >/dev/null; then
  exit 0
fi

fail() {
  echo "Error: $1" >&2
  exit 2
}

command -v "${CC:-cc}" >/dev/null || fail "carla-pilot needs a C compiler, and there is no ${CC:-cc}."
if [[ ! -x .venv/bin/pip ]]; then
  supported='import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))'
  candidates=(python3 python3.11 python3.12 python3.10)
  [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
  for python in "${candidates[@]}" ""; do
    [[ -n $python ]] || fail "carla-pilot needs Python 3.10 to 3.12. Set PYTHON to one."
    "$python" -c "$supported" 2>/dev/null && break
  done
  "$python" -m venv .venv
fi

echo "Installing carla-pilot into $PWD/.venv. This takes a few minutes, once." >&2
if ! .venv/bin/python -m pip install -c constraints.txt -e ".[$1]" >.venv/install.log 2>&1; then
  tail -n 20 .venv/install.log >&2
  fail "The installation failed. Its log is $PWD/.venv/install.log. To try another PYTHON, remove .venv."
fi
echo "$fingerprint" >"$stamp"
