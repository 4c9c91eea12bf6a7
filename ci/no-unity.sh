#!/usr/bin/env bash
# Compiles each file of the product by itself, since a unity build can hide a missing include.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source ci/common.sh

ci/packages.sh product ci lint
# Clang reads the same headers as GCC, in three quarters of the time.
CC=clang-14 CXX=clang++-14 configure -S . -B build-no-unity -G Ninja -DCMAKE_BUILD_TYPE=None \
  -DBUILD_TESTING=OFF -DCLLEAK_UNITY_BUILD=OFF -DCLLEAK_WARNINGS_AS_ERRORS=ON
cd build-no-unity
# To make no code, and to leave out the bodies of fmt's functions, halves the time.
ninja -t commands | sed -n '/ -c /s/$/ -fsyntax-only -UFMT_HEADER_ONLY/p' >compiles.txt
with_huge_pages xargs --arg-file compiles.txt --delimiter '\n' --max-args 1 \
  --max-procs "$(nproc)" sh -c
echo "Each of $(wc -l <compiles.txt) files compiles by itself."
