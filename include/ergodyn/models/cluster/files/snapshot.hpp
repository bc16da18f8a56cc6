// A StarList in HDF5, as a list for each column.
#pragma once

#include <ergodyn/io/detail/file.hpp>
#include <ergodyn/models/cluster/detail/files/cosmic.hpp>

namespace ergodyn {
namespace detail::cluster {

/// Calls `visit(name, member)`, where `member(object)` refers to that of an object.
template <class Visit>
void for_each_column(const Visit& visit) {
  visit(
      "radius", [](auto& one) -> auto& { return one.radius; });
  visit(
      "radial_velocity", [](auto& one) -> auto& { return one.radial_velocity; });
  visit(
      "tangential_velocity", [](auto& one) -> auto& { return one.tangential_velocity; });
  visit(
      "semi_major_axis", [](auto& one) -> auto& { return one.system.semi_major_axis; });
  visit(
      "eccentricity", [](auto& one) -> auto& { return one.system.eccentricity; });
  for (const bool second : {false, true}) {
    const std::string prefix = second ? "second_" : "";
    const auto star = [second](auto& one) {
      return second ? &one.system.second : &one.system.first;
    };
    visit(
        prefix + "mass", [star](auto& one) -> auto& { return star(one)->mass; });
    visit(
        prefix + "size", [star](auto& one) -> auto& { return star(one)->radius; });
    visit(
        prefix + "id", [star](auto& one) -> auto& { return star(one)->id; });
  }
}

inline StarList read_snapshot(hid_t file) {
  StarList list{.unbound_may_escape = true, .may_be_out_of_equilibrium = true};
  for_each_column([&](const std::string& name, const auto& member) {
    const hdf5::Dataset data = hdf5::open_numbers(file, name, H5T_NATIVE_DOUBLE);
    require(!data.shape().empty() && hdf5::count_of(data) == static_cast<double>(data.shape()[0]),
            name, " has the shape (", join(data.shape(), ", "), "); it must be a list");
    const std::vector<double> values = numbers_of(data);
    if (name == "radius") list.objects.resize(values.size());
    require(values.size() == list.objects.size(), name, " has ", values.size(),
            " values, and radius ", list.objects.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if constexpr (std::same_as<decltype(member(list.objects[i])), Index&>) {
        member(list.objects[i]) = id_of(values[i]);
      } else {
        member(list.objects[i]) = values[i];
      }
    }
  });
  if (H5Lexists(file, "tidal_radius", H5P_DEFAULT) > 0) {
    const hdf5::Dataset data = hdf5::open_numbers(file, "tidal_radius", H5T_NATIVE_DOUBLE);
    require(hdf5::count_of(data) == 1, "tidal_radius must be one number");
    data.read(&list.tidal_radius.emplace());
  }
  return list;
}

}  // namespace detail::cluster

inline void write_stars(const std::filesystem::path& path, const StarList& list, double time = 0) {
  namespace hdf5 = detail::hdf5;
  const hdf5::Quiet quiet;
  detail::replace_file(path, [&](const std::filesystem::path& aside) {
    hdf5::Handle file = hdf5::create_file(aside);
    const auto write = [&](const std::string& name, hid_t type, const hdf5::Dataset::Shape& shape,
                           const void* values) {
      auto data = hdf5::Dataset::create(file.id(), name, type, shape);
      if (values != nullptr) data.write(values);
      data.close();
    };
    write("time", H5T_NATIVE_DOUBLE, {}, &time);
    if (list.tidal_radius) write("tidal_radius", H5T_NATIVE_DOUBLE, {}, &*list.tidal_radius);
    detail::cluster::for_each_column([&](const std::string& name, const auto& member) {
      using T = std::remove_cvref_t<decltype(member(list.objects[0]))>;
      std::vector<T> values;
      values.reserve(list.objects.size());
      for (const ClusterObject& object : list.objects) values.push_back(member(object));
      write(name, std::same_as<T, Index> ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE,
            hdf5::Dataset::Shape(1, values.size()), values.data());
    });
    file.close();
  });
}

}  // namespace ergodyn
