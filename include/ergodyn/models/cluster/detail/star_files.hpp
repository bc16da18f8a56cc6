// The three file formats from which a star cluster can start: a text table of single stars, the
// HDF5 file that the population-synthesis code COSMIC writes for the Cluster Monte Carlo code
// (CMC), and ergodyn's own HDF5 snapshots. `read_stars` in files.hpp chooses among them.
//
// The readers check the form of a file, and throw an InputError if it is wrong. The physical values
// are left to StarList::validate.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/io/detail/hdf5.hpp>
#include <ergodyn/io/table.hpp>
#include <ergodyn/models/cluster/star_list.hpp>

#include <map>

namespace ergodyn::detail::cluster {

/// Reads single stars from a text table with the columns m, r, vr, vt, or m, x, y, z, vx, vy, vz.
/// A table with a header may have the stars' radii too. Cartesian values are taken relative to the
/// centre of mass. Stars are numbered by their rows, from 1. `gravity` is G in the table's units,
/// and velocities are divided by √G to make G = 1.
inline StarList read_star_table(const std::filesystem::path& path, double gravity) {
  const ColumnNames mass_names{"m", "mass"};
  const std::vector<ColumnNames> xyz{mass_names,    {"x"},         {"y"},        {"z"},
                                     {"vx", "v_x"}, {"vy", "v_y"}, {"vz", "v_z"}};
  const std::vector<ColumnNames> polar{mass_names,
                                       {"r", "radius"},
                                       {"vr", "v_r", "radial_velocity"},
                                       {"vt", "v_t", "tangential_velocity"}};
  // Forms 0 and 1 have the stars' radii too, and need a header. The even forms are Cartesian.
  std::vector<TableForm> forms{{xyz, false, false}, {polar, false, false}, {xyz}, {polar}};
  for (const std::size_t k : {0U, 1U})
    forms[k].columns.push_back({"size", "reff", "star_radius", "stellar_radius"});
  const TextTable table = read_any_table(path, forms);
  const std::vector<std::vector<double>>& columns = table.columns;
  const auto vector_at = [&](std::size_t c, std::size_t row) {
    return Vector3{columns[c][row], columns[c + 1][row], columns[c + 2][row]};
  };
  const bool cartesian = table.form % 2 == 0;
  const bool has_sizes = table.form < 2;

  double total = 0;
  Vector3 moment{};
  Vector3 momentum{};
  for (std::size_t row = 0; cartesian && row < columns[0].size(); ++row) {
    const double m = std::max(0.0, columns[0][row]);
    total += m;
    moment = plus_times(moment, m, vector_at(1, row));
    momentum = plus_times(momentum, m, vector_at(4, row));
  }
  const double root_g = std::sqrt(gravity);
  StarList list;
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    Vector3 spherical = vector_at(1, row);  // r, vr, vt
    if (cartesian) {
      const Vector3 x = plus_times(vector_at(1, row), total > 0 ? -1 / total : 0, moment);
      const Vector3 v = plus_times(vector_at(4, row), total > 0 ? -1 / total : 0, momentum);
      const double r = std::sqrt(squared(x));
      spherical = r > 0 ? Vector3{r, dot(x, v) / r, std::sqrt(squared(cross(x, v))) / r}
                        : Vector3{0, std::sqrt(squared(v)), 0};
    }
    const Star star{columns[0][row], has_sizes ? columns.back()[row] : 0,
                    static_cast<Index>(row) + 1};
    list.objects.push_back({{star}, spherical[0], spherical[1] / root_g, spherical[2] / root_g});
  }
  return list;
}

/// Whether an HDF5 file has a dataset or a group of that name.
inline bool contains(hid_t file, const std::string& name) {
  return H5Lexists(file, name.c_str(), H5P_DEFAULT) > 0;
}

/// Reads a whole dataset as doubles. Throws an InputError if the host lacks the memory for them and
/// for the list that is made of them.
inline std::vector<double> read_doubles(const hdf5::Dataset& data) {
  constexpr double bytes_per_number = 32;
  const double count = hdf5::count_of(data);
  require_bytes("the file's numbers", bytes_per_number * count, free_host_bytes(), "host");
  std::vector<double> values(static_cast<std::size_t>(count));
  if (!values.empty()) data.read(values.data());
  return values;
}

/// Converts an id or an index that was read as a double. Throws an InputError unless it is whole.
inline Index to_id(double number) {
  require(std::abs(number) < 1e15 && number == std::floor(number), "an id or index is ", number,
          ", which is not a whole number");
  return static_cast<Index>(number);
}

/// A pandas DataFrame in one of COSMIC's files. pandas stores the columns of each numeric type as a
/// matrix `blockN_values`, with their names in `blockN_items`.
class DataFrame {
 public:
  /// Reads the group `name`. A block that does not name its columns must have `default_columns`.
  DataFrame(hid_t file, const std::string& name, const std::vector<std::string>& default_columns)
      : name_(name) {
    require(contains(file, name), "the file has no ", name,
            ", so it is neither from COSMIC nor a snapshot");
    for (int b = 0; b == 0 || contains(file, concat(name, "/block", b, "_values")); ++b) {
      const std::string block = concat(name, "/block", b);
      const auto data = hdf5::open_numbers(file, block + "_values", H5T_NATIVE_DOUBLE);
      const std::vector<std::string> titles =
          contains(file, block + "_items")
              ? hdf5::Dataset::open_as(file, block + "_items", H5T_C_S1).texts()
              : default_columns;
      require(data.shape().size() == 2 && data.shape()[1] == titles.size() &&
                  (b == 0 || data.shape()[0] == rows_),
              block, "_values must be a table with the columns ", join(titles, ", "));
      rows_ = data.shape()[0];
      const std::vector<double> values = read_doubles(data);
      for (std::size_t k = 0; k < values.size(); ++k)
        columns_[titles[k % titles.size()]].push_back(values[k]);
      if (b > 0) continue;
      for (const char* key : {"NOBJ", "NBINARY", "RTID", "MCLUS", "RVIR", "Z"})
        attributes_[key] = data.attribute(key);
    }
  }

  std::size_t rows() const { return rows_; }
  /// NOBJ, NBINARY, RTID, MCLUS, RVIR or Z, which COSMIC attaches to the first block.
  std::optional<double> attribute(const std::string& key) const { return attributes_.at(key); }

  /// One cell. Throws an InputError if there is no such column.
  double operator()(const std::string& column, std::size_t row) const {
    const auto found = columns_.find(column);
    require(found != columns_.end(), name_, " has no column '", column, "'");
    return found->second.at(row);
  }

  /// The star in the columns m, Reff and id of a row. In a binary their names end in "1" or "2".
  Star star(const std::string& suffix, std::size_t row) const {
    const DataFrame& cell = *this;
    return {cell("m" + suffix, row), cell("Reff" + suffix, row), to_id(cell("id" + suffix, row))};
  }

 private:
  std::string name_;
  std::size_t rows_ = 0;
  std::map<std::string, std::vector<double>> columns_;
  std::map<std::string, std::optional<double>> attributes_;
};

/// Reads a COSMIC file, which is in Hénon's units, and gives their size in solar masses and
/// parsecs. Its first and last rows of objects are not stars: they stand for the centre, with any
/// central black hole, and for infinity.
inline StarList read_cosmic(hid_t file) {
  constexpr double no_tidal_radius = 1e6;  // the value of RTID for an isolated cluster
  const DataFrame objects(file, "CLUS_OBJ_DATA",
                          {"id", "k", "m", "Reff", "r", "vr", "vt", "binind"});
  require(objects.rows() > 2 && objects("r", 0) < 1e-30 && objects("m", objects.rows() - 1) == 0,
          "CLUS_OBJ_DATA must have a row for the centre, the objects, and a last row of no mass");
  require(objects("m", 0) == 0, "the file has a central black hole of the mass ", objects("m", 0),
          ", which this model does not support");

  std::map<Index, StarSystem> binaries;  // by the index that an object's `binind` refers to
  if (contains(file, "CLUS_BINARY_DATA")) {
    const DataFrame frame(
        file, "CLUS_BINARY_DATA",
        {"index", "id1", "k1", "m1", "Reff1", "id2", "k2", "m2", "Reff2", "a", "e"});
    for (std::size_t row = 1; row < frame.rows(); ++row)  // row 0 is a placeholder
      binaries[to_id(frame("index", row))] = {frame.star("1", row), frame.star("2", row),
                                              frame("a", row), frame("e", row)};
  }

  StarList list;
  if (objects.attribute("RTID").value_or(no_tidal_radius) < no_tidal_radius)
    list.tidal_radius = objects.attribute("RTID");
  const ClusterUnits units{objects.attribute("MCLUS").value_or(0),
                           objects.attribute("RVIR").value_or(0)};
  if (units.mass > 0 && units.length > 0) list.units = units;
  list.metallicity = objects.attribute("Z");
  double binary_count = 0;
  for (std::size_t row = 1; row + 1 < objects.rows(); ++row) {
    StarSystem system{objects.star("", row)};
    const Index index = to_id(objects("binind", row));
    if (index != 0) {
      require(binaries.contains(index), "star ", system.first.id, " is binary ", index,
              ", which CLUS_BINARY_DATA does not have");
      require(system.first.mass > 0, "star ", system.first.id, " has the mass ", system.first.mass,
              "; it must be above 0");
      system = binaries.at(index);
      ++binary_count;
    }
    list.objects.push_back({system, objects("r", row), objects("vr", row), objects("vt", row)});
  }
  const auto require_count = [&](const char* attribute, double found) {
    const double stated = objects.attribute(attribute).value_or(found);
    require(stated == found, attribute, " is ", stated, ", but there are ", found);
  };
  require_count("NOBJ", static_cast<double>(list.objects.size()));
  require_count("NBINARY", binary_count);
  return list;
}

/// Calls `visit(name, member)` for each dataset of a snapshot that has a value for every object.
/// `member(object)` returns the address of that value in a ClusterObject. The datasets of the
/// stars' lives are included only `with_lives`.
template <class Visit>
void for_each_snapshot_column(bool with_lives, const Visit& visit) {
  visit("radius", [](auto& object) { return &object.radius; });
  visit("radial_velocity", [](auto& object) { return &object.radial_velocity; });
  visit("tangential_velocity", [](auto& object) { return &object.tangential_velocity; });
  visit("semi_major_axis", [](auto& object) { return &object.system.semi_major_axis; });
  visit("eccentricity", [](auto& object) { return &object.system.eccentricity; });
  for (const bool second : {false, true}) {
    const std::string prefix = second ? "second_" : "";
    const auto star = [second](auto& object) {
      return second ? &object.system.second : &object.system.first;
    };
    visit(prefix + "mass", [star](auto& object) { return &star(object)->mass; });
    visit(prefix + "size", [star](auto& object) { return &star(object)->radius; });
    visit(prefix + "id", [star](auto& object) { return &star(object)->id; });
    if (!with_lives) continue;
    const int k = second ? 1 : 0;
    visit(prefix + "type", [k](auto& object) { return &object.lives[k].type; });
    for (const auto& [name, member] : {std::pair{"initial_mass", &StarLife::initial_mass},
                                       {"age", &StarLife::age},
                                       {"luminosity", &StarLife::luminosity},
                                       {"core_mass", &StarLife::core_mass},
                                       {"remnant_age", &StarLife::remnant_age}})
      visit(prefix + name,
            [k, member = member](auto& object) { return &(object.lives[k].*member); });
  }
}

/// Reads a file that `write_stars` wrote. A running cluster may have unbound stars or be out of
/// equilibrium, so the list allows both.
inline StarList read_snapshot(hid_t file) {
  StarList list{.unbound_may_escape = true, .may_be_out_of_equilibrium = true};
  for_each_snapshot_column(contains(file, "initial_mass"), [&](const std::string& name,
                                                               const auto& member) {
    const hdf5::Dataset data = hdf5::open_numbers(file, name, H5T_NATIVE_DOUBLE);
    require(!data.shape().empty() && hdf5::count_of(data) == static_cast<double>(data.shape()[0]),
            name, " has the shape (", join(data.shape(), ", "), "); it must be a list");
    const std::vector<double> values = read_doubles(data);
    if (name == "radius") list.objects.resize(values.size());
    require(values.size() == list.objects.size(), name, " has ", values.size(),
            " values, but radius has ", list.objects.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if constexpr (std::same_as<decltype(member(list.objects[i])), Index*>) {
        *member(list.objects[i]) = to_id(values[i]);
      } else if constexpr (std::same_as<decltype(member(list.objects[i])), StellarType*>) {
        require_within<Index>(name, to_id(values[i]), 0, std::ssize(stellar_type_names) - 1);
        *member(list.objects[i]) = static_cast<StellarType>(to_id(values[i]));
      } else {
        *member(list.objects[i]) = values[i];
      }
    }
  });
  const auto number = [&](const std::string& name) {
    const hdf5::Dataset data = hdf5::open_numbers(file, name, H5T_NATIVE_DOUBLE);
    require(hdf5::count_of(data) == 1, name, " must be one number");
    return read_doubles(data)[0];
  };
  if (contains(file, "tidal_radius")) list.tidal_radius = number("tidal_radius");
  if (contains(file, "metallicity")) list.metallicity = number("metallicity");
  if (contains(file, "mass_unit_msun"))
    list.units = ClusterUnits{number("mass_unit_msun"), number("length_unit_pc")};
  return list;
}

}  // namespace ergodyn::detail::cluster
