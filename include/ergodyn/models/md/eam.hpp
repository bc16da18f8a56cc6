// The embedded-atom method of Daw and Baskes, "Embedded-atom method: derivation and application to
// impurities, surfaces, and other defects in metals", from tables. They are interpolated with the
// piecewise cubic that LAMMPS uses, so that the two programs agree to rounding.
#pragma once

#include <ergodyn/core/hash.hpp>
#include <ergodyn/engines/pair_forces/terms.hpp>
#include <ergodyn/engines/pair_forces/units.hpp>
#include <ergodyn/io/json.hpp>
#include <ergodyn/models/md/eam_tables.hpp>
#include <ergodyn/primitives/buffer.hpp>

namespace ergodyn {

namespace detail::md {

/// The coefficients of a cubic on one interval of a table, lowest power first. In float, one
/// instruction loads them.
template <class Real>
struct alignas(16) Cubic {
  Real c[4];
};

/// Several functions that are tabulated on one grid, which starts at 0.
template <class Real, class Space>
class CubicTables {
 public:
  struct Point {
    Real value;
    Real slope;
  };

  CubicTables(const Space& space, const std::vector<std::vector<double>>& tables, double step)
      : intervals_(static_cast<int>(tables[0].size()) - 1),
        inverse_step_(static_cast<Real>(1 / step)) {
    require(std::ssize(tables) * intervals_ <= std::numeric_limits<int>::max(),
            "the potential's tables have too many values");
    std::vector<Cubic<Real>> all;
    for (const std::vector<double>& table : tables) append_cubics(table, all);
    cubics_ = to_buffer(space, "ergodyn::md::eam", all);
  }

  /// Evaluates function number `table`. Beyond the grid it keeps its last value and slope.
  KOKKOS_FORCEINLINE_FUNCTION Point operator()(int table, Real x) const {
    const Real position = math::min(static_cast<Real>(intervals_), x * inverse_step_);
    const int k = math::min(static_cast<int>(math::max(Real{0}, position)), intervals_ - 1);
    const Real t = position - static_cast<Real>(k);
    const Cubic<Real> cubic = cubics_.data()[table * intervals_ + k];
    const Real* const c = cubic.c;
    return {math::polynomial(t, c[0], c[1], c[2], c[3]),
            math::polynomial(t, c[1], 2 * c[2], 3 * c[3]) * inverse_step_};
  }

 private:
  /// Hermite's cubic, with the slopes of five-point differences, or of fewer near the ends.
  static void append_cubics(const std::vector<double>& y, std::vector<Cubic<Real>>& all) {
    const std::size_t last = y.size() - 1;
    const auto slope = [&](std::size_t k) {
      if (k == 0 || k == last) return k == 0 ? y[1] - y[0] : y[last] - y[last - 1];
      if (k == 1 || k == last - 1) return (y[k + 1] - y[k - 1]) / 2;
      return (8 * (y[k + 1] - y[k - 1]) - (y[k + 2] - y[k - 2])) / 12;
    };
    for (std::size_t k = 0; k < last; ++k) {
      const double rise = y[k + 1] - y[k];
      all.push_back({{static_cast<Real>(y[k]), static_cast<Real>(slope(k)),
                      static_cast<Real>(3 * rise - 2 * slope(k) - slope(k + 1)),
                      static_cast<Real>(slope(k) + slope(k + 1) - 2 * rise)}});
    }
  }

  Buffer<Cubic<Real>, Space> cubics_;
  int intervals_;
  Real inverse_step_;
};

/// The same tables in both precisions.
template <class Space>
struct TablesInDistance {
  CubicTables<double, Space> in_double;
  CubicTables<float, Space> in_float;

  TablesInDistance(const Space& space, const std::vector<std::vector<double>>& tables, double step)
      : in_double(space, tables, step), in_float(space, tables, step) {}

  KOKKOS_FORCEINLINE_FUNCTION auto operator()(int table, double r) const {
    return in_double(table, r);
  }
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(int table, float r) const {
    return in_float(table, r);
  }
};

}  // namespace detail::md

/// The DensityPotential of an embedded-atom potential. It needs metal Units.
template <ExecutionSpace Space>
class Eam {
 public:
  static constexpr const char* name = "eam";    ///< in summaries
  static constexpr Units units = Units::metal;  ///< those of the tables

  /// Copies the tables to the device, and waits for the instance. Throws an InputError if they are
  /// invalid.
  Eam(const Space& space, const EamTables& tables)
      : hash_(checked_hash(tables)),
        types_(tables.types()),
        cutoff_(tables.cutoff),
        max_density_(tables.max_density),
        embedding_(space, tables.embedding, tables.density_step),
        density_(space, tables.density, tables.distance_step),
        pair_times_r_(space, tables.pair_times_r, tables.distance_step) {}

  /// Returns f and −f′/r: the density at an atom of type a from one of type b.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> density(Real r2, int a, int b) const {
    const Real inverse = math::reciprocal_root(r2);
    const auto f = density_((a - 1) * types_ + b - 1, r2 * inverse);
    return {f.value, -f.slope * inverse};
  }

  /// Returns φ and −φ′/r between the types a and b.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<Real> pair(Real r2, int a, int b) const {
    const Real inverse = math::reciprocal_root(r2);
    const auto product = pair_times_r_((a - 1) * types_ + b - 1, r2 * inverse);
    const Real energy = product.value * inverse;
    return {energy, (energy - product.slope) * (inverse * inverse)};
  }

  /// Returns F and F′ for an atom of type a at the density rho.
  KOKKOS_FORCEINLINE_FUNCTION EnergyAndSlope embed(double rho, int a) const {
    const auto f = embedding_(a - 1, rho);
    return {math::fma(f.slope, math::max(rho - max_density_, 0.0), f.value), f.slope};
  }

  /// The range of the potential, in Å.
  double cutoff() const { return cutoff_; }
  /// The number of atom types.
  int types() const { return types_; }
  /// Scales that make the default time step 1 fs, or less for atoms lighter than oxygen.
  static PairScales scales() { return {.length = 2.5, .energy = 0.25, .max_time = 0.2}; }
  /// A hash of the tables, for the summary and the check on resuming.
  Json::Members describe() const { return Json::Members{{"tables_hash", hex(hash_)}}; }

 private:
  static std::uint64_t checked_hash(const EamTables& tables) {
    tables.validate();
    std::vector<double> all{tables.distance_step, tables.density_step, tables.max_density};
    for (const auto* group : {&tables.embedding, &tables.density, &tables.pair_times_r}) {
      for (const std::vector<double>& table : *group)
        all.insert(all.end(), table.begin(), table.end());
    }
    return hash_values(all);
  }

  std::uint64_t hash_;
  int types_;
  double cutoff_;
  double max_density_;
  detail::md::CubicTables<double, Space> embedding_;
  detail::md::TablesInDistance<Space> density_;
  detail::md::TablesInDistance<Space> pair_times_r_;
};

}  // namespace ergodyn
