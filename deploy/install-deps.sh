#!/usr/bin/env bash
# Installs the packages of Debian 12 or 13 that are missing: install-deps.sh build|demo|quick|test|lint...
set -euo pipefail

# Debian 12's default Boost is too old, and Debian 13 no longer has LLVM 16.
if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then boost=1.81 llvm=16; else boost='' llvm=17; fi

build=(g++ cmake ninja-build pkg-config mono-mcs libboost{,-url,-json}"$boost"-dev libsystemd-dev
  prometheus-cpp-dev zlib1g-dev libcurl4-openssl-dev libcivetweb-dev libspdlog-dev libcli11-dev
  libcsv-dev libtomlplusplus-dev libjs-dygraphs libdw-dev libsqlitecpp-dev libsqlite3-dev libssl-dev libcrypt-dev
  libprotozero-dev libbz2-dev liblzma-dev)
demo=(curl iproute2)
# No server or browser. apache2-utils is for htpasswd, and the harness imports Selenium.
quick=(libgtest-dev libgmock-dev librapidcheck-dev libtbb-dev spin mold ccache procps openssl apache2-utils
  python3 python3-pytest python3-selenium)
servers=(prometheus prometheus-alertmanager nginx postgresql)
test=("${demo[@]}" "${quick[@]}" "${servers[@]}" chromium chromium-driver firefox-esr fonts-dejavu-core
  git file dpkg-dev wrk hey systemd zsh fish groff-base libpq-dev python3-pytest-xdist python3-yaml python3-markdown-it)
lint=(clang-{format,tidy}-"$llvm" shellcheck flake8 mypy eslint node-typescript)

wanted=()
for group in "${@:-build}"; do
  case $group in
    build) wanted+=("${build[@]}") ;;
    demo) wanted+=("${demo[@]}") ;;
    quick) wanted+=("${quick[@]}") ;;
    test) wanted+=("${test[@]}") ;;
    lint) wanted+=("${lint[@]}") ;;
    *) echo "usage: $0 build|demo|quick|test|lint..." >&2; exit 2 ;;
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

# The tests start their own servers. Debian's packages would also start them as services, on every interface. So a
# service that this script brings is masked while it is installed, and then left disabled. Others are not touched.
new_services=()
for server in "${servers[@]}"; do
  [[ " ${missing[*]} " == *" $server "* && ! -e /etc/init.d/$server ]] || continue
  systemctl list-unit-files "$server.service" &>/dev/null || new_services+=("$server")
done

leave_services_off() {
  local server
  for server in "${new_services[@]}"; do
    # Each may fail: the installation may have been cut short, and not every machine runs systemd.
    "${as_root[@]}" systemctl unmask --runtime "$server.service" || true
    "${as_root[@]}" systemctl disable "$server.service" || true
    "${as_root[@]}" service "$server" stop || true
  done &>/dev/null
}
trap leave_services_off EXIT

if ((${#new_services[@]} > 0)) && systemctl show --property=Version &>/dev/null; then
  # With --runtime, not even a power cut leaves the mask behind.
  "${as_root[@]}" systemctl mask --runtime --quiet "${new_services[@]/%/.service}"
fi
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "${missing[@]}" >&2
