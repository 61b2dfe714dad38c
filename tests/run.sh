#!/usr/bin/env bash
# Installs what is missing, builds and tests: run.sh [release|dotnet|tsan|asan|lint]...   (default: release)
# build-tsan and build-asan only build.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

build() (
  local preset=$1 folder=$2
  deploy/install-deps.sh build test
  mkdir -p "$folder"
  exec 9<"$folder" && flock 9 # Another run may be building it.
  cmake --preset "$preset" --log-level=WARNING -DPOOLWATCH_BUILD_TESTS=ON -DPOOLWATCH_WARNINGS_AS_ERRORS=ON
  cmake --build "$folder" --parallel "$(nproc)"
)

build_and_test() {
  build "$@"
  # Most tests wait more than they compute.
  ctest --test-dir "$2" --parallel "$(($(nproc) + 1))" --output-on-failure --no-tests=error
}

for stage in "${@:-release}"; do
  SECONDS=0
  case $stage in
    release) build_and_test release build ;;
    dotnet) build release build; tests/dotnet/live.sh ;;
    tsan | asan) build_and_test "$stage" "build-$stage" ;;
    build-tsan | build-asan) build "${stage#build-}" "$stage" ;;
    lint) deploy/install-deps.sh build test lint; tests/lint.sh ;;
    *) echo "usage: $0 [release|dotnet|tsan|asan|lint]..." >&2; exit 2 ;;
  esac
  echo "== $stage took $SECONDS s"
done
