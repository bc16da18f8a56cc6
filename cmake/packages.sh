# Finds what is missing, and installs it where that is possible. Sourced by quickstart.sh and CI.
# shellcheck shell=bash

has_program() { command -v "$1" >/dev/null; }

has_header() { # in the compiler's own paths, or under a prefix that CMake would search
  local prefix flags=(-I/usr/include/hdf5/serial)
  for prefix in ${CMAKE_PREFIX_PATH:+${CMAKE_PREFIX_PATH//:/ }} ${HDF5_ROOT:-} ${CONDA_PREFIX:-}; do
    flags+=("-I$prefix/include")
  done
  echo "#if !__has_include(<$1>)
#error
#endif" | "${CXX:-c++}" "${flags[@]}" -E -x c++ - >/dev/null 2>&1
}

has_module() {
  local python
  for python in ${ERGODYN_PYTHON:-python3 /usr/bin/python3}; do
    "$python" -c "import $1" 2>/dev/null && return
  done
  return 1
}

# Whether what that Debian package provides is here, from any source.
is_present() {
  case $1 in
    g++) has_program "${CXX:-c++}" ;;
    make) has_program make || has_program ninja ;;
    libhdf5-dev) has_header hdf5.h || has_program h5pcc ;;
    libopenblas-openmp-dev) [[ $("${CXX:-c++}" -print-file-name=libopenblas.so) == /* ]] ;;
    libopenmpi-dev) has_program mpicxx ;;
    openmpi-bin) has_program mpiexec ;;
    catch2) has_header catch2/catch.hpp || has_header catch2/catch_session.hpp ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    libtomlplusplus-dev) has_header toml++/toml.h ;;
    liblapacke-dev) has_header lapack.h ;;
    libbenchmark-dev) has_header benchmark/benchmark.h ;;
    libhdf5-openmpi-dev) has_program h5pcc ;;
    ninja-build) has_program ninja ;;
    lammps) has_program lmp ;;
    python3-mdanalysis) has_module MDAnalysis ;;
    python3-*) has_module "${1#python3-}" ;;
    *) has_program "$1" ;;
  esac
}

# Prints those of the packages $1 that are missing.
missing_of() {
  local package absent=()
  for package in $1; do is_present "$package" || absent+=("$package"); done
  echo "${absent[*]}"
}

# Installs the packages $1 and then $2 with apt-get: as root, or with sudo if the user agrees.
try_to_install() {
  local as_root=() answer packages
  has_program apt-get || return 0
  if ((EUID != 0)); then
    { [[ -t 0 ]] && has_program sudo; } || return 0
    read -r -p "Install with sudo apt-get: $1 $2? [y/N] " answer || return 0
    [[ $answer == [yY]* ]] || return 0
    as_root=(sudo)
  fi
  echo "Installing with apt-get: $1 $2"
  "${as_root[@]}" apt-get -qq update || true # an unrelated repository may be down
  for packages in "$1" "$2"; do
    # shellcheck disable=SC2086 # a list of names
    [[ -z $packages ]] || "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get -qq install -y --no-install-recommends $packages >/dev/null || true
  done
}

# provide "NEEDED..." "OPTIONAL...": fails if one of the first is missing and cannot be installed.
provide() {
  local needed optional
  needed=$(missing_of "$1")
  optional=$(missing_of "${2:-}")
  # A machine with a folder of downloads probably has no network, and apt-get would wait for it.
  if [[ -n $needed || (-n $optional && -z ${ERGODYN_DOWNLOADS:-}) ]]; then
    try_to_install "$needed" "$optional"
    needed=$(missing_of "$needed")
    optional=$(missing_of "$optional")
  fi
  [[ -n $needed$optional ]] || return 0

  local missing=$needed${needed:+${optional:+ }}$optional
  echo "Missing: $missing" >&2
  echo "  On Debian or Ubuntu: sudo apt-get install $missing" >&2
  echo "  Elsewhere, install the same libraries, and add their prefix to CMAKE_PREFIX_PATH." >&2
  [[ -z $needed ]] || { echo "Cannot go on without: $needed" >&2 && return 1; }
  echo "Going on without them." >&2
}
