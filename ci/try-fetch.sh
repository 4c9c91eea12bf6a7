#!/usr/bin/env bash
# Builds a user's project that takes the last commit through FetchContent, and runs its tests.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

ci/packages.sh product demos
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake -S tests/consumer -B "$scratch" -G Ninja \
  -DCLLEAK_GIT_URL="file://$PWD" -DCLLEAK_GIT_TAG="$(git rev-parse HEAD)"
cmake --build "$scratch" --parallel "$(nproc)"

ctest --test-dir "$scratch" --output-on-failure --no-tests=error -R old-leak
if output=$(ctest --test-dir "$scratch" --output-on-failure -R new-leak 2>&1); then
  echo "The test with a new leak should have failed." >&2
  exit 1
fi
grep 'where   new_code' <<<"$output"
