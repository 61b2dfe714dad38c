#!/usr/bin/env bash
# Installs the Debian 12 packages that are missing: install-deps.sh build|test|lint...
set -euo pipefail

build=(g++ cmake ninja-build pkg-config libboost1.81-dev libboost-url1.81-dev libboost-json1.81-dev
  prometheus-cpp-dev zlib1g-dev libcurl4-openssl-dev libcivetweb-dev libspdlog-dev libcli11-dev
  libtomlplusplus-dev libjs-dygraphs libdw-dev libsqlitecpp-dev libsqlite3-dev)
test=(libgtest-dev libgmock-dev librapidcheck-dev libtbb-dev spin git curl file dpkg-dev prometheus wrk hey
  systemd procps chromium chromium-driver fonts-dejavu-core python3 python3-pytest python3-selenium python3-yaml)
lint=(clang-format-16 clang-tidy-16 shellcheck flake8 mypy eslint node-typescript)

wanted=()
for group in "${@:-build}"; do
  case $group in
    build) wanted+=("${build[@]}") ;;
    test) wanted+=("${test[@]}") ;;
    lint) wanted+=("${lint[@]}") ;;
    *) echo "usage: $0 build|test|lint..." >&2; exit 2 ;;
  esac
done

missing=()
for package in "${wanted[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}" >&2
# The tests start their own Prometheus. Debian's package would also start one as a service, on every interface.
if [[ " ${missing[*]} " == *" prometheus "* && -d /run/systemd/system ]]; then
  "${as_root[@]}" systemctl mask prometheus.service >&2
  echo "To run Prometheus as a service later: systemctl unmask prometheus.service" >&2
fi
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
