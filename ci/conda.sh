#!/usr/bin/env bash
# Installs packages from conda-forge into a folder, unless that has been done with the same words.
set -euo pipefail
if (($# < 2)); then
  echo "usage: $0 FOLDER [--no-deps] PACKAGE..." >&2
  exit 2
fi
prefix=$1
shift

[[ ! -f $prefix/installed || $(<"$prefix/installed") != "$*" ]] || exit 0
if ! command -v micromamba >/dev/null; then
  echo "This needs micromamba, to install from conda-forge: $*" >&2
  exit 1
fi
rm -rf "$prefix"
# Two of them at once would trip over each other in their shared cache.
flock "$0" micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@"
echo "$*" >"$prefix/installed"
