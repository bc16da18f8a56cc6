// Datasets of an HDF5 file that another program wrote. Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/io/detail/hdf5.hpp>

namespace ergodyn::detail::hdf5 {

/// Throws an InputError unless it is a dataset of numbers.
inline Handle open_numeric(hid_t group, const std::string& name) {
  const hid_t id = H5Dopen2(group, name.c_str(), H5P_DEFAULT);
  require(id >= 0, "it has no dataset '", name, "'");
  Handle data(id, name);
  const H5T_class_t kind = H5Tget_class(Handle(H5Dget_type(id), name).id());
  require(kind == H5T_INTEGER || kind == H5T_FLOAT, name, " must hold plain numbers");
  return data;
}

inline double count_of(const Dataset& data) {
  double count = 1;
  for (const hsize_t extent : data.shape()) count *= static_cast<double>(extent);
  return count;
}

/// To be read as that type. A shape costs a file nothing, and HDF5 reads zeros where nothing was
/// written, so this throws an InputError unless the numbers are there, however well compressed.
inline Dataset open_numbers(hid_t group, const std::string& name, hid_t type) {
  const Handle stored = open_numeric(group, name);
  const bool elsewhere =
      H5Pget_layout(Handle(H5Dget_create_plist(stored.id()), name).id()) == H5D_VIRTUAL;
  const auto bytes = static_cast<double>(H5Dget_storage_size(stored.id()));
  Dataset data = Dataset::open_as(group, name, type);
  require(elsewhere || count_of(data) <= 1024 * bytes, name, " claims ", count_of(data),
          " numbers, and the file has ", bytes, " bytes of them");
  return data;
}

}  // namespace ergodyn::detail::hdf5
