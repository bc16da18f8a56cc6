// Reads the initial conditions that COSMIC writes for CMC: two tables of pandas, in Hénon's units.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/io/hdf5.hpp>
#include <ergodyn/models/cluster/star_list.hpp>

#include <map>

namespace ergodyn::detail::cluster {

/// Throws an InputError if they would not fit, with the cluster that comes of them.
inline std::vector<double> numbers_of(const hdf5::Dataset& data) {
  double count = 1;
  for (const hsize_t extent : data.shape()) count *= static_cast<double>(extent);
  require_bytes("its numbers", 32 * count, free_host_bytes(), "host");
  std::vector<double> values(static_cast<std::size_t>(count));
  if (!values.empty()) data.read(values.data());
  return values;
}

inline Index id_of(double number) {
  require(std::abs(number) < 1e15 && number == std::floor(number), "an id or index is ", number,
          ", which is not a whole number");
  return static_cast<Index>(number);
}

/// pandas keeps a block of columns for each type of number.
class Frame {
 public:
  /// `usual` are the columns of a block that does not name them.
  Frame(hid_t file, const std::string& name, const std::vector<std::string>& usual) : name_(name) {
    const auto has = [&](const std::string& part) {
      return H5Lexists(file, part.c_str(), H5P_DEFAULT) > 0;
    };
    require(has(name), "it has no ", name, ", so it is neither COSMIC's nor a snapshot");
    for (int b = 0; b == 0 || has(concat(name, "/block", b, "_values")); ++b) {
      const std::string block = concat(name, "/block", b);
      const auto data = hdf5::Dataset::open_as(file, block + "_values", H5T_NATIVE_DOUBLE);
      const std::vector<std::string> titles =
          has(block + "_items") ? hdf5::Dataset::open_as(file, block + "_items", H5T_C_S1).texts()
                                : usual;
      require(data.shape().size() == 2 && data.shape()[1] == titles.size() &&
                  (b == 0 || data.shape()[0] == rows_),
              block, "_values must be a table with the columns ", join(titles, ", "));
      rows_ = data.shape()[0];
      const std::vector<double> values = numbers_of(data);
      for (std::size_t k = 0; k < values.size(); ++k)
        columns_[titles[k % titles.size()]].push_back(values[k]);
      if (b > 0) continue;
      for (const char* key : {"NOBJ", "NBINARY", "RTID"}) attributes_[key] = data.attribute(key);
    }
  }

  std::size_t rows() const { return rows_; }
  std::optional<double> attribute(const std::string& key) const { return attributes_.at(key); }

  double operator()(const std::string& column, std::size_t row) const {
    const auto found = columns_.find(column);
    require(found != columns_.end(), name_, " has no column '", column, "'");
    return found->second.at(row);
  }

  /// Those columns end so.
  Star star(const char* ending, std::size_t row) const {
    return {(*this)(concat("m", ending), row), (*this)(concat("Reff", ending), row),
            id_of((*this)(concat("id", ending), row))};
  }

 private:
  std::string name_;
  std::size_t rows_ = 0;
  std::map<std::string, std::vector<double>> columns_;
  std::map<std::string, std::optional<double>> attributes_;
};

/// By their index.
inline std::map<Index, StarSystem> cosmic_binaries(hid_t file) {
  std::map<Index, StarSystem> all;
  if (H5Lexists(file, "CLUS_BINARY_DATA", H5P_DEFAULT) <= 0) return all;
  const Frame pairs(file, "CLUS_BINARY_DATA",
                    {"index", "id1", "k1", "m1", "Reff1", "id2", "k2", "m2", "Reff2", "a", "e"});
  for (std::size_t row = 1; row < pairs.rows(); ++row)
    all[id_of(pairs("index", row))] = {pairs.star("1", row), pairs.star("2", row), pairs("a", row),
                                       pairs("e", row)};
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
    StarSystem system{objects.star("", row)};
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
