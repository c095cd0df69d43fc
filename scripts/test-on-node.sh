#!/usr/bin/env bash
# Runs the tests that need no outside tool on the Node that is installed under a prefix, in a copy of the checkout.
set -euo pipefail
prefix="$(cd "$1" && pwd)"
root="$(cd "$(dirname "$0")/.." && pwd)"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
git clone --quiet "$root" "$work"
cd "$work"
export PATH="$prefix/bin:$PATH" npm_config_nodedir="$prefix"
unset CI
node --version
npm test -- model/ replay/ services/{access,api,audit,history,log,operations,policies}/
