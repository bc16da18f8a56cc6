#!/usr/bin/env bash
# Builds the fallback Kokkos, 3.4.01, for those who have none of their own.
#
#   cmake/build_kokkos.sh PREFIX            Serial and OpenMP
#   cmake/build_kokkos.sh PREFIX sm_90      and Cuda, for that GPU
#
# Debian 12's binary package is Serial only, so this takes the source from its Trilinos package.
# Apt's lists are kept beside the download: it needs no root and changes nothing in /etc.
set -euo pipefail

[[ $# -eq 1 || ($# -eq 2 && $2 =~ ^sm_[0-9]+$) ]] || { sed -n '2,5s/^# \?//p' "$0" >&2; exit 2; }
prefix=$(realpath -m "$1")
gpu=${2:-}
downloads=$(dirname "$prefix")/downloads
archive=${ERGODYN_TRILINOS_ARCHIVE:-$downloads/trilinos_13.2.0.orig.tar.gz}
sha256=0ddb47784ba7b8a6b9a07a4822b33be508feb4ccd54301b2a5d10c9e54524b90
work=$prefix.work

archive_is_whole() { [[ -f $archive ]] && sha256sum --status -c <<<"$sha256  $archive"; }

download() {
  local apt=$downloads/apt file
  mkdir -p "$apt/sources" "$apt/lists/partial" "$apt/cache"
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    [[ -f $file ]] && grep -q bookworm "$file" || continue
    sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$apt/sources/$(basename "$file")"
  done
  local options=(-qq -oDir::Etc::SourceList=/dev/null "-oDir::Etc::SourceParts=$apt/sources"
    "-oDir::State::Lists=$apt/lists" "-oDir::Cache=$apt/cache" "-oAPT::Sandbox::User=$(id -un)"
    -oAcquire::Retries=3)
  # A third party's repository with no sources must not stop us: the checksum has the last word.
  apt-get "${options[@]}" update 2>"$apt/update.log" || true
  (cd "$downloads" && apt-get "${options[@]}" source --download-only trilinos)
}

# Kokkos 3.4 predates C++20 in nvcc, every GPU after sm_86, and two signatures of CUDA 13.
adapt_to_cuda() {
  sed -i "s/sm_35/$gpu/; s/^  --std=c++17|-std=c++17)/  --std=c++17|-std=c++17|--std=c++20|-std=c++20)/" \
    bin/nvcc_wrapper
  sed -i 's/-std=c++14;-std=c++17/&;-std=c++20/' cmake/kokkos_test_cxx_std.cmake
  sed -i "s/(AMPERE80  sm_80)/(AMPERE80 $gpu)/" cmake/kokkos_arch.cmake
  sed -i 's/^#ifdef KOKKOS_ENABLE_CUDA$/#if 0/' core/src/Cuda/Kokkos_Cuda_Half.hpp
  (($(nvcc --version | sed -n 's/.*release \([0-9]*\).*/\1/p') >= 13)) || return 0
  sed -i 's/&cuda_node, 1))/\&cuda_node, nullptr, 1))/' core/src/Cuda/Kokkos_Cuda_Graph_Impl.hpp
  sed -i '/cudaMemPrefetchAsync/s/space.cuda_device(),/(cudaMemLocation{cudaMemLocationTypeDevice, space.cuda_device()}), 0,/' \
    core/src/Cuda/Kokkos_CudaSpace.cpp
}

# Presets may be configured at once. All share the download, and some the prefix.
mkdir -p "$downloads"
exec 8>"$prefix.lock" 9>"$downloads/lock"
flock -n 8 || { echo "Waiting for another build of $prefix." && flock 8; }
[[ ! -f $prefix/complete ]] || { echo "Kokkos is already in $prefix." && exit; }
flock -n 9 || { echo "Waiting for another download into $downloads." && flock 9; }

if ! archive_is_whole; then
  if command -v apt-get >/dev/null && [[ -z ${ERGODYN_TRILINOS_ARCHIVE:-} ]]; then
    echo "Downloading Debian 12's Trilinos source (166 MB) into $downloads, for the Kokkos in it."
    download || true
  fi
  archive_is_whole || {
    echo "No Kokkos source: $archive is missing or damaged." >&2
    echo "Install Kokkos (https://kokkos.org) and set Kokkos_ROOT, or set ERGODYN_TRILINOS_ARCHIVE" >&2
    echo "to a copy of Debian 12's trilinos_13.2.0.orig.tar.gz." >&2
    exit 1
  }
fi
flock -u 9

echo "Building Kokkos 3.4.01 (Serial, OpenMP${gpu:+, Cuda for $gpu}) into $prefix."
rm -rf "$work"
mkdir -p "$work"
cd "$work"
tar xzf "$archive" --wildcards '*/packages/kokkos/*' --strip-components=3
options=(-DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=20
  -DCMAKE_CXX_EXTENSIONS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_POLICY_VERSION_MINIMUM=3.16
  -DKokkos_ENABLE_SERIAL=ON -DKokkos_ENABLE_OPENMP=ON)
if [[ -n $gpu ]]; then
  adapt_to_cuda
  options+=(-DKokkos_ENABLE_CUDA=ON -DKokkos_ENABLE_CUDA_LAMBDA=ON -DKokkos_ARCH_AMPERE80=ON)
fi
{
  cmake -S . -B objects "${options[@]}" "-DCMAKE_INSTALL_PREFIX=$prefix" &&
    cmake --build objects --parallel "$(nproc)" && cmake --install objects
} >build.log 2>&1 || {
  tail -n 40 build.log >&2
  exit 1
}
touch "$prefix/complete"
rm -rf "$work"
