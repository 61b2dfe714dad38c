#!/usr/bin/env bash
# Runs the tests that need a real .NET against build/poolwatch, or $POOLWATCH: live.sh [PYTEST-OPTION]...
# The first run installs .NET 8, 9 and 10 with micromamba.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."

tests/dotnet/prepare.sh >/dev/null
exec /usr/bin/python3 -B -m pytest -q -p no:cacheprovider --numprocesses=2 tests/e2e/live "$@"
