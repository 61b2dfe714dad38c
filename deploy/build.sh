#!/usr/bin/env bash
# Installs what is missing, and builds build/poolwatch.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")

"$root/deploy/install-deps.sh" build
cmake -S "$root" --preset release --log-level=WARNING >/dev/null
cmake --build "$root/build" --target poolwatch --parallel "$(nproc)" >&2
