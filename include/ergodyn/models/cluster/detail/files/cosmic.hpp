// Reads the initial conditions that COSMIC writes for CMC: two tables of pandas, in Hénon's units.
#pragma once

#include <ergodyn/models/cluster/detail/files/frame.hpp>
#include <ergodyn/models/cluster/star_list.hpp>

#include <map>

namespace ergodyn::detail::cluster {

inline Index id_of(double number) {
  require(std::abs(number) < 1e15 && number == std::floor(number), "an id or index is ", number,
          ", which is not a whole number");
  return static_cast<Index>(number);
}

/// Its columns end so.
inline Star star_in(const Frame& frame, const char* ending, std::size_t row) {
  return {frame(concat("m", ending), row), frame(concat("Reff", ending), row),
          id_of(frame(concat("id", ending), row))};
}

/// By their index.
inline std::map<Index, StarSystem> cosmic_binaries(hid_t file) {
  std::map<Index, StarSystem> all;
  if (H5Lexists(file, "CLUS_BINARY_DATA", H5P_DEFAULT) <= 0) return all;
  const Frame pairs(file, "CLUS_BINARY_DATA",
                    {"index", "id1", "k1", "m1", "Reff1", "id2", "k2", "m2", "Reff2", "a", "e"});
  for (std::size_t row = 1; row < pairs.rows(); ++row)
    all[id_of(pairs("index", row))] = {star_in(pairs, "1", row), star_in(pairs, "2", row),
                                       pairs("a", row), pairs("e", row)};
  return all;
}

inline StarList read_cosmic(hid_t file) {
  const Frame objects(file, "CLUS_OBJ_DATA", {"id", "k", "m", "Reff", "r", "vr", "vt", "binind"});
  require(objects.rows() > 2 && objects("r", 0) < 1e-30 && objects("m", objects.rows() - 1) == 0,
          "CLUS_OBJ_DATA must have objects between a first row for the centre and a last one of no "
          "mass");
  require(objects("m", 0) == 0, "it has a central black hole of the mass ", objects("m", 0),
          ", which this model has not");
  const std::map<Index, StarSystem> pairs = cosmic_binaries(file);

  StarList list;
  if (objects.attribute("RTID").value_or(1e6) < 1e6)
    list.tidal_radius = objects.attribute("RTID");  // 1e6 is its none
  double binaries = 0;
  for (std::size_t row = 1; row + 1 < objects.rows(); ++row) {
    StarSystem system{star_in(objects, "", row)};
    const Index index = id_of(objects("binind", row));
    if (index != 0) {
      require(pairs.contains(index), "star ", system.first.id, " is binary ", index,
              ", which CLUS_BINARY_DATA does not have");
      require(system.first.mass > 0, "star ", system.first.id, " has the mass ", system.first.mass,
              "; it must be above 0");
      system = pairs.at(index);
      ++binaries;
    }
    list.objects.push_back({system, objects("r", row), objects("vr", row), objects("vt", row)});
  }
  for (const auto& count :
       {std::pair{"NOBJ", static_cast<double>(list.objects.size())}, {"NBINARY", binaries}}) {
    const double given = objects.attribute(count.first).value_or(count.second);
    require(given == count.second, count.first, " is ", given, ", but there are ", count.second);
  }
  return list;
}

}  // namespace ergodyn::detail::cluster
