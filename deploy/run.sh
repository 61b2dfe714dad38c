#!/usr/bin/env bash
# Installs what is missing, builds build/poolwatch and serves. Arguments go to `poolwatch serve`.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")

"$root/deploy/install-deps.sh" build
cmake -S "$root" --preset release --log-level=WARNING >/dev/null
cmake --build "$root/build" --target poolwatch --parallel "$(nproc)" >&2
exec "$root/build/poolwatch" serve "$@"
