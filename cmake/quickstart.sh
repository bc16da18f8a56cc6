#!/usr/bin/env bash
# cmake/quickstart.sh demo   builds ergodyn-hmf, runs a simulation and plots it
# cmake/quickstart.sh test   builds everything and runs the tests
#
# As root on Debian it installs what is missing; otherwise it says what that is. It uses your Kokkos
# if CMake finds one (Kokkos_ROOT, CMAKE_PREFIX_PATH), and else builds one under build/deps.
# ERGODYN_PRESET=release, cuda or sanitize overrides its choice of preset.
set -euo pipefail
[[ $# -eq 1 && ($1 == demo || $1 == test) ]] || { sed -n '2,7s/^# \?//p' "$0" >&2; exit 2; }
cd "$(dirname "$0")/.."
source cmake/packages.sh

# The backends of the user's Kokkos; nothing if there is none.
installed_backends() {
  mkdir -p build/probe
  printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(probe CXX)' 'set(CMAKE_CXX_EXTENSIONS OFF)' \
    'find_package(Kokkos QUIET)' 'message(STATUS "backends: ${Kokkos_DEVICES}")' >build/probe/CMakeLists.txt
  rm -rf build/probe/out
  cmake -S build/probe -B build/probe/out "${generator[@]}" 2>/dev/null | sed -n 's/^-- backends: //p'
}

choose_preset() {
  local backends
  nvidia-smi -L 2>/dev/null | grep -q '^GPU' || { echo release; return; }
  backends=$(installed_backends || true)
  if [[ -n $backends && $backends != *CUDA* ]]; then
    echo "There is a GPU, but your Kokkos has no Cuda backend: building for the CPU." >&2
    echo release
  elif ! has_program nvcc; then
    echo "There is a GPU, but no nvcc: install NVIDIA's CUDA Toolkit to use it. Building for the CPU." >&2
    echo release
  else
    echo cuda
  fi
}

needed="g++ make cmake libhdf5-dev"
[[ $1 == demo ]] || needed+=" catch2 python3"
optional="libopenmpi-dev openmpi-bin python3-matplotlib python3-h5py"
[[ $1 == demo ]] || optional+=" libbenchmark-dev libopenblas-openmp-dev"
provide "$needed" "$optional"

has_program nvcc || PATH+=:/usr/local/cuda/bin
generator=()
! has_program ninja || generator=(-G Ninja)
preset=${ERGODYN_PRESET:-$(choose_preset)}
[[ ! -f build/$preset/CMakeCache.txt ]] || generator=()
cmake --preset "$preset" "${generator[@]}"

# A compiler takes up to 2 GB.
jobs=$(awk -v n="$(nproc)" '/MemAvailable/ { m = int($2 / 2e6) } END { print m < 1 ? 1 : m < n ? m : n }' /proc/meminfo)
if [[ $1 == test ]]; then
  cmake --build --preset "$preset" --parallel "$jobs"
  ctest --preset "$preset"
else
  cmake --build --preset "$preset" --parallel "$jobs" --target ergodyn-hmf
  plot=()
  ! has_module 'matplotlib, h5py' || plot=(--plot)
  set -x
  "build/$preset/bin/ergodyn-hmf" --particles 131072 --energy 0.69 --m0 0.9 --steps 2000 \
    --measure-every 5 --out build/demo --overwrite "${plot[@]}"
fi
