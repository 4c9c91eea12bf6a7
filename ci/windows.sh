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

folder=$PWD/build-windows

# Takes whether to build the tests.
cross_build() {
  configure -S . -B "$folder" -G Ninja --toolchain cmake/windows/MinGW.cmake \
    --no-warn-unused-cli -DBUILD_TESTING="$1" -DCLLEAK_WARNINGS_AS_ERRORS=ON
  build "$folder"
}

# The prefix is new each time, so nothing passes because of an earlier run.
start_wine() {
  export WINEPREFIX=$folder/wine-prefix WINEARCH=win64 WINEDEBUG=-all LC_ALL=C.UTF-8
  # Otherwise Wine would run its own code in place of any OpenCL.dll or ucrtbase.dll, offer to fetch
  # .NET, and wait in its debugger after a crash.
  export WINEDLLOVERRIDES='opencl,ucrtbase=n,b;mscoree,mshtml=;winedbg.exe=d'
  export WINEPATH="Z:$folder/tests/programs/path;Z:$folder/tests/programs"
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

# Takes a label for the output, an executable of Catch2's, and the tests to run.
run_tests() {
  local log status=0
  log=$(mktemp)
  LD_PRELOAD=$folder/keep_signals.so timeout --kill-after 10 1200 \
    wine "$folder/tests/$2.exe" --warn NoTests --filenames-as-tags "$3" >"$log" 2>&1 </dev/null ||
    status=$?
  sed "/^Filters: /d; /^=*\r*$/d; s/^/$1 ${3%%~*}: /" "$log"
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

# Takes the status that clleak must give, a text that its report must have, and its arguments.
expect_report() {
  local status=0
  LD_PRELOAD=$folder/keep_signals.so timeout --kill-after 10 600 wine "$unpacked_clleak" "${@:3}" \
    >"$folder/report.txt" 2>&1 </dev/null || status=$?
  if ((status != $1)) || ! grep --max-count 1 "$2" "$folder/report.txt"; then
    cat "$folder/report.txt"
    echo "clleak ${*:3} should have said '$2', with status $1 and not $status." >&2
    return 1
  fi
}

# As a user gets it, with nothing in the prefix but Wine's own OpenCL.dll.
try_zip() {
  local place="$WINEPREFIX/drive_c/Program Files/проверка" demos=Z:$folder/demos unpacked_clleak
  rm -rf "$folder/zip"
  cpack --config "$folder/CPackConfig.cmake" -B "$folder/zip"
  unzip -q "$folder"/zip/*.zip -d "$place"
  unpacked_clleak=$(echo "$place"/*/bin/clleak.exe)
  expect_report 0 'SUMMARY: clleak: clean' "$demos/vector_add.exe"
  expect_report 23 '| .*enqueueNDRangeKernel' "$demos/flush_only.exe" --hold-device --kernels 12000
  expect_report 23 '| .*clCreateKernel' --html "Z:$folder/report.html" "$demos/extra_retain.exe"
}

# The page's script writes the findings, so it shows the line only if that has run.
open_page() {
  chromium --headless --no-sandbox --dump-dom "$folder/report.html" 2>/dev/null |
    grep --only-matching --max-count 1 '>[^<>"]*extra_retain.cpp:[0-9][^<>"]*<'
}

# Prints the name of each file of system tests in the given folders.
test_files_in() { find "$@" -maxdepth 1 -name '*_test.cpp' -printf '%f\n' | sed 's/_test.cpp$//'; }

if [[ $job == install ]]; then
  ci/packages.sh product ci mingw
  cross_build OFF
  cmake --install "$folder" --prefix "$destination"
  exit
fi

ci/packages.sh product demos ci mingw wine
cross_build ON
start_wine
try_zip
if [[ $job == core ]]; then
  run_tests unit unit_tests '~[linux]~[fuzz]'
  test_under without-layers '~[layer-alone]' children debug_formats endings launcher stored_files
  test_under with-layers '' endings misuse process_life
  exit
fi

ci/packages.sh tests
open_page
ci/conda.sh "$caches/windows" --platform win-64 python openjdk ucrt
export CLLEAK_TEST_PYTHON=Z:$caches/windows/python.exe
export CLLEAK_TEST_JAVA_HOME=Z:$caches/windows/Library/lib/jvm
mapfile -t files < <(test_files_in tests/system tests/system/windows)
run_tests unit unit_tests '~[linux]'
# PyOpenCL has no package for Windows here.
test_under with-layers '~[python]' "${files[@]}"
# All that this one file has for Windows needs layers.
mapfile -t files < <(printf '%s\n' "${files[@]}" | grep --invert-match memory_history)
test_under without-layers '~[python]~[layer-alone]' "${files[@]}"
test_under wine '~[callbacks]' demos
echo "All tests passed under Wine."
