#!/usr/bin/env bash
# Installs what is missing, builds and tests: run.sh [release|tsan|asan|lint]...   (default: release)
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

build_and_test() {
  local preset=$1 folder=$2
  cmake --preset "$preset" --log-level=WARNING -DPOOLWATCH_BUILD_TESTS=ON -DPOOLWATCH_WARNINGS_AS_ERRORS=ON
  cmake --build "$folder" --parallel "$(nproc)"
  # Most tests wait more than they compute.
  ctest --test-dir "$folder" --parallel "$(($(nproc) + 1))" --output-on-failure --no-tests=error
}

for stage in "${@:-release}"; do
  SECONDS=0
  case $stage in
    release) deploy/install-deps.sh build test; build_and_test release build ;;
    tsan | asan) deploy/install-deps.sh build test; build_and_test "$stage" "build-$stage" ;;
    lint) deploy/install-deps.sh build test lint; tests/lint.sh ;;
    *) echo "usage: $0 [release|tsan|asan|lint]..." >&2; exit 2 ;;
  esac
  echo "== $stage took $SECONDS s"
done
