#!/usr/bin/env bash
# Installs the Debian packages that are missing for the named jobs: product, demos, packages, ci,
# tests, npm, lint, rusticl, aarch64, mingw, wine.
set -euo pipefail

wanted=()
for job in "$@"; do
  case "$job" in
    product)
      wanted+=(cmake g++ ninja-build libcli11-dev libdw-dev libiberty-dev libjs-dygraphs
        libncurses-dev libspdlog-dev libunwind-dev nlohmann-json3-dev opencl-c-headers zlib1g-dev)
      ;;
    demos) wanted+=(ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd) ;;
    aarch64) wanted+=(g++-aarch64-linux-gnu mmdebstrap qemu-user-static) ;;
    mingw) wanted+=(g++-mingw-w64-x86-64-posix gdb-source libz-mingw-w64-dev) ;;
    # Without the preloader, one process in some thousands finds an address taken, and cannot start.
    wine) wanted+=(catch2 clang-14 lld-14 llvm-14 unzip wine wine64 wine64-preloader) ;;
    ci) wanted+=(ccache git) ;;
    npm) wanted+=(npm) ;;
    packages) wanted+=(dpkg-dev file patchelf) ;;
    tests)
      wanted+=(catch2 chromium clinfo clpeak default-jdk-headless dpkg-dev ffmpeg file gdb
        libclblast-dev libdebuginfod1 libffi-dev libgtest-dev libjemalloc2 libjna-java
        libtcmalloc-minimal4 openmpi-bin patchelf python3-jsonschema python3-pyopencl python3-pyte
        python3-pytest)
      # Debian 13 has no Oclgrind, so its tests are skipped there.
      grep --quiet --no-messages '^13' /etc/debian_version || wanted+=(oclgrind)
      ;;
    lint)
      wanted+=(clang-14 clang-format-14 clang-tidy-14 eslint flake8 libclang-14-dev llvm-14-dev
        mypy node-typescript shellcheck shfmt)
      ;;
    rusticl)
      # What mesa-opencl-icd depends on. ci/runtimes.sh unpacks that package itself.
      wanted+=(libclang-cpp15 libclc-15 libdrm-amdgpu1 libdrm-nouveau2 libdrm-radeon1 libdrm2 libelf1
        libexpat1 libllvm15 libllvmspirvlib15 libsensors5 libzstd1 zlib1g)
      ;;
    *)
      echo "usage: $0 product|demos|packages|ci|tests|npm|lint|rusticl|aarch64|mingw|wine..." >&2
      exit 2
      ;;
  esac
done

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian; going on in the hope that these are installed: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  state=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) || true
  [[ $state == installed* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi
# Only one process at a time can install packages.
exec 9<"$0"
flock 9
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -qq --yes --no-install-recommends "${missing[@]}"
