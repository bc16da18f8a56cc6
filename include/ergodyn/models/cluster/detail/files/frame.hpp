// A table of pandas, in COSMIC's HDF5.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/io/detail/hdf5_input.hpp>

#include <map>

namespace ergodyn::detail::cluster {

/// Throws an InputError if they would not fit, with the cluster that comes of them.
inline std::vector<double> numbers_of(const hdf5::Dataset& data) {
  const double count = hdf5::count_of(data);
  require_bytes("its numbers", 32 * count, free_host_bytes(), "host");
  std::vector<double> values(static_cast<std::size_t>(count));
  if (!values.empty()) data.read(values.data());
  return values;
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
      const auto data = hdf5::open_numbers(file, block + "_values", H5T_NATIVE_DOUBLE);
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

 private:
  std::string name_;
  std::size_t rows_ = 0;
  std::map<std::string, std::vector<double>> columns_;
  std::map<std::string, std::optional<double>> attributes_;
};

}  // namespace ergodyn::detail::cluster
