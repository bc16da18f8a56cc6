// Reads a three-dimensional velocity model in the netCDF-4 format of the Earth Model Collaboration
// (EMC) of IRIS, for read_earth. Such a file is HDF5, with the coordinate variables latitude,
// longitude and depth, and attributes that follow the CF conventions.
#pragma once

#include <ergodyn/io/text.hpp>
#include <ergodyn/models/seismic/detail/earth_grid.hpp>
#include <ergodyn/models/seismic/detail/geographic_window.hpp>

#include <memory>

namespace ergodyn::detail::seismic {

/// Reads the file into an EarthGrid in SI units, whose axes are latitude, longitude and depth.
class EmcReader {
 public:
  explicit EmcReader(const std::filesystem::path& path) : file_(hdf5::open_file(path)) {
    for (const std::string& name : hdf5::names_in(file_.id())) names_[lower_case(name)] = name;
  }

  /// Whether the file is in latitude and longitude, and not a Cartesian grid.
  bool is_geographic() const {
    return !name_of({"latitude", "lat"}).empty() && !(names_.contains("x") && names_.contains("z"));
  }

  /// A missing value becomes NaN, unless it is above the ground of its column.
  EarthGrid read() && {
    read_axis(0, {"latitude", "lat"});
    read_axis(1, {"longitude", "lon"});
    read_axis(2, {"depth"});
    require(grid_.axes[0].front() >= -90 && grid_.axes[0].back() <= 90 &&
                grid_.axes[1].front() >= -360 && grid_.axes[1].back() <= 720,
            "its latitudes and longitudes must be in degrees");
    constexpr double max_arrays = 7;  // five properties, and two while one is read
    require_bytes("its values", sizeof(float) * max_arrays * static_cast<double>(count()),
                  free_host_bytes(), "host");
    auto& properties = grid_.properties;
    properties.push_back(speed("vp", 4.0 / 5));
    properties.push_back(speed("vs", 1.0 / 3));
    properties.push_back(in_si({"rho", "density", "rhofinal"}));
    const std::string qs = name_of({"qs", "qmu"});
    const std::string qp = name_of({"qp"});
    require(!qs.empty() || name_of({"qp", "q"}).empty(), "it has a Q, but no variable qs or qmu");
    if (qs.empty()) return std::move(grid_);
    properties.push_back(values(qp.empty() ? qs : qp));
    properties.push_back(values(qs));
    for (std::size_t k = 0; k < count(); ++k) {
      // With no loss in compression, 1/Qp = (4/3) (Vs/Vp)² / Qs.
      const float ratio = properties[0][k] / properties[1][k];
      if (qp.empty()) properties[3][k] *= properties[1][k] == 0 ? 0 : 0.75F * ratio * ratio;
      for (float* const q : {&properties[3][k], &properties[4][k]})
        *q = *q == 0 ? EarthGrid::max_q : std::min(*q, EarthGrid::max_q);
    }
    return std::move(grid_);
  }

 private:
  using Names = std::vector<std::string>;

  /// The file's spelling of the first of these variables that it has, or "".
  std::string name_of(const Names& aliases) const {
    for (const std::string& alias : aliases) {
      if (names_.contains(alias)) return names_.at(alias);
    }
    return "";
  }

  std::string required(const Names& aliases) const {
    require(!name_of(aliases).empty(), "it has no variable '", aliases[0],
            "'; a model needs latitude, longitude, depth, vp, vs and rho");
    return name_of(aliases);
  }

  std::size_t count() const {
    return grid_.axes[0].size() * grid_.axes[1].size() * grid_.axes[2].size();
  }

  void read_axis(std::size_t axis, const Names& aliases) {
    const std::string name = axis_names_[axis] = required(aliases);
    const hdf5::Dataset data = hdf5::open_numbers(file_.id(), name, H5T_NATIVE_DOUBLE);
    std::vector<double> points = read_coordinates(data, name);
    if (axis == 2) {
      // The EMC's depths are in km. A unit may have a remark, as in "km (bsl)".
      const std::string text = lower_case(data.text_attribute("units").value_or("km"));
      const std::string unit = text.substr(0, text.find_first_of(" ("));
      const bool in_km = unit == "km" || unit.starts_with("kilomet");
      require(in_km || unit == "m" || unit.starts_with("met"), name, " is in '", text,
              "'; it must be in km or m");
      const bool up = lower_case(data.text_attribute("positive").value_or("")) == "up";
      for (double& point : points) point *= (in_km ? 1000 : 1) * (up ? -1 : 1);
    }
    reversed_[axis] = points[0] > points[1];
    if (reversed_[axis]) std::reverse(points.begin(), points.end());
    require_increasing(points, name);
    grid_.axes[axis] = std::move(points);
  }

  /// The distance in a variable's storage between neighbours along each axis of the grid.
  std::array<std::size_t, 3> strides_of(const hdf5::Dataset& data, const std::string& name) const {
    Names order = data.dimension_names();
    if (order.empty()) order = {axis_names_[2], axis_names_[0], axis_names_[1]};
    bool fits = data.shape().size() == 3 && order.size() == 3 &&
                std::is_permutation(order.begin(), order.end(), axis_names_.begin());
    std::array<std::size_t, 3> strides{};
    for (std::size_t k = 3, stride = 1; fits && k-- > 0; stride *= data.shape()[k]) {
      const auto axis = to_size(std::find(axis_names_.begin(), axis_names_.end(), order[k]) -
                                axis_names_.begin());
      strides[axis] = stride;
      fits = data.shape()[k] == grid_.axes[axis].size();
    }
    require(fits, name, " has the shape (", join(data.shape(), ", "),
            "); it must have a value for each depth, latitude and longitude");
    return strides;
  }

  /// A variable's values, unpacked and in the order of EarthGrid.
  std::vector<float> values(const std::string& name) const {
    const hdf5::Dataset data = hdf5::open_numbers(file_.id(), name, H5T_NATIVE_FLOAT);
    const std::array<std::size_t, 3> strides = strides_of(data, name);
    const std::string unit = lower_case(data.text_attribute("units").value_or(""));
    require(unit.find('%') == std::string::npos && !unit.starts_with("percent"), name,
            " is a perturbation in percent; the model must have absolute values");
    std::vector<float> stored(count());
    data.read(stored.data());
    constexpr double default_fill = 9.969209968386869e36;  // netCDF's, for unwritten values
    const double fill = data.attribute("_FillValue").value_or(default_fill);
    const double missing = data.attribute("missing_value").value_or(fill);
    const double scale = data.attribute("scale_factor").value_or(1);
    const double offset = data.attribute("add_offset").value_or(0);
    const auto is = [](float value, double mark) {
      return std::abs(value - mark) <= 1e-7 * std::abs(mark);
    };
    std::vector<float> all(count());
    for (std::size_t k = 0; k < all.size(); ++k) {
      std::size_t from = 0;
      for (std::size_t axis = 0, rest = k; axis < 3; rest /= grid_.axes[axis++].size()) {
        const std::size_t index = rest % grid_.axes[axis].size();
        from += strides[axis] * (reversed_[axis] ? grid_.axes[axis].size() - 1 - index : index);
      }
      const float value = stored[from];
      all[k] = is(value, fill) || is(value, missing)
                   ? NAN
                   : static_cast<float>(std::clamp(scale * value + offset, -1e30, 1e30));
      require(!(all[k] < 0), name, " has the value ", all[k],
              "; it must be an absolute value, and not a perturbation");
    }
    extend_upward(all);
    return all;
  }

  /// Gives the nodes in the air, which have no value, that of the ground below. A column that
  /// begins with a gap deeper than any sea is left as it is.
  void extend_upward(std::vector<float>& all) const {
    constexpr double max_ground_depth = 11000;
    const std::size_t plane = grid_.axes[0].size() * grid_.axes[1].size();
    for (std::size_t column = 0; column < plane; ++column) {
      std::size_t first = column;
      while (first < all.size() && std::isnan(all[first])) first += plane;
      if (first >= all.size() || grid_.axes[2][first / plane] > max_ground_depth) continue;
      for (std::size_t k = column; k < first; k += plane) all[k] = all[first];
    }
  }

  /// A speed or a density. Its unit is told by its size, since files spell units in many ways.
  std::vector<float> in_si(const Names& aliases) const {
    std::vector<float> all = values(required(aliases));
    if (std::none_of(all.begin(), all.end(), [](float x) { return x >= Rock::min_si_value; })) {
      for (float& value : all) value *= 1000;
    }
    return all;
  }

  /// Vp or Vs. A radially anisotropic model gets the Voigt average, in which the horizontal speed
  /// has this weight.
  std::vector<float> speed(const std::string& name, double horizontal_weight) const {
    const Names isotropic{name, name + "final"};
    if (!name_of(isotropic).empty() || !names_.contains(name + 'v')) return in_si(isotropic);
    std::vector<float> all = in_si({name + 'v'});
    const std::vector<float> horizontal = in_si({name + 'h'});
    for (std::size_t k = 0; k < all.size(); ++k)
      all[k] = static_cast<float>(
          std::sqrt(std::lerp(std::pow(all[k], 2), std::pow(horizontal[k], 2), horizontal_weight)));
    return all;
  }

  hdf5::Handle file_;
  std::map<std::string, std::string> names_;  ///< from lower case to the file's spelling
  std::array<std::string, 3> axis_names_;
  std::array<bool, 3> reversed_{};  ///< whether the file's coordinates decrease
  EarthGrid grid_;
};

/// A grid in latitude, longitude and depth, as a function of the model's x, y and z.
class GeographicEarth {
 public:
  GeographicEarth(EarthGrid grid, const GeographicWindow& window)
      : grid_(std::move(grid)), window_(window) {
    for (int j = 0; j <= intervals; ++j) {
      for (int i = 0; i <= intervals; ++i) {
        const Geographic at =
            window.locate(std::lerp(window.low[0], window.high[0], 1.0 * i / intervals),
                          std::lerp(window.low[1], window.high[1], 1.0 * j / intervals));
        locations_.emplace_back(at.latitude, at.longitude);
      }
    }
  }

  Rock operator()(const Vector3& at) const {
    int cell[2];
    double fraction[2];
    for (int axis = 0; axis < 2; ++axis) {
      const double index =
          intervals * (at[axis] - window_.low[axis]) / (window_.high[axis] - window_.low[axis]);
      cell[axis] = static_cast<int>(std::clamp(index, 0.0, intervals - 1.0));
      fraction[axis] = index - cell[axis];
    }
    const auto along_x = [&](int j) {
      const std::complex<double>* const row = &locations_[to_size(j * (intervals + 1) + cell[0])];
      return row[0] + fraction[0] * (row[1] - row[0]);
    };
    const std::complex<double> location =
        (1 - fraction[1]) * along_x(cell[1]) + fraction[1] * along_x(cell[1] + 1);
    return grid_({location.real(), location.imag(), at[2]});
  }

 private:
  /// The inverse projection is too slow for every cell of a model, so it is interpolated in a table
  /// with this many intervals along each axis.
  static constexpr int intervals = 128;

  EarthGrid grid_;
  GeographicWindow window_;
  std::vector<std::complex<double>> locations_;  ///< latitude + i × longitude
};

/// The Earth of a grid that EmcReader has read.
inline Earth geographic_earth(EarthGrid grid, const Geographic& reference) {
  const auto& [latitudes, longitudes, depths] = grid.axes;
  const GeographicWindow window(reference, {latitudes.front(), longitudes.front()},
                                {latitudes.back(), longitudes.back()});
  const Vector3 low{window.low[0], window.low[1], depths.front()};
  const Vector3 high{window.high[0], window.high[1], depths.back()};
  const auto shared = std::make_shared<const GeographicEarth>(std::move(grid), window);
  return {
      .rock_at = [shared](const Vector3& at) { return (*shared)(at); }, .low = low, .high = high};
}

}  // namespace ergodyn::detail::seismic
