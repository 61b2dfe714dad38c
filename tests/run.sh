#!/usr/bin/env bash
# Installs what is missing, builds and tests. See `run.sh --help`.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

usage() {
  cat <<END
usage: $0 [STAGE]...
  quick       The default: tests that need no server or browser, on an unoptimised build
  all         All of the following
  release     The tests on the optimised build, with browsers and servers
  dotnet      The tests that attach to real .NET. It needs micromamba
  tsan, asan  The tests under a sanitizer. build-tsan and build-asan only build
  lint        The form of every tracked file
END
}

# configure PRESET FOLDER [OPTION]...
configure() {
  cmake --preset "$1" --log-level=WARNING -DPOOLWATCH_BUILD_TESTS=ON -DPOOLWATCH_WARNINGS_AS_ERRORS=ON "${@:3}"
}

# The test programs compile alike for `quick` and for `release`, so the second takes them from the first.
shared_objects=-DPOOLWATCH_TEST_CACHE=$PWD/build-cache

build() (
  deploy/install-deps.sh build test
  mkdir -p "$2"
  exec 9<"$2" && flock 9 # Another run may be building it.
  configure "$@"
  cmake --build "$2" --parallel "$(nproc)"
)

# Most tests wait more than they compute.
run_tests() { ctest --parallel "$(($(nproc) + 1))" --output-on-failure --no-tests=error --test-dir "$@"; }

# Slow tests in which a sanitizer has little to find, and those in which ThreadSanitizer has nothing.
simulations='Advice\.|Cause\.|Recording\.KeepsTheEvidence'
one_thread='DotnetCodeReader\.|DotnetFuzz\.|DotnetStacks\.|e2e\.explain'

# Starts a command that only computes, in the time that the tests leave. Ctrl-C ends it too.
start_beside() {
  log=$(mktemp)
  trap 'rm -f "$log"' EXIT
  env --default-signal=INT nice -n 19 "$@" >"$log" 2>&1 &
  beside=$!
}

finish_beside() {
  local status=0
  wait "$beside" || status=$?
  cat "$log" && rm "$log"
  return "$status"
}

quick() {
  local status=0
  deploy/install-deps.sh build quick
  configure quick build-quick "$shared_objects"
  cmake --build build-quick --parallel "$(nproc)" --target poolwatch fault_shim
  start_beside cmake --build build-quick --parallel "$(nproc)" --target quick_tests
  run_tests build-quick/tests/e2e --label-regex quick || status=$?
  finish_beside
  run_tests build-quick --label-regex quick --label-exclude e2e || status=$?
  return "$status"
}

all() {
  local status=0
  deploy/install-deps.sh build test lint
  # .NET downloads while the program compiles. If that fails, the stage `dotnet` tries again and says why.
  env --default-signal=INT nice -n 19 tests/dotnet/prepare.sh &>/dev/null &
  start_beside tests/run.sh build-tsan build-asan lint
  tests/run.sh release dotnet tsan asan || status=$?
  finish_beside
  wait
  return "$status"
}

for stage in "$@"; do
  case $stage in
    quick | all | release | dotnet | tsan | asan | build-tsan | build-asan | lint) ;;
    -h | --help) usage; exit ;;
    *) usage >&2; exit 2 ;;
  esac
done

for stage in "${@:-quick}"; do
  SECONDS=0
  case $stage in
    quick) quick ;;
    all) all ;;
    release) build release build "$shared_objects"; run_tests build ;;
    dotnet) build release build "$shared_objects"; tests/dotnet/live.sh ;;
    tsan) build tsan build-tsan; run_tests build-tsan --exclude-regex "^($simulations|$one_thread)" ;;
    asan) build asan build-asan; run_tests build-asan --exclude-regex "^($simulations)" ;;
    build-tsan | build-asan) build "${stage#build-}" "$stage" ;;
    lint) deploy/install-deps.sh build test lint; tests/lint.sh ;;
  esac
  echo "== $stage took $SECONDS s"
done
