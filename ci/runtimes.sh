#!/usr/bin/env bash
# Runs the system tests on PoCL 7.1 and on Intel's CPU runtime, from conda-forge. Run ci/test.sh
# first: this uses its build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if ! command -v micromamba >/dev/null; then
  echo "This needs micromamba, to install the runtimes from conda-forge." >&2
  exit 1
fi

# Takes a name, the tests to run, and the packages.
test_on() {
  local prefix=$PWD/.cache/runtimes/$1 tests=$2
  shift 2
  if [[ ! -d $prefix/overrides ]]; then
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@"
    # These runtimes need a newer libstdc++. The whole of lib would also replace the loader.
    mkdir "$prefix/overrides"
    ln -s ../lib/libstdc++.so.6 ../lib/libgcc_s.so.1 "$prefix/overrides"
  fi
  echo "On $*:"
  CLLEAK_TEST_VENDORS=$prefix/etc/OpenCL/vendors LD_LIBRARY_PATH=$prefix/overrides \
    build/tests/system_tests "$tests"
}

test_on pocl '*' pocl-cpu=7.1
# Intel's compiler refuses the kernels of ffmpeg's deshake_opencl.
[[ $(uname -m) != x86_64 ]] || test_on intel '~[pocl]' intel-opencl-rt
