#!/usr/bin/env bash
# Installs what is missing, builds build/poolwatch and serves. Arguments go to `poolwatch serve`.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")

"$root/deploy/build.sh"
exec "$root/build/poolwatch" serve "$@"
