#!/usr/bin/env bash
# Installs the package as a user would, from `npm pack` and from a git URL, outside the checkout and not as root.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT

(cd "$root" && npm pack --silent --pack-destination "$work" >/dev/null)
git init --quiet --bare --initial-branch main "$work/statetape.git"
git -C "$root" push --quiet "$work/statetape.git" HEAD:refs/heads/main
cp "$root/scripts/use-installed.js" "$work/"
[ -f "$HOME/.npmrc" ] && cp "$HOME/.npmrc" "$work/"
mkdir "$work/from-pack" "$work/from-git"

as_user=(env HOME="$work")
if [ "$(id -u)" = 0 ]; then
  chown -R 65534:65534 "$work"
  as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups "${as_user[@]}")
fi

check() {
  cd "$work/$1"
  "${as_user[@]}" sh -ec 'echo {} >package.json; npm install --loglevel error "$0"; node ../use-installed.js' "$2"
  echo "The package installs and works $1."
}
check from-pack "$(echo "$work"/statetape-*.tgz)" &
pack=$!
check from-git "git+file://$work/statetape.git"
wait "$pack"
