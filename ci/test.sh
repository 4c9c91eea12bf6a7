#!/usr/bin/env bash
# Builds everything and runs the tests, installing what is missing. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

ci/packages.sh product demos tests
# Debian has no Playwright. It drives Debian's Chromium, so it needs no browser of its own.
if ! cmp -s tests/page/package.json tests/page/node_modules/installed.json; then
  command -v npm >/dev/null || ci/packages.sh npm
  npm install --prefix tests/page --no-package-lock --ignore-scripts --no-audit --no-fund
  cp tests/page/package.json tests/page/node_modules/installed.json
fi
generator=()
[[ -f build/CMakeCache.txt ]] || generator=(-G Ninja)
cmake -S . -B build "${generator[@]}" -DBUILD_TESTING=ON -DCLLEAK_WARNINGS_AS_ERRORS=ON
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
