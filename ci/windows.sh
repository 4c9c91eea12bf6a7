#!/usr/bin/env bash
# Cross-builds for Windows, installing what is missing.
#   all             runs the tests under Wine; this is the default
#   core            runs those of them that .ci/run has time for
#   install FOLDER  installs the product there
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
job=${1:-all}
case "$job:$#" in
  all:[01] | core:1) ;;
  install:2) destination=$(realpath --canonicalize-missing "$2") ;;
  *)
    echo "usage: $0 [all|core|install FOLDER]" >&2
    exit 2
    ;;
esac
cd "$root"
source ci/common.sh

# Takes CMake's arguments.
cross_build() {
  configure -S . -B "$folder" -G Ninja --toolchain cmake/windows/MinGW.cmake \
    -DCLLEAK_WARNINGS_AS_ERRORS=ON "$@"
  build "$folder"
}

# The prefix is new each time, so nothing passes because of an earlier run.
start_wine() {
  export WINEPREFIX=$folder/wine-prefix WINEARCH=win64 WINEDEBUG=-all LC_ALL=C.UTF-8
  # Otherwise Wine would run its own code in place of any OpenCL.dll or ucrtbase.dll, offer to fetch
  # .NET, and wait in its debugger after a crash.
  export WINEDLLOVERRIDES='opencl,ucrtbase=n,b;mscoree,mshtml=;winedbg.exe=d'
  export WINEPATH=Z:$folder/tests/programs/path
  # PoCL runs on Linux's side of each process, where the tests' own variables do not reach.
  export OCL_ICD_VENDORS=$folder/tests/vendors/ POCL_CACHE_DIR=$CLLEAK_TEST_CACHE
  export POCL_SIGFPE_HANDLER=0
  unset CLLEAK_TEST_CACHE DISPLAY WAYLAND_DISPLAY
  cc -shared -fPIC tests/wine/keep_signals.c -o "$folder/keep_signals.so"

  rm -rf "$WINEPREFIX"
  mkdir "$WINEPREFIX"
  trap 'wineserver --kill; wineserver --wait; rm -rf "$WINEPREFIX"' EXIT
  # Wine's services outlive each command, so they must not hold this script's output open.
  {
    wineserver --persistent
    wine wineboot --init
  } >"$folder/wineboot.log" 2>&1 </dev/null
}

# Takes the name of a loader, an executable of Catch2's, and the tests to run.
run_tests() {
  local log status=0
  log=$(mktemp)
  LD_PRELOAD=$folder/keep_signals.so timeout --kill-after 10 1200 \
    wine "$folder/tests/$2.exe" --warn NoTests --filenames-as-tags "$3" >"$log" 2>&1 </dev/null ||
    status=$?
  sed "/^Filters: /d; /^=*\r*$/d; s/^/$1, ${3%%~*}: /" "$log"
  rm "$log"
  ((status == 0))
}

# Takes a loader from tests/loaders/windows, what to leave out, and the names of files of system
# tests. Each core takes one file at a time.
test_under() {
  cp "$folder/tests/loaders/$1/OpenCL.dll" "$WINEPREFIX/drive_c/windows/system32/opencl.dll"
  export -f run_tests
  export folder
  printf '%s\n' "${@:3}" | xargs --max-procs "$(nproc)" -I{} \
    bash -c 'run_tests "$@"' -- "$1" system_tests "[#{}_test]~[linux]$2"
}
