#!/usr/bin/env bash
# Checks format, lint and the order of includes; a warning is an error. clang-tidy skips what has
# passed on this machine before, unless --all is given.
set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/.."
source ci/common.sh

ci/packages.sh product demos tests lint mingw wine
folders=(common docs include layer tools tests -name node_modules -prune -o)
mapfile -t sources < <(find "${folders[@]}" \( -name '*.c' -o -name '*.cpp' \) -print)
mapfile -t headers < <(find "${folders[@]}" \( -name '*.h' -o -name '*.hpp' \) -print)

ci/check_includes.py
clang-format-14 --dry-run --Werror "${sources[@]}" "${headers[@]}" ci/*.cpp kernels/*.cl
shellcheck .ci/run ci/*.sh
shfmt --diff --indent 2 --case-indent .ci/run ci/*.sh
/usr/bin/flake8 ci tests tools
/usr/bin/mypy --strict --ignore-missing-imports --cache-dir "$caches/mypy" ci tools/benchmark \
  tools/manual tools/pytest
# A node from elsewhere does not look among Debian's modules.
NODE_PATH=/usr/share/nodejs /usr/bin/eslint --format unix --max-warnings 0 \
  tools/cli/output/page/*.js tests/page/*.js
/usr/bin/tsc --project tools/cli/output/page
# clang-tidy needs only the flags, so these folders are never built.
options=(-G Ninja -DBUILD_TESTING=ON -DCLLEAK_WARNINGS_AS_ERRORS=ON)
cmake -S . -B .cache/tidy "${options[@]}" >/dev/null
cmake -S . -B .cache/tidy-windows "${options[@]}" --toolchain cmake/windows/MinGW.cmake \
  --no-warn-unused-cli >/dev/null
mapfile -t for_linux < <(printf '%s\n' "${sources[@]}" | grep --invert-match /windows/)
mapfile -t for_windows < <(printf '%s\n' "${sources[@]}" | grep /windows/)
with_huge_pages ci/tidy.py "$@" .cache/tidy "${for_linux[@]}"
with_huge_pages ci/tidy.py "$@" .cache/tidy-windows "${for_windows[@]}"
echo "Format and lint are clean."
