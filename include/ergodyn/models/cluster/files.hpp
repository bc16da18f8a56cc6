// Reading a cluster's start, and writing its events and snapshots. Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/models/cluster/files/cosmic.hpp>
#include <ergodyn/models/cluster/files/recorded.hpp>
#include <ergodyn/models/cluster/files/star_table.hpp>

namespace ergodyn {

/// COSMIC's HDF5, a snapshot, or a text table, in the file's own units. Throws an InputError for
/// what cannot be read; `StarList::validate` finds what cannot be.
inline StarList read_stars(const std::filesystem::path& path) {
  const detail::hdf5::Quiet quiet;
  if (!std::filesystem::is_regular_file(path) || H5Fis_hdf5(path.c_str()) <= 0)
    return detail::cluster::read_star_table(path);
  try {
    const detail::hdf5::Handle file = detail::hdf5::open_file(path);
    return H5Lexists(file.id(), "second_mass", H5P_DEFAULT) > 0
               ? detail::cluster::read_snapshot(file.id())
               : detail::cluster::read_cosmic(file.id());
  } catch (const std::exception& error) {
    throw InputError(detail::concat(path.string(), ": ", error.what()));
  }
}

}  // namespace ergodyn
