#!/usr/bin/env bash
# cmake/quickstart.sh demo             builds ergodyn-hmf, runs a simulation and plots it
# cmake/quickstart.sh test [--quick]   builds everything and runs the tests; with --quick it leaves
#                                      out the slow statistical cases, and programs that no test runs
# cmake/quickstart.sh test PART...     the same for only those parts, such as md or ising
# cmake/quickstart.sh download FOLDER  fills FOLDER for a machine with no network; there, set
#                                      ERGODYN_DOWNLOADS=FOLDER
#
# On Debian and Ubuntu it installs what is missing, as root or after asking to use sudo. It uses your
# Kokkos if CMake finds one (Kokkos_ROOT, CMAKE_PREFIX_PATH), and else builds one under build/deps.
# ERGODYN_PRESET=release, cuda or sanitize overrides its choice of preset.
set -euo pipefail
usage() { sed -n '2,11s/^# \?//p' "$0" >&2 && exit 2; }

command=${1:-}
quick=false
parts=()
case $command in
  demo) (($# == 1)) || usage ;;
  download) [[ $# -eq 2 && $2 != -* ]] || usage ;;
  test)
    for word in "${@:2}"; do
      case $word in
        --quick) quick=true ;;
        -*) usage ;;
        *) parts+=("$word") ;;
      esac
    done
    ;;
  *) usage ;;
esac

source "$(dirname "$0")/downloads.sh"
source "$(dirname "$0")/packages.sh"
if [[ $command == download ]]; then
  folder=$(realpath -m "$2")
  download_kokkos "$folder"
  download_parsers "$folder"
  download_catch2 "$folder"
  echo "$folder is ready. Where there is no network, set ERGODYN_DOWNLOADS to a copy of it."
  exit
fi

# Paths that the user gave are relative to the user's folder.
for name in ERGODYN_DOWNLOADS ERGODYN_REFERENCE_DATA; do
  [[ -z ${!name:-} ]] || export "$name=$(realpath -m -- "${!name}")"
done
[[ -d ${ERGODYN_DOWNLOADS:-.} ]] || { echo "ERGODYN_DOWNLOADS is $ERGODYN_DOWNLOADS, which is no folder." >&2 && exit 2; }
cd "$(dirname "$0")/.."

needed="g++ make cmake libhdf5-dev"
optional="libcli11-dev libtomlplusplus-dev libopenmpi-dev openmpi-bin python3-matplotlib python3-h5py"
if [[ $command == test ]]; then
  needed+=" python3"
  optional+=" catch2 libbenchmark-dev libopenblas-openmp-dev liblapacke-dev"
fi
provide "$needed" "$optional"
export ERGODYN_DOWNLOADS=${ERGODYN_DOWNLOADS:-$PWD/build/deps/downloads}
[[ $command != test ]] || is_present catch2 || download_catch2 "$ERGODYN_DOWNLOADS"
[[ -z $(missing_of "libcli11-dev libtomlplusplus-dev") ]] || download_parsers "$ERGODYN_DOWNLOADS"

has_program nvcc || PATH+=:/usr/local/cuda/bin
generator=()
! has_program ninja || generator=(-G Ninja)
preset=${ERGODYN_PRESET:-}
option=
if [[ -z $preset ]]; then
  rm -rf build/probe
  cmake -S cmake/probe -B build/probe "${generator[@]}" >/dev/null
  read -r preset option <build/probe/choice
fi
[[ ! -f build/$preset/CMakeCache.txt ]] || generator=()
cmake --preset "$preset" "${generator[@]}" ${option:+"$option"}

# A compiler takes up to 2 GB.
jobs=$(awk -v n="$(nproc)" '/MemAvailable/ { m = int($2 / 2e6) } END { print m < 1 ? 1 : m < n ? m : n }' /proc/meminfo)
build() { cmake --build --preset "$preset" --parallel "$jobs" --target "$@"; }

if [[ $command == demo ]]; then
  build ergodyn-hmf
  plot=()
  ! has_module 'matplotlib, h5py' || plot=(--plot)
  set -x
  exec "build/$preset/bin/ergodyn-hmf" --particles 131072 --energy 0.69 --m0 0.9 --steps 2000 \
    --measure-every 5 --out build/demo --overwrite "${plot[@]}"
fi

targets=(all)
filters=()
if $quick; then
  targets=(all-tests)
  filters=(--label-exclude slow)
fi
if ((${#parts[@]} > 0)); then
  known=$(ctest --test-dir "build/$preset" --print-labels | sed -n '/^  slow$/d; s/^  //p')
  for part in "${parts[@]}"; do
    grep -qxF -e "$part" <<<"$known" || { echo "There is no part '$part'. There are: ${known//$'\n'/ }" >&2 && exit 2; }
  done
  targets=("${parts[@]/%/-tests}")
  filters+=(--label-regex "^($(IFS='|' && echo "${parts[*]}"))\$")
fi
build "${targets[@]}"
[[ $preset != cuda ]] || jobs=$((jobs < 8 ? jobs : 8)) # each test holds some of the GPU's memory
ctest --preset "$preset" --parallel "$jobs" "${filters[@]}"
