#!/usr/bin/env bash
# Installs what is missing, builds and tests: run.sh [release|dotnet|tsan|asan|lint]...   (default: release)
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

configure() {
  cmake --preset "$1" --log-level=WARNING -DPOOLWATCH_BUILD_TESTS=ON -DPOOLWATCH_WARNINGS_AS_ERRORS=ON
}

build_and_test() {
  local preset=$1 folder=$2
  configure "$preset"
  cmake --build "$folder" --parallel "$(nproc)"
  # Most tests wait more than they compute.
  ctest --test-dir "$folder" --parallel "$(($(nproc) + 1))" --output-on-failure --no-tests=error
}

test_on_dotnet() {
  configure release
  cmake --build build --parallel "$(nproc)" --target poolwatch
  tests/dotnet/live.sh
}

for stage in "${@:-release}"; do
  SECONDS=0
  case $stage in
    release) deploy/install-deps.sh build test; build_and_test release build ;;
    dotnet) deploy/install-deps.sh build test; test_on_dotnet ;;
    tsan | asan) deploy/install-deps.sh build test; build_and_test "$stage" "build-$stage" ;;
    lint) deploy/install-deps.sh build test lint; tests/lint.sh ;;
    *) echo "usage: $0 [release|dotnet|tsan|asan|lint]..." >&2; exit 2 ;;
  esac
  echo "== $stage took $SECONDS s"
done
