#!/usr/bin/env bash
# Checks format and lint; a warning is an error. Run ci/test.sh first: clang-tidy needs its build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

ci/packages.sh lint
folders=(include layer tools tests -name node_modules -prune -o)
mapfile -t sources < <(find "${folders[@]}" \( -name '*.c' -o -name '*.cpp' \) -print)
mapfile -t headers < <(find "${folders[@]}" \( -name '*.h' -o -name '*.hpp' \) -print)

clang-format-14 --dry-run --Werror "${sources[@]}" "${headers[@]}" kernels/*.cl
shellcheck .ci/run ci/*.sh
shfmt --diff --indent 2 --case-indent .ci/run ci/*.sh
/usr/bin/flake8 tests tools
/usr/bin/mypy --strict --ignore-missing-imports --cache-dir .cache/mypy tools/benchmark
# A node from elsewhere does not look among Debian's modules.
NODE_PATH=/usr/share/nodejs /usr/bin/eslint --format unix --max-warnings 0 tools/cli/html/*.js tests/page/*.js
/usr/bin/tsc --project tools/cli/html
# Clang refuses these options of GCC's.
mkdir -p .cache/tidy
sed -E 's/ -(mstringop-strategy=libcall|fno-fat-lto-objects)//g' build/compile_commands.json \
  >.cache/tidy/compile_commands.json
# Its count of the warnings that it left out of system headers is noise.
printf '%s\0' "${sources[@]}" |
  xargs -0 -n 1 -P "$(nproc)" clang-tidy-14 -p .cache/tidy --quiet \
    --extra-arg=-Wno-unknown-warning-option --extra-arg="-I$PWD/include" 2>&1 |
  { grep -v 'warnings\? generated\.$' || true; }
echo "Format and lint are clean."
