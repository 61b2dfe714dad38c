#!/usr/bin/env bash
# Installs the packages of Debian 12 or 13 that are missing: install-deps.sh build|test|lint...
set -euo pipefail

# Debian 12's default Boost is too old, and Debian 13 no longer has LLVM 16.
if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then boost=1.81 llvm=16; else boost='' llvm=17; fi

build=(g++ cmake ninja-build pkg-config mono-mcs libboost{,-url,-json}"$boost"-dev libsystemd-dev
  prometheus-cpp-dev zlib1g-dev libcurl4-openssl-dev libcivetweb-dev libspdlog-dev libcli11-dev
  libcsv-dev libtomlplusplus-dev libjs-dygraphs libdw-dev libsqlitecpp-dev libsqlite3-dev libssl-dev libcrypt-dev
  libprotozero-dev libbz2-dev liblzma-dev)
test=(prometheus-alertmanager
  libgtest-dev libgmock-dev librapidcheck-dev libtbb-dev spin git curl iproute2 file dpkg-dev prometheus wrk hey
  systemd procps chromium chromium-driver fonts-dejavu-core python3 python3-pytest{,-xdist} python3-selenium python3-yaml
  zsh fish groff-base firefox-esr python3-markdown-it nginx apache2-utils postgresql libpq-dev)
lint=(clang-{format,tidy}-"$llvm" shellcheck flake8 mypy eslint node-typescript)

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
# The tests start their own servers. Debian's packages would also start them as services, on every interface.
for server in prometheus prometheus-alertmanager nginx postgresql; do
  if [[ " ${missing[*]} " == *" $server "* && -d /run/systemd/system ]]; then
    "${as_root[@]}" systemctl mask "$server.service" >&2
    echo "To run it as a service later: systemctl unmask $server.service" >&2
  fi
done
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "${missing[@]}" >&2
