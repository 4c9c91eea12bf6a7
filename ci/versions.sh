#!/usr/bin/env bash
# Checks clleak with other versions than Debian 12's, from conda-forge: oldest, newest, python, java,
# or by default all four. Run ci/test.sh first: python and java use its build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source ci/common.sh

versions=$caches/versions

# Takes a text that the report must have, a clleak, and a command that leaks.
finds_leak() {
  local report status=0
  report=$("$2" --preload "${@:3}" 2>&1) || status=$?
  grep "$1" <<<"$report"
  ((status == 23))
}

# This package of the loader has the OpenCL headers of June 2021. One build serves to try both them
# and FetchContent.
check_oldest() {
  ci/conda.sh "$versions/oldest" --no-deps ocl-icd=2.3.1
  ci/try-fetch.sh -DCLLEAK_WARNINGS_AS_ERRORS=ON -DCMAKE_DISABLE_FIND_PACKAGE_Dygraphs=ON \
    -DOpenCLHeaders_INCLUDE_DIR="$versions/oldest/include"
  finds_leak 'where   new_code at ' build-fetch/_deps/clleak-build/bin/clleak build-fetch/app new-leak
}

# Under the launcher, Catch2's listener must fail the one case that leaks.
check_listener() {
  local output
  if output=$("$1/bin/clleak" "$1/tests/programs/listened_tests" 2>&1); then
    echo "The test case with a leak should have failed." >&2
    return 1
  fi
  grep --line-regexp 'forgets a buffer' <<<"$output"
  grep --fixed-strings 'test cases: 3 | 2 passed | 1 failed' <<<"$output"
}

# conda-forge's spdlog holds fmt back, so the newest fmt has a folder of its own. The C library is
# as old as RHEL 8's, so this also shows a call that needs a later one.
check_newest() {
  local prefix=$versions/newest
  ci/packages.sh tests
  ci/conda.sh "$versions/fmt" --no-deps fmt
  ci/conda.sh "$prefix" gxx_linux-64 sysroot_linux-64=2.28 'spdlog>=1.17' 'catch2>=3' cli11 \
    elfutils libunwind ncurses nlohmann_json ocl-icd opencl-headers zlib
  local tools=$prefix/bin/x86_64-conda-linux-gnu
  # conda-forge has no libiberty, so it is Debian's. Not optimising halves the time.
  CC=$tools-gcc CXX=$tools-g++ LDFLAGS=-Wl,-rpath,$prefix/lib \
    configure -S . -B build-newest -G Ninja -DCMAKE_BUILD_TYPE=None -DCLLEAK_WARNINGS_AS_ERRORS=ON \
    -DCMAKE_PREFIX_PATH="$versions/fmt;$prefix" -DCMAKE_LIBRARY_ARCHITECTURE=x86_64-linux-gnu \
    -DLibiberty_INCLUDE_DIR=/usr/include/libiberty \
    -DLibiberty_LIBRARY=/usr/lib/x86_64-linux-gnu/libiberty.a
  build build-newest --target clleak first_build listened_tests unit_tests
  local -x OCL_ICD_VENDORS=$PWD/build-newest/tests/vendors
  finds_leak 'where   own at ' build-newest/bin/clleak build-newest/tests/programs/first_build own
  check_listener build-newest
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
  set -- oldest python java
  [[ $(uname -m) != x86_64 ]] || set -- "$@" newest
fi
for name in "$@"; do
  case "$name" in
    oldest) check_oldest ;;
    newest) check_newest ;;
    python)
      test_python pyopencl '[python],[ctypes]' python=3.13 pyopencl=2026.1 pytest
      test_python free-threaded '[free-threaded],[ctypes]' python-freethreading=3.14
      for version in 3.9 3.10 3.12 3.14 3.15; do
        test_python "python-$version" '[ctypes]' "python=$version"
      done
      ;;
    java)
      # Its dependencies are for graphics.
      ci/conda.sh "$versions/jdk" --no-deps openjdk=25
      "$versions/jdk/bin/javac" -Xlint:all,-restricted -Werror -d build/panama \
        tests/programs/java/Panama.java
      CLLEAK_TEST_JAVA_HOME=$versions/jdk/lib/jvm build/tests/system_tests --warn NoTests \
        '[java],[panama]'
      ;;
    *)
      echo "usage: $0 [oldest|newest|python|java]..." >&2
      exit 2
      ;;
  esac
done
