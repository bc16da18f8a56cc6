// The device terms that act through the neighbour lists: one pair potential, a Mixture, a
// PropertyPotential and a DensityPotential. term_list.hpp explains their hooks.
#pragma once

#include <ergodyn/engines/pair_forces/detail/term_list.hpp>
#include <ergodyn/engines/pair_forces/detail/truncation.hpp>

namespace ergodyn::detail::pair_forces {

/// Copies the potentials of a mixture to the device and truncates them, as a table of types ×
/// types. If `typed` is false, its one potential serves all types. Waits for the instance. Throws
/// an InputError for a potential that is invalid, not finite at its cutoff, or too long-ranged for
/// a tail correction.
template <class Space, class Potential>
const TruncatedPotential<Potential>* truncated_table(const Preparation<Space>& context,
                                                     const Mixture<Potential>& mixture,
                                                     bool typed) {
  const int types = mixture.types();
  const PairParameters<>& parameters = context.parameters;
  const auto suffix = [&](int a, int b) { return typed ? concat('_', a, '_', b) : ""; };
  if (typed) context.require_types(types);
  std::vector<TruncatedPotential<Potential>> entries;
  std::vector<PotentialSummary> summaries;
  for (int a = 1; a <= types; ++a) {
    for (int b = 1; b <= types; ++b) {
      const double cutoff = mixture(a, b).cutoff.value_or(parameters.cutoff);
      require_within(concat("the cutoff of the types ", a, " and ", b), cutoff, 1e-15, 1e15);
      if (a <= b) {
        context.record(mixture(a, b).potential, suffix(a, b));
        context.record_value("cutoff" + suffix(a, b), cutoff);
      }
      entries.push_back({mixture(a, b).potential});
      summaries.push_back({cutoff, {}, 0, 0, 0, false});
    }
  }
  TruncatedPotential<Potential>* const table = context.to_device(std::move(entries));
  const auto on_device = to_buffer(context.space, context.label, summaries);
  for_each(context.space, context.label, std::ssize(summaries),
           PrepareTruncation<Potential>{table, on_device.data(), parameters.truncation,
                                        context.contents.box.dimensions});
  summaries = to_vector(context.space, on_device);

  TermFacts& facts = context.facts;
  facts.has_types = facts.has_types || typed;
  facts.needs_general = facts.needs_general || parameters.truncation == Truncation::force_shifted;
  for (int k = 0; k < types * types; ++k) {
    const PotentialSummary& summary = summaries[to_size(k)];
    require(std::isfinite(summary.at_cutoff.energy + summary.at_cutoff.force),
            "the potential is not finite at its cutoff, ", summary.cutoff);
    require(!parameters.tail || summary.tail_converges,
            "the potential falls off too slowly for a tail correction");
    facts.longest_cutoff = std::max(facts.longest_cutoff, summary.cutoff);
    facts.max_energy_at_cutoff =
        std::max(facts.max_energy_at_cutoff, std::abs(summary.at_cutoff.energy));
    if constexpr (!requires(Potential potential) { potential.describe(); }) {
      if (k / types <= k % types)
        context.record_value("energy_sample" + suffix(k / types + 1, k % types + 1),
                             rounded(summary.sample_energy, 10));
    }
  }
  const std::vector<Index>& counts = context.contents.counts;
  for (std::size_t a = 0; parameters.tail && a < counts.size(); ++a) {
    for (std::size_t b = 0; b < counts.size(); ++b) {
      const double pairs = static_cast<double>(counts[a] * counts[b]) / 2;
      const PotentialSummary& summary = summaries[typed ? a * to_size(types) + b : 0];
      facts.tail_energy += pairs * summary.tail_energy;
      facts.tail_virial += pairs * summary.tail_virial;
    }
  }
  return table;
}

/// One potential for all atoms, which is passed to the kernel by value.
template <class Potential>
struct SinglePotential : NoTerm {
  static constexpr bool has_variants = true;
  TruncatedPotential<Potential> potential;

  template <class Space>
  SinglePotential(const Preparation<Space>& context, const Potential& given) : potential{given} {
    const auto* table = truncated_table(context, Mixture<Potential>(1).set(1, 1, given), false);
    potential.shift = fetch(context.space, &table->shift);
  }

  template <bool General, int First, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<typename Pair::Real> pair(const Pair& pair) const {
    return potential.template evaluate<General>(pair.r2);
  }

  template <int First, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION double jump(const Pair& pair) const {
    return potential.jump(pair.r2);
  }
};

/// A Mixture: a device table of types × types potentials.
template <class Potential>
struct PotentialTable : NoTerm {
  static constexpr bool has_variants = true;
  template <bool General>
  static constexpr bool needs_types = true;
  const TruncatedPotential<Potential>* table;
  int types;

  template <class Space>
  PotentialTable(const Preparation<Space>& context, const Mixture<Potential>& mixture)
      : table(truncated_table(context, mixture, true)), types(mixture.types()) {}

  template <bool General, int First, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<typename Pair::Real> pair(const Pair& pair) const {
    return table[pair.type * types + pair.other_type].template evaluate<General>(pair.r2);
  }

  template <int First, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION double jump(const Pair& pair) const {
    return table[pair.type * types + pair.other_type].jump(pair.r2);
  }
};

/// A PropertyPotential. Its shift differs from pair to pair, so the General kernel evaluates the
/// potential a second time, at the cutoff.
template <class Potential>
struct PropertyTerm : NoTerm {
  static constexpr int staged_columns = static_cast<int>(Potential::reads.size());
  static constexpr bool has_variants = true;
  /// The precision in which the potential is called: double unless its call is a template.
  template <class Real>
  using CalledIn =
      std::conditional_t<std::is_invocable_v<const Potential&, Real, PropertiesOf<Potential, Real>,
                                             PropertiesOf<Potential, Real>>,
                         Real, double>;
  static constexpr bool has_factor = requires(Potential potential, PropertiesOf<Potential> values) {
    potential.cutoff_factor(values, values);
  };

  Potential potential;
  double cutoff;
  Truncation truncation;

  template <class Space>
  PropertyTerm(const Preparation<Space>& context, const Potential& given)
      : potential(given),
        cutoff(context.parameters.cutoff),
        truncation(context.parameters.truncation) {
    require(!context.parameters.tail, "there is no tail correction for a potential that reads '",
            Potential::reads[0], "'");
    context.record(potential);
    context.record_value("cutoff", cutoff);
    std::vector<const std::vector<double>*> columns;
    for (const char* name : Potential::reads) {
      columns.push_back(&context.property(name));
      context.facts.staged_columns.emplace_back(name);
    }
    const double longest = longest_cutoff(columns);
    require_within("the longest cutoff of a pair", longest, 1e-15, 1e15);
    context.facts.longest_cutoff = std::max(context.facts.longest_cutoff, longest);
    context.facts.needs_general = context.facts.needs_general ||
                                  truncation == Truncation::force_shifted ||
                                  truncation == Truncation::smooth;
  }

  template <bool General, int First, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<typename Pair::Real> pair(const Pair& pair) const {
    using Real = CalledIn<typename Pair::Real>;
    const auto a = own_columns<Real, First>(pair.values);
    const auto b = own_columns<Real, First>(pair.other_values);
    const Real r2 = pair.r2;
    const PairTerm<Real> term = potential(r2, a, b);
    if constexpr (General) {
      return term_cast<typename Pair::Real>(shift_of(a, b).template apply<true>(term, r2));
    } else {
      const Real range = cutoff_of(a, b);
      return term_cast<typename Pair::Real>(
          PairTerm<Real>{0, math::only_if(r2 < range * range, term.force)});
    }
  }

  template <int First, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION double jump(const Pair& pair) const {
    const Shift<double> shift = shift_of(own_columns<double, First>(pair.values),
                                         own_columns<double, First>(pair.other_values));
    return math::only_if(pair.r2 < shift.cutoff2, shift.jump);
  }

 private:
  template <class Real, int First, class Values>
  KOKKOS_FORCEINLINE_FUNCTION static Array<Real, staged_columns> own_columns(const Values& all) {
    Array<Real, staged_columns> own;
    ERGODYN_UNROLL_INNER
    for (int k = 0; k < staged_columns; ++k) own[k] = all[First + k];
    return own;
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Real
  cutoff_of([[maybe_unused]] const Array<Real, staged_columns>& a,
            [[maybe_unused]] const Array<Real, staged_columns>& b) const {
    auto range = static_cast<Real>(cutoff);
    if constexpr (has_factor) range *= static_cast<Real>(potential.cutoff_factor(a, b));
    return range;
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Shift<Real> shift_of(const Array<Real, staged_columns>& a,
                                                   const Array<Real, staged_columns>& b) const {
    const Real range = cutoff_of(a, b);
    return Shift<Real>::of(truncation, range, potential(range * range, a, b));
  }

  /// Pairs each atom with itself, and with the atoms that have a column's extreme values.
  double longest_cutoff(const std::vector<const std::vector<double>*>& columns) const {
    const auto values = [&](Index i) {
      PropertiesOf<Potential> all{};
      for (int k = 0; k < staged_columns; ++k) all[k] = (*columns[to_size(k)])[to_size(i)];
      return all;
    };
    double longest = 0;
    for (const std::vector<double>* column : columns) {
      const auto [low, high] = std::minmax_element(column->begin(), column->end());
      for (Index i = 0; i < std::ssize(*column); ++i) {
        for (const Index j : {i, Index{low - column->begin()}, Index{high - column->begin()}})
          longest = std::max(longest, cutoff_of(values(i), values(j)));
      }
    }
    return longest;
  }
};

/// A DensityPotential. The first pass stores F′ of each atom in the term's column, and the second
/// stages it with the positions. Only the General kernels look at the types.
template <class Potential>
struct DensityTerm : NoTerm {
  static constexpr int staged_columns = 1;
  static constexpr bool has_density = true;
  static constexpr bool has_variants = true;
  template <bool General>
  static constexpr bool needs_types = General;

  Potential potential;
  double cutoff2;
  int last_type;  ///< from 0

  template <class Space>
  DensityTerm(const Preparation<Space>& context, const Potential& given)
      : potential(given), cutoff2(given.cutoff() * given.cutoff()), last_type(given.types() - 1) {
    require(!context.parameters.tail, "a density-dependent potential has no tail correction");
    require_within("the potential's cutoff", potential.cutoff(), 1e-15, 1e15);
    if (last_type != 0) context.require_types(last_type + 1);
    context.record(potential);
    context.record_value("cutoff", potential.cutoff());
    TermFacts& facts = context.facts;
    facts.staged_columns.emplace_back();
    facts.has_density = true;
    facts.has_types = facts.has_types || last_type > 0;
    facts.needs_general = facts.needs_general || last_type > 0;
    facts.longest_cutoff = std::max<double>(facts.longest_cutoff, potential.cutoff());
  }

  template <bool General, int First, class Densities, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION void add_density(Densities& densities, const Pair& pair) const {
    using Real = typename Pair::Real;
    const auto range2 = static_cast<Real>(cutoff2);
    const auto density =
        potential.density(math::at_most(range2, pair.r2), type_of<General>(pair.type),
                          type_of<General>(pair.other_type));
    densities[First] += math::only_if(pair.r2 < range2, static_cast<Real>(density.energy));
  }

  template <int First, class Densities, class Atom>
  KOKKOS_FORCEINLINE_FUNCTION double embed(const Densities& densities, const Atom& atom) const {
    const EnergyAndSlope embedding =
        potential.embed(densities[First], type_of<true>(atom.atoms.types[atom.index]));
    atom.arrays.values(atom.index, First) = embedding.slope;
    return embedding.energy;
  }

  template <bool General, int First, class Pair>
  KOKKOS_FORCEINLINE_FUNCTION PairTerm<typename Pair::Real> pair(const Pair& pair) const {
    using Real = typename Pair::Real;
    const auto range2 = static_cast<Real>(cutoff2);
    const Real r2 = math::at_most(range2, pair.r2);
    const int a = type_of<General>(pair.type);
    const int b = type_of<General>(pair.other_type);
    const PairTerm<Real> direct = term_cast<Real>(potential.pair(r2, a, b));
    const auto here = static_cast<Real>(potential.density(r2, a, b).force);
    const auto there = static_cast<Real>(potential.density(r2, b, a).force);
    const Real force = math::fma(pair.other_values[First], there,
                                 math::fma(pair.values[First], here, direct.force));
    const bool inside = pair.r2 < range2;
    return {math::only_if(inside, direct.energy), math::only_if(inside, force)};
  }

 private:
  template <bool General>
  KOKKOS_FORCEINLINE_FUNCTION int type_of(int from_zero) const {
    return General ? math::min(from_zero, last_type) + 1 : 1;
  }
};

}  // namespace ergodyn::detail::pair_forces
