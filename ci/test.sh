#!/usr/bin/env bash
# Builds everything and runs the tests, installing what is missing. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source ci/common.sh

ci/packages.sh product demos ci tests
# Debian has neither SARIF's schema nor Playwright, which drives Debian's Chromium.
for folder in tests/page tests/sarif; do
  cmp -s $folder/package.json $folder/node_modules/installed.json && continue
  command -v npm >/dev/null || ci/packages.sh npm
  npm install --prefix $folder --no-package-lock --ignore-scripts --no-audit --no-fund
  cp $folder/package.json $folder/node_modules/installed.json
done
generator=()
[[ -f build/CMakeCache.txt ]] || generator=(-G Ninja)
configure -S . -B build "${generator[@]}" -DBUILD_TESTING=ON -DCLLEAK_WARNINGS_AS_ERRORS=ON
build build
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
