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
    libbenchmark-dev) has_header benchmark/benchmark.h ;;
    libomp-dev) compgen -G "/usr/lib/llvm-*/lib/clang/*/include/omp.h" >/dev/null ;;
    lammps) has_program lmp ;;
    python3-mdanalysis) has_module MDAnalysis ;;
    python3-*) has_module "${1#python3-}" ;;
    *) has_program "$1" ;;
  esac
}

can_install() { ((EUID == 0)) && has_program apt-get && grep -qx 'ID=debian' /etc/os-release; }

# provide "NEEDED..." "OPTIONAL...": fails if one of the first is missing and cannot be installed.
provide() {
  local package needed=() missing=()
  for package in $1; do is_present "$package" || needed+=("$package"); done
  missing=("${needed[@]}")
  for package in ${2:-}; do is_present "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0

  if can_install; then
    echo "Installing with apt-get: ${missing[*]}"
    apt-get -qq update || true # an unrelated repository may be down
    DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
    return
  fi
  echo "Missing: ${missing[*]}" >&2
  echo "  On Debian or Ubuntu: sudo apt-get install ${missing[*]}" >&2
  echo "  Elsewhere, install the same libraries, and add their prefix to CMAKE_PREFIX_PATH." >&2
  ((${#needed[@]} == 0)) || { echo "Cannot go on without: ${needed[*]}" >&2 && return 1; }
  echo "Going on without them." >&2
}
