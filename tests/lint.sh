#!/usr/bin/env bash
# Checks the form of every tracked file. tests/run.sh lint installs the tools first.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

each() {
  local pattern=$1
  shift
  git ls-files -z -- "$pattern" | xargs -0 --no-run-if-empty "$@"
}

# Debian 13 has no LLVM 16.
llvm=16
command -v clang-format-16 >/dev/null || llvm=17

each '*.[ch]pp' "clang-format-$llvm" --dry-run --Werror
each '*.sh' shellcheck .ci/run deploy/package/debian/{postinst,postrm,prerm}
each '*.py' /usr/bin/python3 -m flake8
/usr/bin/python3 -m mypy deploy tests
NODE_PATH=/usr/share/nodejs eslint --format unix daemon/admin/dashboard/web
tsc --project daemon/admin/dashboard

cmake --preset debug --log-level=WARNING -B build-lint -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
/usr/bin/python3 tests/join_units.py build-lint build-lint/joined
"run-clang-tidy-$llvm" -p build-lint/joined -quiet -j "$(nproc)"
