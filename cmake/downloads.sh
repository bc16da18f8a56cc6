# Fills the folder of downloads from the system's packages. Sourced by the scripts beside it.
# Apt's lists are kept in a temporary folder, so this needs no root and changes nothing in /etc.
# shellcheck shell=bash

kokkos_archive=kokkos-3.4.01.tar.gz
catch2_archive=catch2.tar.gz
parsers_archive=parsers.tar.gz
# The user's own copy of trilinos_13.2.0.orig.tar.gz, if any.
[[ -z ${ERGODYN_TRILINOS_ARCHIVE:-} ]] || ERGODYN_TRILINOS_ARCHIVE=$(realpath -m "$ERGODYN_TRILINOS_ARCHIVE")

# apt_with_lists TYPE ARGUMENT...: runs apt-get with fresh lists of that type, deb or deb-src.
apt_with_lists() {
  local codename file
  command -v apt-get >/dev/null || return
  # shellcheck source=/dev/null
  codename=$(source /etc/os-release && echo "${UBUNTU_CODENAME:-${VERSION_CODENAME:-}}")
  mkdir -p apt/sources apt/lists/partial apt/cache
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    if grep -qsE "$codename|stable" "$file"; then
      sed -E "/^deb-src/d; s/^deb(\s)/$1\1/; s/^Types:.*/Types: $1/" "$file" >"apt/sources/$(basename "$file")"
    fi
  done
  local options=(-qq -oDir::Etc::SourceList=/dev/null "-oDir::Etc::SourceParts=$PWD/apt/sources"
    "-oDir::State::Lists=$PWD/apt/lists" "-oDir::Cache=$PWD/apt/cache" "-oAPT::Sandbox::User=$(id -un)"
    -oAcquire::Retries=3)
  # A third party's repository may have no sources, which must not stop us.
  apt-get "${options[@]}" update 2>apt/update.log || true
  apt-get "${options[@]}" "${@:2}"
}

# Downloads the source package $1 into the current folder.
apt_source() { apt_with_lists deb-src source --download-only "$1"; }

# Whether the folder $1 holds Kokkos 3.4.01 as Trilinos 13.2.0 ships it. The checksum is of the
# files, since the bytes of an archive depend on the tar and gzip that made it.
is_kokkos_source() {
  [[ $(cd "$1" && find . -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum) == \
    "33a751951cee6efd522ac99db8d4654d5b21b221a78dc7bd13602e8d3acbb369  -" ]]
}

# Each of these functions writes its archive into the current folder.
make_kokkos_archive() {
  local trilinos=${ERGODYN_TRILINOS_ARCHIVE:-}
  if [[ -z $trilinos && -f ../trilinos_13.2.0.orig.tar.gz ]]; then # in the folder of downloads
    trilinos=../trilinos_13.2.0.orig.tar.gz
  elif [[ -z $trilinos ]]; then
    echo "Downloading the source package of Trilinos (166 MB), for the Kokkos in it."
    apt_source trilinos || return
    trilinos=$(echo trilinos_*.orig.tar.*z)
  fi
  mkdir kokkos &&
    tar xf "$trilinos" -C kokkos --no-same-owner --wildcards '*/packages/kokkos/*' --strip-components=3 &&
    is_kokkos_source kokkos && tar czf "$kokkos_archive" kokkos
}

make_catch2_archive() {
  echo "Downloading the source package of Catch2."
  apt_source catch2 && mkdir catch2 &&
    tar xf catch2_*.orig.tar.*z -C catch2 --no-same-owner --strip-components=1 && tar czf "$catch2_archive" catch2
}

# Both libraries are headers alone, so their packages serve any system.
make_parsers_archive() {
  local package
  echo "Downloading the headers of CLI11 and toml++."
  apt_with_lists deb download libcli11-dev libtomlplusplus-dev || return
  for package in ./*.deb; do dpkg-deb --extract "$package" unpacked || return; done
  tar czf "$parsers_archive" -C unpacked/usr include/CLI include/toml++
}

# download FOLDER ARCHIVE MAKE: has the function MAKE write ARCHIVE, unless FOLDER already holds it.
download() (
  is_whole() { gzip --test "$1/$2" 2>/dev/null; }
  ! is_whole "$@" || exit 0
  [[ ! -e $1/$2 ]] || echo "$1/$2 is damaged, and must be downloaded again." >&2
  mkdir -p "$1" && exec 9<"$1" || exit
  flock -n 9 || { echo "Waiting for another download into $1." && flock 9; }
  ! is_whole "$@" || exit 0
  scratch=$(mktemp -d "$1/partial.XXXXXX") || exit
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" && "$3" && mv "$2" ..
)

# download_kokkos FOLDER, where FOLDER is an absolute path.
download_kokkos() {
  download "$1" "$kokkos_archive" make_kokkos_archive && return
  cat >&2 <<MESSAGE
No Kokkos source: $1 has no sound $kokkos_archive, and it could not be
taken from ${ERGODYN_TRILINOS_ARCHIVE:-the source packages of this system}. Do one of these:
  - Run \`cmake/quickstart.sh download FOLDER\` on Debian 12 or 13 or Ubuntu 24.04 with a network,
    copy FOLDER here, and set ERGODYN_DOWNLOADS to it.
  - Install Kokkos, and set Kokkos_ROOT to its prefix if CMake does not find it:
      spack install kokkos +openmp +serial cxxstd=20
      spack install kokkos +openmp +serial cxxstd=20 +cuda +wrapper cuda_arch=90    (for an H100)
      sudo dnf install kokkos-devel    (Fedora)
      brew install kokkos
MESSAGE
  return 1
}

# download_parsers FOLDER, where FOLDER is an absolute path.
download_parsers() {
  download "$1" "$parsers_archive" make_parsers_archive && return
  echo "No CLI11 and toml++: they are not installed, and $1 has no sound $parsers_archive. Install them," >&2
  echo "or run \`cmake/quickstart.sh download FOLDER\` where there is a network, and set ERGODYN_DOWNLOADS to a copy." >&2
  return 1
}

# download_catch2 FOLDER, where FOLDER is an absolute path.
download_catch2() {
  download "$1" "$catch2_archive" make_catch2_archive && return
  echo "No Catch2: it is not installed, and $1 has no sound $catch2_archive. Install it, or run" >&2
  echo "\`cmake/quickstart.sh download FOLDER\` where there is a network, and set ERGODYN_DOWNLOADS to a copy." >&2
  return 1
}
