#!/usr/bin/env bash
# Runs the tests that a loader can affect under loaders that have no layers, from conda-forge and with
# PoCL beneath: nvidia (CUDA's), ocl-icd (2.2.13), or by default both. Run ci/test.sh first: this
# uses its build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source ci/common.sh
source ci/affected_tests.sh

if (($# == 0)); then
  set -- ocl-icd
  [[ $(uname -m) != x86_64 ]] || set -- "$@" nvidia
fi

# The tests of the stand-in choose their own loaders.
tests=$(affected_by_loader '~[stand-in]~[needs-layers]~[packaging]')

declare -A loaders
for name in "$@"; do
  prefix=$caches/loaders/$name
  case "$name" in
    nvidia)
      ci/conda.sh "$prefix" --no-deps cuda-opencl=13.2
      loaders[$name]=$prefix/targets/x86_64-linux/lib/libOpenCL.so.1
      ;;
    ocl-icd)
      ci/conda.sh "$prefix" --no-deps ocl-icd=2.2.13
      loaders[$name]=$prefix/lib/libOpenCL.so.1
      ;;
    *)
      echo "usage: $0 [nvidia|ocl-icd]..." >&2
      exit 2
      ;;
  esac
done

runs=()
for name in "$@"; do
  CLLEAK_TEST_LOADER=${loaders[$name]} \
    build/tests/system_tests --warn NoTests --filenames-as-tags "$tests" 2>&1 | sed "s/^/$name: /" &
  runs+=($!)
done
status=0
for run in "${runs[@]}"; do wait "$run" || status=$?; done
exit "$status"
