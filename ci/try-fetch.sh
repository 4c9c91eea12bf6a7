#!/usr/bin/env bash
# Builds a user's project that takes this tree through FetchContent, and runs its tests.
# Arguments go to CMake.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source ci/common.sh

ci/packages.sh product demos ci
scratch=$PWD/build-fetch
rm -rf "$scratch"
mkdir "$scratch"
# A repository of its own, so that uncommitted changes and unpacked archives can be tried too.
origin=(git --git-dir "$scratch/origin.git")
"${origin[@]}" init --quiet --bare --initial-branch main
"${origin[@]}" --work-tree . add --all
"${origin[@]}" --work-tree . -c user.name=clleak -c user.email= commit --quiet --message "This tree"
configure -S tests/consumer -B "$scratch" -G Ninja "$@" \
  -DCLLEAK_GIT_URL="file://$scratch/origin.git" -DCLLEAK_GIT_TAG=main
build "$scratch"

ctest --test-dir "$scratch" --output-on-failure --no-tests=error -R old-leak
if output=$(ctest --test-dir "$scratch" --output-on-failure -R new-leak 2>&1); then
  echo "The test with a new leak should have failed." >&2
  exit 1
fi
grep 'where   new_code' <<<"$output"
