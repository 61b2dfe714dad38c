#!/usr/bin/env bash
# Installs .NET 8, 9 and 10 from conda-forge, builds apps/, and prints the folder that holds them:
# FOLDER/VERSION/lib/dotnet/dotnet runs FOLDER/apps/NAME/NAME.dll. That of 8 has the SDK.
set -euo pipefail
sources=$(dirname "$(readlink -f "$0")")/apps
folder=${XDG_CACHE_HOME:-$HOME/.cache}/poolwatch-dotnet
mkdir -p "$folder"
exec 9>"$folder/lock" && flock 9

install() {
  [[ -x $folder/$2/lib/dotnet/dotnet ]] && return
  command -v micromamba >/dev/null || { echo "$0 needs micromamba, to install .NET from conda-forge" >&2; exit 1; }
  micromamba create -y -q -p "$folder/$2" -c conda-forge "$1=$2.0" >&2
}
install dotnet 8
install dotnet-aspnetcore 9
install dotnet-aspnetcore 10

sdk() {
  DOTNET_ROOT=$folder/8/lib/dotnet DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 \
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 \
    DOTNET_GENERATE_ASPNET_CERTIFICATE=false "$folder/8/lib/dotnet/dotnet" "$@" \
    --configuration Release --verbosity quiet --disable-build-servers >&2
}

if ! diff -rq -x bin -x obj "$sources" "$folder/built-from" &>/dev/null; then
  rm -rf "$folder"/{apps,building,built-from}
  cp -r "$sources" "$folder/building"
  sdk pack "$folder/building/Scenarios.Package"
  for app in Patient Scenarios Shop; do
    sdk build "$folder/building/$app" --output "$folder/apps/$app"
  done
  mv "$folder/building" "$folder/built-from"
fi
echo "$folder"
