#!/usr/bin/env bash
# Cross-builds for aarch64 on Debian 12, and runs the core tests under qemu-user with PoCL beneath.
# An argument chooses other system tests. qemu keeps the host's memory order, so this cannot show a
# missing fence.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

core='[#leaks_test],[#misuse_test],[#extensions_test],[#process_life_test],[#stand_in_test]'
root=$PWD/.cache/aarch64
ci/packages.sh product aarch64

# Installing these would replace some of the machine's own packages, so they are only unpacked.
if [[ ! -d $root ]]; then
  packages=(catch2 clinfo libc6-dev libclblast-dev libcli11-dev libdw-dev libiberty-dev
    libjs-dygraphs libncurses-dev libspdlog-dev libunwind-dev nlohmann-json3-dev
    ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd)
  rm -rf "$root.part"
  mkdir -p .cache
  mmdebstrap --mode=chrootless --variant=extract --architectures=arm64 --include="${packages[*]}" \
    bookworm "$root.part"
  # qemu would open these in place of the machine's.
  rm -r "$root.part"/{dev,tmp}
  # CLBlast's CMake package names the loader by its absolute path.
  sed -i "s|\"/usr/lib/|\"$root/usr/lib/|" "$root.part"/usr/lib/*/cmake/CLBlast/CLBlastConfig-*.cmake
  # PoCL finds its files from its own path, with a call that qemu does not redirect.
  sed -i "s|^|$root/usr/lib/aarch64-linux-gnu/|" "$root.part/etc/OpenCL/vendors/pocl.icd"
  mv "$root.part" "$root"
fi

# The tests start programs that start others, so Linux itself must hand them to qemu. Where nobody
# has arranged that, a namespace of our own does, which needs Linux 6.7.
if [[ ! -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ]]; then
  exec unshare --map-root-user --mount bash -euc '
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    exec ci/aarch64.sh "$@"' -- "$@"
fi

export QEMU_LD_PREFIX=$root
# The launcher runs the dynamic linker as a program, and qemu does not redirect that path.
export LDFLAGS=-Wl,--dynamic-linker=$root/lib/ld-linux-aarch64.so.1
cmake -S . -B build-aarch64 -G Ninja -DCLLEAK_WARNINGS_AS_ERRORS=ON \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$root" \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64-static
cmake --build build-aarch64 --parallel "$(nproc)"

# PoCL links each kernel with the first ld and libgcc that it finds.
libgcc=$(aarch64-linux-gnu-gcc -print-libgcc-file-name)
export COMPILER_PATH=/usr/aarch64-linux-gnu/bin LIBRARY_PATH=${libgcc%/*}:/usr/aarch64-linux-gnu/lib
# The tests ask clinfo what the driver can do, and the machine's own cannot load this driver.
mkdir -p build-aarch64/path
ln -sf "$root/usr/bin/clinfo" build-aarch64/path
PATH=$PWD/build-aarch64/path:$PATH
build-aarch64/tests/unit_tests '~[native]'
build-aarch64/tests/system_tests --warn NoTests --filenames-as-tags "${1:-$core}"
