#!/usr/bin/env bash
# Runs the system tests on PoCL 7.1 and on Intel's CPU runtime, from conda-forge. Run ci/test.sh
# first: this uses its build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if ! command -v micromamba >/dev/null; then
  echo "This needs micromamba, to install the runtimes from conda-forge." >&2
  exit 1
fi

# Takes a name and a package.
install() {
  local prefix=$PWD/.cache/runtimes/$1
  [[ ! -d $prefix/overrides ]] || return 0
  micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$2"
  # These runtimes need a newer libstdc++. The whole of lib would also replace the loader.
  mkdir "$prefix/overrides"
  ln -s ../lib/libstdc++.so.6 ../lib/libgcc_s.so.1 "$prefix/overrides"
}

# Takes a name and the tests to run. Both runtimes have USM, so its test may not be skipped.
test_on() {
  local prefix=$PWD/.cache/runtimes/$1
  CLLEAK_TEST_FEATURES=usm CLLEAK_TEST_VENDORS=$prefix/etc/OpenCL/vendors \
    LD_LIBRARY_PATH=$prefix/overrides build/tests/system_tests --warn NoTests "$2" 2>&1 | sed "s/^/$1: /"
}

install pocl pocl-cpu=7.1
test_on pocl '~[packaging]' &
pocl=$!
status=0
if [[ $(uname -m) == x86_64 ]]; then
  install intel intel-opencl-rt
  # Intel's compiler refuses the kernels of ffmpeg's deshake_opencl.
  test_on intel '~[packaging]~[pocl]' || status=$?
fi
wait "$pocl"
exit "$status"
