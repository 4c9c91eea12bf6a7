#!/usr/bin/env bash
# Runs the tests that a runtime can affect on pocl (7.1) and intel (its CPU runtime) from conda-forge,
# rusticl from Debian 12, or by default all three. Run ci/test.sh first: this uses its build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source ci/common.sh
source ci/affected_tests.sh

runtimes=$caches/runtimes

# Takes a name and a package.
install_from_conda() {
  local prefix=$runtimes/$1
  ci/conda.sh "$prefix" "$2"
  [[ ! -d $prefix/overrides ]] || return 0
  # These runtimes need a newer libstdc++. The whole of lib would also replace the loader.
  mkdir "$prefix/overrides"
  ln -s ../lib/libstdc++.so.6 ../lib/libgcc_s.so.1 "$prefix/overrides"
}

# Installing Mesa's package would add its platforms to every program on the machine.
unpack_rusticl() {
  local prefix=$runtimes/rusticl
  ci/packages.sh rusticl
  if [[ ! -d $prefix/overrides ]]; then
    rm -rf "$prefix"
    mkdir -p "$prefix/apt/partial" "$prefix/etc/OpenCL/vendors"
    # A fresh machine has no package lists. Lists of our own need neither root nor apt's lock.
    local apt=(apt-get -qq -o "Dir::State::Lists=$prefix/apt" -o "Dir::Cache=$prefix/apt"
      -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    (cd "$prefix/apt" && "${apt[@]}" download mesa-opencl-icd)
    dpkg-deb --extract "$prefix"/apt/mesa-opencl-icd_*.deb "$prefix/package"
    rm -r "$prefix/apt"
    ln -s --relative "$prefix"/package/usr/lib/*-linux-* "$prefix/overrides"
  fi
  # The loader reaches Rusticl through tests/rusticl, which mends its clFinish.
  echo "$PWD/build/tests/rusticl/librusticl_finish.so" >"$prefix/etc/OpenCL/vendors/rusticl.icd"
}

# Takes a name, the features whose tests may not be skipped, and further tests to leave out.
test_on() {
  local prefix=$runtimes/$1
  CLLEAK_TEST_FEATURES=$2 CLLEAK_TEST_VENDORS=$prefix/etc/OpenCL/vendors \
    LD_LIBRARY_PATH=$prefix/overrides \
    build/tests/system_tests --warn NoTests --filenames-as-tags "$(affected_by_runtime)$3" 2>&1 |
    sed "s/^/$1: /"
}

test_on_rusticl() {
  # The events that deshake_opencl leaks keep their buffers alive here, which adds findings.
  local tests='~[pocl]'
  # Rusticl is slow to launch a kernel, so leave out the longest loops.
  tests+='~[many-launches]'
  # The kernels are so small that handing them to llvmpipe's threads costs more than it saves.
  LP_CL=1 RUSTICL_ENABLE=llvmpipe LP_NUM_THREADS=0 test_on rusticl '' "$tests"
}

if (($# == 0)); then
  set -- pocl rusticl
  [[ $(uname -m) != x86_64 ]] || set -- "$@" intel
fi

# Each runtime is installed before any test starts, so that a failure leaves nothing running.
for name in "$@"; do
  case "$name" in
    pocl) install_from_conda pocl pocl-cpu=7.1 ;;
    intel) install_from_conda intel intel-opencl-rt ;;
    rusticl) unpack_rusticl ;;
    *)
      echo "usage: $0 [pocl|intel|rusticl]..." >&2
      exit 2
      ;;
  esac
done

runs=()
for name in "$@"; do
  case "$name" in
    pocl) test_on pocl all '' & ;;
    # Intel's compiler refuses the kernels of ffmpeg's deshake_opencl.
    intel) test_on intel all '~[pocl]' & ;;
    rusticl) test_on_rusticl & ;;
  esac
  runs+=($!)
done
status=0
for run in "${runs[@]}"; do wait "$run" || status=$?; done
exit "$status"
