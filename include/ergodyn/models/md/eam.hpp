// The embedded-atom method of Daw and Baskes, "Embedded-atom method: derivation and application to
// impurities, surfaces, and other defects in metals", from tables. They are interpolated with the
// piecewise cubic that LAMMPS uses, so that the two programs agree to rounding.
#pragma once

#include <ergodyn/core/hash.hpp>
#include <ergodyn/engines/pair_forces/terms.hpp>
#include <ergodyn/engines/pair_forces/units.hpp>
#include <ergodyn/io/json.hpp>
#include <ergodyn/models/md/detail/cubic_tables.hpp>
#include <ergodyn/models/md/eam_tables.hpp>

namespace ergodyn {

/// The DensityPotential of an embedded-atom potential. It needs metal Units.
/// @tparam Memory deduced: the memory space of the instance that the constructor is given
template <class Memory>
class Eam {
 public:
  static constexpr const char* name = "eam";    ///< in summaries
  static constexpr Units units = Units::metal;  ///< those of the tables

  /// Copies the tables to the device, and waits for the instance. Throws an InputError if they are
  /// invalid.
  template <ExecutionSpace Space>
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
  detail::md::CubicTables<double, Memory> embedding_;
  detail::md::TablesInDistance<Memory> density_;
  detail::md::TablesInDistance<Memory> pair_times_r_;
};

/// Deduces the memory space. Backends that share one thereby share their kernels.
template <ExecutionSpace Space>
Eam(const Space&, const EamTables&) -> Eam<typename Space::memory_space>;

}  // namespace ergodyn
