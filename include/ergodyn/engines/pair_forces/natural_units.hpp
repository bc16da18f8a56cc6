// The natural units of a model, from the `scales()` of its potentials and the masses. The default
// cutoff and times are multiples of them.
#pragma once

#include <ergodyn/engines/pair_forces/terms.hpp>
#include <ergodyn/engines/pair_forces/units.hpp>

namespace ergodyn {

namespace detail::pair_forces {

/// Gathers the scales of a model's terms.
class ScaleSearch {
 public:
  ScaleSearch(std::vector<double> masses, Units units)
      : masses_(std::move(masses)), kinetic_(constants_of(units).kinetic) {
    if (masses_.empty()) masses_.push_back(1);
  }

  template <class... Terms>
  void add(const Forces<Terms...>& forces) {
    std::apply([this](const Terms&... term) { (this->add(term), ...); }, forces.terms);
  }

  template <class Potential>
  void add(const CutAt<Potential>& term) {
    add(term.potential);
  }

  template <class Potential>
  void add(const Mixture<Potential>& mixture) {
    for (int type = 1; type <= std::max<Index>(mixture.types(), std::ssize(masses_)); ++type) {
      const int entry = std::min(type, mixture.types());
      add_scales(mixture(entry, entry).potential,
                 type <= std::ssize(masses_) ? masses_[to_size(type - 1)] : 1);
    }
  }

  /// The default step, 0.005 τ, is then a 25th of the period of a bond between the lightest atoms.
  template <class Potential>
  void add(const Bonds<Potential>& bonds) {
    if constexpr (requires(Potential potential) { potential.stiffness(); }) {
      for (const Potential& potential : bonds.by_type) {
        if (!(potential.stiffness() > 0)) continue;
        const double period =
            2 * math::pi * std::sqrt(lightest() * kinetic_ / (2 * potential.stiffness()));
        bond_time_ = std::min(bond_time_, 8 * period);
      }
    }
  }

  template <class Term>
  void add(const Term& term) {
    add_scales(term, lightest());
  }

  NaturalUnits result() const {
    NaturalUnits units =
        std::isfinite(found_.time) ? found_ : NaturalUnits{1, 1, std::sqrt(kinetic_)};
    units.time = std::min(units.time, bond_time_);
    return units;
  }

 private:
  double lightest() const { return *std::min_element(masses_.begin(), masses_.end()); }

  template <class Potential>
  void add_scales([[maybe_unused]] const Potential& potential, [[maybe_unused]] double mass) {
    if constexpr (requires { potential.scales(); }) {
      const PairScales scales = potential.scales();
      if (!(scales.length > 0 && scales.energy > 0)) return;  // an ideal gas has no scale
      const double time = scales.length * std::sqrt(mass * kinetic_ / scales.energy);
      found_ = {std::max(found_.length, scales.length), std::max(found_.energy, scales.energy),
                std::min({found_.time, time, scales.max_time})};
    }
  }

  std::vector<double> masses_;
  double kinetic_;
  NaturalUnits found_{0, 0, HUGE_VAL};
  double bond_time_ = HUGE_VAL;
};

}  // namespace detail::pair_forces

/// Returns the largest σ, the largest ε and the shortest σ√(m/ε) among the pairs of like types. If
/// no potential has `scales()`, they are those of σ = ε = m = 1. Stiff bonds shorten the time.
/// @param forces a term, or the Forces of several
/// @param masses one value for each type, or none if all are 1
/// @param units those of the masses, the terms and the result
template <class Terms>
NaturalUnits natural_units(const Terms& forces, const std::vector<double>& masses,
                           Units units = Units::lj) {
  detail::pair_forces::ScaleSearch search(masses, units);
  search.add(forces);
  return search.result();
}

}  // namespace ergodyn
