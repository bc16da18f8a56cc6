// Reads the ground from a grid in HDF5. Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/core/machine.hpp>
#include <ergodyn/io/detail/hdf5_input.hpp>
#include <ergodyn/models/seismic/files/layers.hpp>

#include <array>
#include <map>
#include <memory>

namespace ergodyn {
namespace detail::seismic {

struct EarthGrid {
  std::array<std::vector<double>, 3> axes;
  std::vector<std::vector<float>> properties;  ///< as in a Rock, each by (z, y, x)

  /// Linear along each axis, and as at the nearest point outside.
  Rock operator()(const Vector3& at) const {
    std::size_t cells[3];
    Vector3 shares{};
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<double>& points = axes[to_size(axis)];
      const auto above = std::upper_bound(points.begin() + 1, points.end() - 1, at[axis]);
      cells[axis] = to_size(above - points.begin() - 1);
      shares[axis] = std::clamp((at[axis] - above[-1]) / (above[0] - above[-1]), 0.0, 1.0);
    }
    const std::size_t row = axes[0].size();
    const std::size_t plane = row * axes[1].size();
    const auto value = [&](std::size_t property) {
      const float* const corner =
          properties[property].data() + cells[2] * plane + cells[1] * row + cells[0];
      const auto mix = [](double a, double b, double share) { return a + share * (b - a); };
      const auto line = [&](std::size_t from) {
        return mix(corner[from], corner[from + 1], shares[0]);
      };
      const auto face = [&](std::size_t from) {
        return mix(line(from), line(from + row), shares[1]);
      };
      return mix(face(0), face(plane), shares[2]);
    };
    Rock rock{value(0), value(1), value(2)};
    if (properties.size() > 3) std::tie(rock.qp, rock.qs) = std::pair(value(3), value(4));
    return rock;
  }
};

class EarthGridReader {
 public:
  explicit EarthGridReader(const std::filesystem::path& path) : file_(hdf5::open_file(path)) {
    const H5L_iterate_t keep = [](hid_t /*group*/, const char* name, const H5L_info_t* /*info*/,
                                  void* all) -> herr_t {
      const std::string lower = lower_case(name);
      (*static_cast<Names*>(all))[lower == "rho" ? "density" : lower] = name;
      return 0;
    };
    hdf5::check(H5Literate(file_.id(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, keep, &names_),
                "list it");
  }

  EarthGrid read() const {
    std::vector<std::string> wanted{"vp", "vs", "density"};
    if (names_.contains("qp") || names_.contains("qs") || names_.contains("q"))
      wanted.insert(wanted.end(), {"qp", "qs"});
    EarthGrid grid{{axis("x"), axis("y"), axis("z")}, {}};
    const hdf5::Dataset::Shape shape{grid.axes[2].size(), grid.axes[1].size(), grid.axes[0].size()};
    require_bytes("its values",
                  4.0 * static_cast<double>(wanted.size() * shape[0]) *
                      static_cast<double>(shape[1] * shape[2]),
                  free_host_bytes(), "host");
    for (const std::string& name : wanted) {
      const hdf5::Dataset data = open(name, H5T_NATIVE_FLOAT);
      require(data.shape() == shape, name, " has the shape (", join(data.shape(), ", "),
              "); it must be that of (z, y, x), (", join(shape, ", "), ")");
      std::vector<float>& values = grid.properties.emplace_back(shape[0] * shape[1] * shape[2]);
      data.read(values.data());
      for (float& value : values) {
        if (name[0] == 'q') value = std::min(value, 1e30F);
        require(std::isfinite(value), name, " has a value that is not a finite number");
      }
      require(name[0] == 'q' || name == "vs" ||
                  *std::max_element(values.begin(), values.end()) >= most_small_unit,
              name, " is below ", most_small_unit, " everywhere; units must be m, m/s and kg/m^3");
    }
    return grid;
  }

 private:
  using Names = std::map<std::string, std::string>;

  hdf5::Dataset open(const std::string& name, hid_t type) const {
    require(names_.contains(name), "it has no dataset '", name,
            "'; a grid takes x, y, z, vp, vs, density, and both or neither of qp and qs");
    return hdf5::open_numbers(file_.id(), names_.at(name), type);
  }

  std::vector<double> axis(const std::string& name) const {
    const hdf5::Dataset data = open(name, H5T_NATIVE_DOUBLE);
    require(data.shape().size() == 1 && data.shape()[0] >= 2 && data.shape()[0] <= 1000000, name,
            " must be a list of 2 to 1000000 places");
    std::vector<double> points(data.shape()[0]);
    data.read(points.data());
    for (std::size_t k = 1; k < points.size(); ++k)
      require(points[k] > points[k - 1] && std::isfinite(points[k] - points[k - 1]), name,
              " must be finite and rise, but ", points[k], " follows ", points[k - 1]);
    return points;
  }

  hdf5::Handle file_;
  Names names_;
};

}  // namespace detail::seismic

/// A table of layers, or an HDF5 grid: the axes x, y and z, and vp, vs, density and perhaps qp and
/// qs by (z, y, x), in SI units.
inline Earth read_earth(const std::filesystem::path& path) {
  using namespace detail::seismic;
  const detail::hdf5::Quiet quiet;
  if (!std::filesystem::is_regular_file(path) || H5Fis_hdf5(path.c_str()) <= 0)
    return read_layers(path);
  try {
    const auto grid = std::make_shared<const EarthGrid>(EarthGridReader(path).read());
    Earth earth{[grid](const Vector3& at) { return (*grid)(at); }};
    for (int axis = 0; axis < 3; ++axis) {
      earth.low[axis] = grid->axes[to_size(axis)].front();
      earth.high[axis] = grid->axes[to_size(axis)].back();
    }
    return earth;
  } catch (const std::exception& error) {
    throw InputError(concat(path.string(), ": ", error.what()));
  }
}

}  // namespace ergodyn
