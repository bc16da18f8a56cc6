// Works out the Lennard-Jones coefficients of a run of ergodyn-md. They come from --mixture, from
// --epsilon and --sigma, or else from the input file. A Mixture of one type stands for a single
// potential that serves every atom.
#pragma once

#include <ergodyn/driver.hpp>
#include <ergodyn/md.hpp>

namespace md_driver {

using namespace ergodyn;
using namespace ergodyn::driver;

inline Mixture<LennardJones> one_potential(const LennardJones& potential, double cutoff) {
  return Mixture<LennardJones>(1).set(1, 1, potential, cutoff);
}

/// Whether `part(entry)` is the same for all pairs of types.
template <class Part>
bool same_for_all_pairs(const Mixture<LennardJones>& mixture, const Part& part) {
  for (int a = 1; a <= mixture.types(); ++a) {
    for (int b = a; b <= mixture.types(); ++b) {
      if (part(mixture(a, b)) != part(mixture(1, 1))) return false;
    }
  }
  return true;
}

/// The value of --cutoff, or else 2.5 times the largest σ.
inline double cutoff_for(const Flags& flags, const Mixture<LennardJones>& mixture) {
  const double sigma = flags.text("scale-defaults") == "on" ? natural_units(mixture, {}).length : 1;
  return flags.number_if_given("cutoff").value_or(PairParameters<>{}.cutoff.in(sigma));
}

/// The mixture of a data file's pair coefficients. If all pairs turn out the same, it is reduced to
/// one potential, whose kernel need not look up types.
inline Mixture<LennardJones> potentials_of_file(const Flags& flags, const Context& context,
                                                const Atoms& atoms) {
  const Mixing mixing = flags.text("mix") == "geometric" ? Mixing::geometric : Mixing::arithmetic;
  const double cutoff = cutoff_for(flags, lennard_jones_mixture(atoms, 1, mixing));
  Mixture<LennardJones> mixture = lennard_jones_mixture(atoms, cutoff, mixing);
  const auto cutoff_of = [](const auto& entry) { return entry.cutoff.value_or(0); };
  if (flags.given("cutoff") && !same_for_all_pairs(mixture, cutoff_of)) {
    context.note(
        "--cutoff is ignored, because the file gives different pairs of types different cutoffs");
  } else if (flags.given("cutoff") && cutoff_of(mixture(1, 1)) != cutoff) {
    context.note(concat("--cutoff replaces the file's cutoff, ", cutoff_of(mixture(1, 1))));
    for (int a = 1; a <= mixture.types(); ++a) {
      for (int b = a; b <= mixture.types(); ++b)
        mixture.set(a, b, LennardJones(mixture(a, b).potential), cutoff);
    }
  }
  const auto values_of = [&](const auto& entry) {
    return std::tuple(entry.potential.epsilon, entry.potential.sigma, cutoff_of(entry));
  };
  return same_for_all_pairs(mixture, values_of)
             ? one_potential(mixture(1, 1).potential, cutoff_of(mixture(1, 1)))
             : mixture;
}

/// The potentials of the run. `atoms` is the input file, or null for a crystal.
inline Mixture<LennardJones> potentials_of(const Flags& flags, const Context& context,
                                           const Atoms* atoms) {
  const bool has_coefficient_flags = flags.given("epsilon") || flags.given("sigma");
  const bool has_mixture_flag = flags.text("mixture") != "none";
  const bool in_file = atoms != nullptr && !atoms->pairs.empty();
  require(!has_coefficient_flags || !has_mixture_flag,
          "give --mixture, or --epsilon and --sigma, not both");
  if (in_file && (has_coefficient_flags || has_mixture_flag))
    context.note("the flags replace the file's pair coefficients");
  if (has_mixture_flag && atoms != nullptr && !atoms->species.empty())
    context.note("the species of types 1, 2, ... are " + join(atoms->species, ", "));
  if (has_mixture_flag) return kob_andersen(cutoff_for(flags, kob_andersen()));
  if (in_file && !has_coefficient_flags) return potentials_of_file(flags, context, *atoms);
  if (atoms != nullptr && !in_file && atoms->type_count() > 1)
    context.note("the file has no pair coefficients, so all its types have the same potential");
  const LennardJones only = read_parameters(LennardJones{}, flags);
  only.validate();
  return one_potential(only, cutoff_for(flags, one_potential(only, 1)));
}

/// The pair coefficients to write in a data file. There are none for ε = σ = 1, so that LAMMPS can
/// read that file before any pair_style.
inline std::vector<PairCoefficients> coefficients_of(const Mixture<LennardJones>& mixture,
                                                     int types) {
  const bool one = mixture.types() == 1;
  std::vector<PairCoefficients> pairs;
  for (int a = 1; a <= types; ++a) {
    for (int b = a; b <= types; ++b) {
      const auto& [potential, cutoff] = one ? mixture(1, 1) : mixture(a, b);
      if (one && potential.epsilon == 1 && potential.sigma == 1) return {};
      pairs.push_back({a, b, {potential.epsilon, potential.sigma, cutoff.value_or(0)}});
    }
  }
  return pairs;
}

}  // namespace md_driver
