// Reading a cluster's start, and writing its events and snapshots. Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/models/cluster/detail/files/cosmic.hpp>
#include <ergodyn/models/cluster/detail/files/star_table.hpp>
#include <ergodyn/models/cluster/files/recorded.hpp>

namespace ergodyn {

/// The units of a text table of stars.
enum class StarUnits {
  nbody,  ///< any in which G = 1
  astro,  ///< solar masses, parsecs and km/s
};

/// COSMIC's HDF5, a snapshot, or a text table. Masses and lengths stay in the file's units, and
/// velocities are in those that make G = 1. Throws an InputError for what cannot be read;
/// `StarList::validate` finds what cannot be.
inline StarList read_stars(const std::filesystem::path& path, StarUnits units = StarUnits::nbody) {
  const detail::hdf5::Quiet quiet;
  if (!std::filesystem::is_regular_file(path) || H5Fis_hdf5(path.c_str()) <= 0) {
    constexpr double astro_g = 4.300917e-3;  // in pc (km/s)² for a solar mass
    return detail::cluster::read_star_table(path, units == StarUnits::astro ? astro_g : 1);
  }
  require(units == StarUnits::nbody, path.string(),
          ": an HDF5 file has G = 1; units is for tables");
  try {
    const detail::hdf5::Handle file = detail::hdf5::open_file(path);
    return H5Lexists(file.id(), "second_mass", H5P_DEFAULT) > 0
               ? detail::cluster::read_snapshot(file.id())
               : detail::cluster::read_cosmic(file.id());
  } catch (const std::exception& error) {
    throw InputError(concat(path.string(), ": ", error.what()));
  }
}

}  // namespace ergodyn
