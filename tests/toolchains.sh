#!/usr/bin/env bash
# Checks the syntax of the product, without building it, in a way that CI does not:
#   toolchains.sh alone             each file by itself, where a build compiles each part as one file
#   toolchains.sh clang             clang 16 (Debian 12: apt install clang-16)
#   toolchains.sh current FOLDER    today's Boost, fmt, spdlog and prometheus-cpp, which micromamba puts in FOLDER
#   toolchains.sh debian13 FOLDER   Debian 13, which mmdebstrap puts in FOLDER; needs root
set -euo pipefail
source=$(dirname "$(dirname "$(readlink -f "$0")")")

check_syntax() {
  local build
  build=$(mktemp --directory)
  # shellcheck disable=SC2064  # The variable is gone by the time that the trap runs.
  trap "rm -r '$build'" EXIT
  cmake -S "$source" -B "$build" -G Ninja --log-level=WARNING -DPOOLWATCH_WARNINGS_AS_ERRORS=ON "$@"
  ninja -C "$build" -t commands poolwatch | grep -e ' -c ' | sed 's/ -c / -fsyntax-only /' |
    (cd "$build" && xargs --delimiter='\n' --max-args=1 --max-procs="$(nproc)" sh -c)
}

case ${1:-}/${2:+FOLDER} in
  alone/) check_syntax -DPOOLWATCH_UNITY=OFF ;;
  clang/) check_syntax -DCMAKE_CXX_COMPILER=clang++-16 ;;
  default/) check_syntax ;;
  current/FOLDER)
    # Left to itself, the solver takes an old spdlog that needs no fmt.
    [[ -d $2 ]] || micromamba create --yes --prefix "$2" --channel conda-forge \
      libboost-devel fmt 'spdlog>=1.17' prometheus-cpp
    check_syntax -DCMAKE_PREFIX_PATH="$(readlink -f "$2")" ;;
  debian13/FOLDER)
    [[ -d $2 ]] || mmdebstrap --variant=apt trixie "$2"
    rm -rf "$2/poolwatch" && mkdir "$2/poolwatch"
    git -C "$source" ls-files -z | tar -C "$source" --null --files-from=- --create | tar -C "$2/poolwatch" --extract
    chroot "$2" sh -c '/poolwatch/deploy/install-deps.sh build && /poolwatch/tests/toolchains.sh default' ;;
  *) echo "usage: $0 alone | clang | current FOLDER | debian13 FOLDER" >&2; exit 2 ;;
esac
