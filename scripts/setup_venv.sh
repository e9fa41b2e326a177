#!/usr/bin/env bash
# Makes sure that .venv holds this checkout with the given extras, at the tested versions.
# Usage: setup_venv.sh EXTRA[,EXTRA...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The client must be the server's version. A choice holds until another is made.
client=${CARLA_CLIENT:-$(cat .venv/carla-client 2>/dev/null || sed -n 's/^carla==//p' constraints.txt)}
fingerprint=$({ pwd; echo "$client"; cat pyproject.toml constraints.txt pilot_eval/*_guard.c; } | cksum)
stamp=".venv/installed-$1"
if [[ -f $stamp && $(<"$stamp") == "$fingerprint" ]] && compgen -G 'pilot_eval/_server_guard*.so' >/dev/null; then
  exit 0
fi

fail() {
  echo "Error: $1" >&2
  exit 2
}

command -v "${CC:-cc}" >/dev/null || fail "carla-pilot needs a C compiler, and there is no ${CC:-cc}."
case $client in
  0.9.15) newest=10 pythons="3.10, the newest that the 0.9.15 client has a wheel for" ;;
  0.9.16) newest=12 pythons="3.10 to 3.12" ;;
  *) fail "CARLA_CLIENT must be 0.9.15 or 0.9.16, not $client." ;;
esac
supported="import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, $newest))"
if [[ ! -x .venv/bin/pip ]]; then
  candidates=(python3 python3.11 python3.12 python3.10)
  [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
  for python in "${candidates[@]}" ""; do
    [[ -n $python ]] || fail "carla-pilot needs Python $pythons. Set PYTHON to one."
    "$python" -c "$supported" 2>/dev/null && break
  done
  "$python" -m venv .venv
fi
.venv/bin/python -c "$supported" || fail "carla-pilot needs Python $pythons. Remove .venv, which has another."
sed "s/^carla==.*/carla==$client/" constraints.txt >.venv/constraints.txt
# Other extras were installed with the client that is being replaced.
[[ $client == "$(cat .venv/carla-client 2>/dev/null)" ]] || rm -f .venv/installed-*

echo "Installing carla-pilot into $PWD/.venv. This takes a few minutes, once." >&2
if ! .venv/bin/python -m pip install -c .venv/constraints.txt -e ".[$1]" >.venv/install.log 2>&1; then
  tail -n 20 .venv/install.log >&2
  fail "The installation failed. Its log is $PWD/.venv/install.log. To try another PYTHON, remove .venv."
fi
echo "$client" >.venv/carla-client
echo "$fingerprint" >"$stamp"
