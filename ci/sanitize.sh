#!/usr/bin/env bash
# Runs the tests under sanitizers: address (with undefined behaviour), thread, or by default both.
# Run ci/test.sh first: thread uses its clleak.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source ci/common.sh

ci/packages.sh product demos ci tests
(($# > 0)) || set -- address thread
# The scenarios leak on purpose, and one of them preloads a library.
export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:allocator_may_return_null=1
# A large quarantine of freed memory is, rightly, a driver-growth.
ASAN_OPTIONS+=:quarantine_size_mb=4
# To note the stack of each allocation takes a quarter of the time. To see them in a report, run the
# test again without that option.
ASAN_OPTIONS+=:handle_sigill=1:malloc_context_size=0
export TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1

for kind in "$@"; do
  case "$kind" in
    address)
      # Undefined behaviour is an illegal instruction, which ASan reports with its stack. The data
      # for UBSan's own messages would take a million relocations at each start of clleak.
      flags='-fsanitize=address,undefined -fsanitize-undefined-trap-on-error' tests='~[plain-build]'
      targets=(all)
      ;;
    thread)
      flags=-fsanitize=thread tests='[threads]'
      targets=(clleak_layer clleak_stand_in fake_driver generated_program scenarios system_tests
        unit_tests)
      # The CLI has one thread, and takes the layer that it finds beside it.
      install -D build/bin/clleak build-thread/bin/clleak
      ;;
    *)
      echo "usage: $0 [address|thread]..." >&2
      exit 2
      ;;
  esac
  configure -S . -B "build-$kind" -G Ninja -DCMAKE_BUILD_TYPE=None \
    -DCLLEAK_TEST_SPEC="$tests" -DCMAKE_C_FLAGS="$flags" \
    -DCMAKE_CXX_FLAGS="-g1 -D_GLIBCXX_ASSERTIONS $flags"
  build "build-$kind" --target "${targets[@]}"
  ctest --test-dir "build-$kind" --parallel "$(nproc)" --output-on-failure --no-tests=error
done
