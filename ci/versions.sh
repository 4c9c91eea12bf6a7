#!/usr/bin/env bash
# Checks clleak with other versions than Debian 12's, from conda-forge: oldest, newest, python, or by
# default all three. Run ci/test.sh first: this uses its programs.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

versions=$PWD/.cache/versions

# Takes a name, the targets to build, and options for CMake. Not optimising halves the time.
build_and_try() {
  local folder=build-$1 targets=$2 status=0
  shift 2
  cmake -S . -B "$folder" -G Ninja -DCMAKE_BUILD_TYPE=None -DCLLEAK_WARNINGS_AS_ERRORS=ON "$@"
  # shellcheck disable=SC2086 # each target is a word
  cmake --build "$folder" --parallel "$(nproc)" --target $targets
  OCL_ICD_VENDORS=$PWD/build/tests/vendors "$folder/bin/clleak" --preload \
    build/demos/lost_across_functions 2>"$folder/report.txt" || status=$?
  grep 'where   Fft::transform at ' "$folder/report.txt"
  ((status == 23))
}

# This package of the loader has the OpenCL headers of June 2021.
check_oldest() {
  ci/conda.sh "$versions/oldest" --no-deps ocl-icd=2.3.1
  build_and_try oldest clleak -DBUILD_TESTING=OFF -DCMAKE_DISABLE_FIND_PACKAGE_Dygraphs=ON \
    -DOpenCLHeaders_INCLUDE_DIR="$versions/oldest/include"
}

# conda-forge's spdlog holds fmt back, so the newest fmt has a folder of its own. The C library is
# as old as RHEL 8's, so this also shows a call that needs a later one.
check_newest() {
  local prefix=$versions/newest
  ci/conda.sh "$versions/fmt" --no-deps fmt
  ci/conda.sh "$prefix" gxx_linux-64 sysroot_linux-64=2.28 'spdlog>=1.17' 'catch2>=3' cli11 \
    elfutils libunwind ncurses nlohmann_json ocl-icd opencl-headers zlib
  local tools=$prefix/bin/x86_64-conda-linux-gnu
  # The unit tests load the programs that frame_shapes.cpp is built into.
  local frames='frames_O0 frames_O2 frames_O2_larger frames_pointers'
  # conda-forge has no libiberty, so it is Debian's.
  CC=$tools-gcc CXX=$tools-g++ LDFLAGS=-Wl,-rpath,$prefix/lib \
    build_and_try newest "clleak unit_tests listened_tests $frames" \
    -DCMAKE_PREFIX_PATH="$versions/fmt;$prefix" -DCMAKE_LIBRARY_ARCHITECTURE=x86_64-linux-gnu \
    -DLibiberty_INCLUDE_DIR=/usr/include/libiberty \
    -DLibiberty_LIBRARY=/usr/lib/x86_64-linux-gnu/libiberty.a
  build-newest/tests/unit_tests '~[fuzz]'
}

# Takes a name, the tests to run, and packages.
test_python() {
  local prefix=$versions/$1 tests=$2
  shift 2
  ci/conda.sh "$prefix" "$@"
  CLLEAK_TEST_PYTHON=$prefix/bin/python build/tests/system_tests --warn NoTests "$tests"
}

if (($# == 0)); then
  set -- oldest python
  [[ $(uname -m) != x86_64 ]] || set -- "$@" newest
fi
for name in "$@"; do
  case "$name" in
    oldest) check_oldest ;;
    newest) check_newest ;;
    python)
      test_python pyopencl '[python]' python=3.13 pyopencl=2026.1 pytest
      test_python free-threaded '[free-threaded]' python-freethreading=3.14
      ;;
    *)
      echo "usage: $0 [oldest|newest|python]..." >&2
      exit 2
      ;;
  esac
done
