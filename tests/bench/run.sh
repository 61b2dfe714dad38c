#!/usr/bin/env bash
# Builds the release preset and measures it beside .NET 9, oneTBB and Asio. See `run.sh --help`.
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")/../..

build() (
  cd "$root"
  cmake --preset release -DPOOLWATCH_BUILD_TESTS=ON --log-level=WARNING
  cmake --build build --target poolwatch corpus poolwatch_bench poolwatch_watching_bench poolwatch_recording_bench
)

# POOLWATCH names a program that is built already.
[[ -n ${POOLWATCH:-} || ${1:-} == chart || " $* " =~ \ (-h|--help)\  ]] || build >&2
PYTHONPATH=$root/tests/bench:$root/tests/e2e exec /usr/bin/python3 -m drivers "$@"
