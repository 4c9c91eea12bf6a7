#!/usr/bin/env bash
# Builds clleak and runs a leaky demo under it on the CPU, installing what is missing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

ci/packages.sh product demos
# A folder that has been set up keeps its settings.
[[ -f build/CMakeCache.txt ]] || cmake -S . -B build -G Ninja -DBUILD_TESTING=OFF
cmake -S . -B build -DCLLEAK_BUILD_DEMOS=ON >/dev/null
cmake --build build --parallel "$(nproc)" --target clleak demos

printf '\n$ build/bin/clleak build/demos/lost_across_functions\n'
status=0
build/bin/clleak build/demos/lost_across_functions || status=$?
if ((status != 23)); then
  echo "clleak should have found the leak and exited with 23, but exited with $status." >&2
  exit 1
fi
printf '\nclleak found the leak and exited with 23. There are more demos in build/demos.\n'
