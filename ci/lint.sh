#!/usr/bin/env bash
# Checks format and lint; a warning is an error. Run ci/test.sh first: clang-tidy needs its build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

ci/packages.sh lint
folders=(include layer tools tests)
mapfile -t sources < <(find "${folders[@]}" -name '*.c' -o -name '*.cpp')
mapfile -t headers < <(find "${folders[@]}" -name '*.h' -o -name '*.hpp')

clang-format-14 --dry-run --Werror "${sources[@]}" "${headers[@]}" kernels/*.cl
shellcheck .ci/run ci/*.sh
shfmt --diff --indent 2 --case-indent .ci/run ci/*.sh
/usr/bin/flake8 tests
# Its count of the warnings that it left out of system headers is noise.
printf '%s\0' "${sources[@]}" |
  xargs -0 -n 1 -P "$(nproc)" clang-tidy-14 -p build --quiet \
    --extra-arg=-Wno-unknown-warning-option 2>&1 |
  { grep -v 'warnings\? generated\.$' || true; }
echo "Format and lint are clean."
