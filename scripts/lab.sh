#!/usr/bin/env bash
# Installs the real tools that tests and benchmarks use into .lab, from conda-forge. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
lab="${STATETAPE_LAB:-$PWD/.lab}"
packages=(
  opentofu terraform opa conftest cue jsonnet pulumi-core
  terraform-provider-{aws,random,local,null,tls,kubernetes}
  moto flask flask-cors boto3 python=3.12
  postgresql docker-compose
)
if [ "$(cat "$lab/packages" 2>/dev/null)" != "${packages[*]}" ]; then
  verb=create
  [ -d "$lab/conda-meta" ] && verb=install
  micromamba "$verb" --yes --quiet --prefix "$lab" --channel conda-forge "${packages[@]}"
  echo "${packages[*]}" >"$lab/packages"
fi
