# shellcheck shell=bash
# What the other scripts share.

# What is slow to make lives outside the checkout, where the next clone on this machine finds it.
# Any of it may be deleted.
caches=${XDG_CACHE_HOME:-$HOME/.cache}/clleak
export CLLEAK_TEST_CACHE=$caches/kernels
mkdir -p "$CLLEAK_TEST_CACHE"

# On a miss, ccache would otherwise run the preprocessor as well as the compiler.
export CCACHE_DEPEND=1

# Huge pages save a compiler a tenth of its time. The tests go without, since they measure memory.
with_huge_pages() { GLIBC_TUNABLES=glibc.malloc.hugetlb=1 "$@"; }

# Takes CMake's arguments.
configure() {
  local launcher
  launcher=$(command -v ccache) || true
  cmake -DCMAKE_C_COMPILER_LAUNCHER="$launcher" -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher" "$@"
}

# Takes a folder, and further arguments of cmake --build.
build() { with_huge_pages cmake --build "$@" --parallel "$(nproc)"; }
