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
c++ -shared -fPIC -isystem "$(llvm-config-14 --includedir)" ../ci/skip_system_bodies.cpp -o skip.so
# To make no code, and to leave out the bodies of the libraries' functions, saves two thirds of the
# time. What only those would have used then seems unused; the other builds check that.
flags='-fsyntax-only -UFMT_HEADER_ONLY -fplugin=./skip.so -Wno-unused -Wno-unneeded-internal-declaration'
ninja -t commands | sed -n "/ -c /s|\$| $flags|p" >compiles.txt
with_huge_pages xargs --arg-file compiles.txt --delimiter '\n' --max-args 1 \
  --max-procs "$(nproc)" sh -c
echo "Each of $(wc -l <compiles.txt) files compiles by itself."
