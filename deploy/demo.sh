#!/usr/bin/env bash
# Starves a real .NET service, and shows what poolwatch makes of it. See `demo.sh --help`.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
apps=$root/tests/dotnet/apps
poolwatch=${POOLWATCH:-$root/build/poolwatch}
clients=300

usage() {
  cat <<END
usage: $0 [--dashboard | --recorded]

Starts a sample .NET service, starves it, and shows its line, its relief and \`poolwatch check\`.
  --dashboard  Keep it starved, with the dashboard, until Ctrl-C
  --recorded   Explain a saved trace of it, which needs no .NET

It uses this machine's .NET SDK, or else installs one from conda-forge with micromamba. With neither, it acts
as with --recorded. POOLWATCH names a program that is built already.
END
}

step() {
  if [[ -t 1 && -z ${NO_COLOR:-} && ${TERM:-} != dumb ]]; then
    printf '\n\e[1m== %s\e[0m\n' "$*"
  else
    printf '\n== %s\n' "$*"
  fi
}

fail() {
  echo "demo: $*" >&2
  exit 1
}

# show CODE ARGUMENT...: prints and runs a command of poolwatch, which should exit with that code.
show() {
  local expected=$1 code=0
  shift
  echo "\$ poolwatch $*"
  "$poolwatch" "$@" || code=$?
  ((code == expected)) || fail "poolwatch $1 exited with $code, and should have with $expected"
}

# The program ends with this script, even if the script is killed. Its pid is in $!.
start() { setpriv --pdeathsig KILL "$@" & }

stop() {
  kill "-$1" "$2" 2>/dev/null || true
  wait "$2" 2>/dev/null || true
}

clean_up() {
  trap '' INT TERM HUP PIPE
  local pid
  for pid in $(jobs -p); do stop KILL "$pid"; done 2>/dev/null
  rm -rf "$scratch"
}

# Prints the path of a `dotnet` that has an SDK of version 8 or newer.
find_dotnet() {
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/poolwatch-dotnet
  if dotnet --list-sdks 2>/dev/null | grep -E '^([89]|[1-9][0-9])\.' >/dev/null; then
    readlink -f "$(command -v dotnet)"
    return
  fi
  if [[ ! -x $cache/8/lib/dotnet/dotnet ]]; then
    command -v micromamba >/dev/null || return 1
    echo "Installing .NET 8 from conda-forge into $cache, where it stays for the next time." >&2
    mkdir -p "$cache"
    flock "$cache/lock" micromamba create -y -q -p "$cache/8" -c conda-forge dotnet=8.0 >&2 || return 1
  fi
  echo "$cache/8/lib/dotnet/dotnet"
}

# For the SDK's own version of .NET, since any other needs a download. All that the SDK writes is in $scratch.
build_service() (
  mkdir "$scratch/sources"
  cp -r "$apps"/{Shop,Shop.Billing,Directory.Build.props,nuget.config} "$scratch/sources"
  cd "$scratch/sources"
  DOTNET_ROOT=$(dirname "$dotnet")
  export DOTNET_ROOT HOME=$scratch TMPDIR=$scratch DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 \
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 \
    DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_TieredPGO=0
  version=$("$dotnet" --version)
  sed -i "s/>net8.0</>net${version%%.*}.0</" Directory.Build.props
  "$dotnet" build Shop --output "$scratch/Shop" --configuration Release --verbosity quiet --disable-build-servers \
    -maxcpucount:1 -p:RunAnalyzers=false -p:StaticWebAssetsEnabled=false -p:PathMap="$PWD=tests/dotnet/apps"
)

# It listens on a free port of loopback, and has two processors, so that the same load starves it on any machine.
start_service() {
  start env -i -C "$scratch" TMPDIR="$scratch" DOTNET_PROCESSOR_COUNT=2 "$dotnet" Shop/Shop.dll 0
  service=$!
  local address=''
  until [[ $address ]]; do
    kill -0 "$service" 2>/dev/null || fail "the service did not start"
    sleep 0.1
    address=$(ss -Hltnp | awk -v owner="pid=$service," 'index($0, owner) { print $4 }')
  done
  url=http://$address
  curl "${curl_options[@]}" --fail "$url/noop" "$url/orders?ms=1" >/dev/null || fail "the service does not answer"
}
curl_options=(--disable --silent --no-progress-meter --noproxy '*')

start_load() {
  start curl "${curl_options[@]}" --parallel --parallel-immediate --parallel-max "$clients" --fail-early \
    "$url/orders?ms=$1&request=[1-100000]" >/dev/null
  load=$!
}

time_another_route() {
  local seconds
  if seconds=$(curl "${curl_options[@]}" --fail --max-time 3 -o /dev/null -w '%{time_total}' "$url/noop"); then
    echo "GET /noop, which does nothing, takes $(LC_ALL=C awk "BEGIN { printf \"%.0f\", 1000 * $seconds }") ms."
  else
    echo "GET /noop, which does nothing, has no answer after 3 s."
  fi
}

show_source() {
  grep -n '\.Result' "$apps/Shop/OrdersController.cs" | sed -E 's,^([0-9]+): *(.*;).*,OrdersController.cs:\1:  \2,'
}

explain_recording() {
  step "A saved trace of Shop, a starved ASP.NET Core service"
  gzip -dc "$root/tests/dotnet/recorded/shop-9-starved.nettrace.gz" >"$scratch/shop.nettrace"
  cp "$root/tests/dotnet/recorded/Shop.pdb" "$scratch"
  (cd "$scratch" && show 1 explain shop.nettrace)
  step "That line"
  show_source
}

tour() {
  step "$clients clients call GET /orders, which blocks for half a second"
  start_load 500
  sleep 1
  time_another_route

  step "Which line is it?"
  show 1 status -p "$service"
  echo
  show_source

  step "Relief, with no restart and under the same load"
  echo "\$ poolwatch relieve -p $service"
  start "$poolwatch" relieve -p "$service"
  local relief=$!
  until curl "${curl_options[@]}" --max-time 1 -o /dev/null "$url/noop"; do
    kill -0 "$relief" 2>/dev/null || fail "relief was not possible"
  done
  sleep 3.5 # Until relief has a verdict.
  time_another_route
  echo "Now the demo ends relief."
  stop TERM "$relief"
  stop KILL "$load"
  sleep 1 # The last requests end, so that `check` sees only its own.

  step "A check finds that call before it is deployed. It needs no load: here is a request a second"
  start curl "${curl_options[@]}" --rate 1/s --fail-early "$url/orders?ms=100&request=[1-30]" >/dev/null
  show 1 check -p "$service" --duration 3s
  echo "In your own build, that is: poolwatch check -- dotnet test --no-build"
}

keep_starved() {
  local admin=${POOLWATCH_ADMIN_LISTEN:-127.0.0.1:9464} daemon
  start "$poolwatch" attach -p "$service" --relief on-request --admin-listen "$admin" \
    --state-dir "$scratch/recording" --log-level warn
  daemon=$!
  sleep 2
  kill -0 "$daemon" 2>/dev/null || fail "the dashboard did not start. POOLWATCH_ADMIN_LISTEN gives it another address"
  start_load 5000
  step "$clients clients call GET /orders, which blocks for 5 s"
  cat <<END
Open http://$admin. In another terminal, try:
  $poolwatch status -p $service
  $poolwatch relieve -p $service
  kill -KILL $service
  $poolwatch report --state-dir $scratch/recording --episode 1 -o report.html
Left alone, the pool grows to carry this load in a minute or two. Ctrl-C ends everything.
END
  wait "$service" "$daemon" 2>/dev/null || true
}

mode=${1:-}
case $#:$mode in
  0: | 1:--dashboard | 1:--recorded) ;;
  1:-h | 1:--help) usage; exit ;;
  *) usage >&2; exit 2 ;;
esac

[[ ${POOLWATCH:-} ]] || "$root/deploy/build.sh"
poolwatch=$(readlink -f "$(command -v "$poolwatch")") || fail "POOLWATCH names no program"

scratch=$(mktemp -d -t poolwatch-demo.XXXXXX)
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

if [[ $mode == --recorded ]]; then
  explain_recording
  exit
fi
if ! dotnet=$(find_dotnet); then
  echo "There is no .NET SDK here, and micromamba is missing or could not install one. With either, this runs live."
  explain_recording
  exit
fi
hash curl ss 2>/dev/null || "$root/deploy/install-deps.sh" demo

step "Shop, an ASP.NET Core service that knows nothing of poolwatch"
echo "Building tests/dotnet/apps/Shop with $dotnet"
if ! build_service >"$scratch/build.log" 2>&1; then
  cat "$scratch/build.log" >&2
  fail "the service could not be built. With --recorded, it needs no .NET"
fi
start_service
echo "It has pid $service, and listens on $url."
time_another_route

if [[ $mode == --dashboard ]]; then keep_starved; else tour; fi
