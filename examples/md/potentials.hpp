// The Lennard-Jones coefficients of a run, from the flags and the input.
#pragma once

#include "case.hpp"

namespace ergodyn::driver {

inline Mixture<LennardJones> one_potential(const LennardJones& potential, double cutoff) {
  return Mixture<LennardJones>(1).set(1, 1, potential, cutoff);
}

/// Whether `part(entry)` is the same for all pairs of types.
template <class Part>
bool alike(const Mixture<LennardJones>& mixture, const Part& part) {
  for (int a = 1; a <= mixture.types(); ++a) {
    for (int b = a; b <= mixture.types(); ++b) {
      if (part(mixture(a, b)) != part(mixture(1, 1))) return false;
    }
  }
  return true;
}

/// The units that the defaults are in.
inline NaturalUnits default_units(const Flags& flags, const Mixture<LennardJones>& mixture,
                                  const std::vector<double>& masses = {}) {
  return flags.text("scale-defaults") == "on" ? natural_units(mixture, masses) : NaturalUnits{};
}

/// As given, or else 2.5 of the largest σ.
inline double cutoff_for(const Flags& flags, const Mixture<LennardJones>& mixture) {
  return flags.number_if_given("cutoff").value_or(
      PairParameters<>{}.cutoff.in(default_units(flags, mixture).length));
}

inline Mixture<LennardJones> potentials_of_file(const Flags& flags, const Context& context,
                                                const Atoms& atoms) {
  const Mixing mixing = flags.text("mix") == "geometric" ? Mixing::geometric : Mixing::arithmetic;
  const double cutoff = cutoff_for(flags, lennard_jones_mixture(atoms, 1, mixing));
  Mixture<LennardJones> mixture = lennard_jones_mixture(atoms, cutoff, mixing);
  const auto cutoff_of = [](const auto& entry) { return entry.cutoff.value_or(0); };
  if (flags.given("cutoff") && !alike(mixture, cutoff_of)) {
    context.note(
        "the file gives pairs of types cutoffs of their own, which --cutoff does not change");
  } else if (flags.given("cutoff") && cutoff_of(mixture(1, 1)) != cutoff) {
    context.note(concat("--cutoff replaces the file's, ", cutoff_of(mixture(1, 1))));
    for (int a = 1; a <= mixture.types(); ++a) {
      for (int b = a; b <= mixture.types(); ++b)
        mixture.set(a, b, LennardJones(mixture(a, b).potential), cutoff);
    }
  }
  const auto all_of = [&](const auto& entry) {
    return std::tuple(entry.potential.epsilon, entry.potential.sigma, cutoff_of(entry));
  };
  return alike(mixture, all_of) ? one_potential(mixture(1, 1).potential, cutoff_of(mixture(1, 1)))
                                : mixture;
}

inline Mixture<LennardJones> potentials_of(const Flags& flags, const Context& context,
                                           const Atoms* atoms) {
  const bool plain = flags.given("epsilon") || flags.given("sigma");
  const bool mixed = flags.text("mixture") != "none";
  const bool in_file = atoms != nullptr && !atoms->pairs.empty();
  require(!plain || !mixed, "give --mixture, or --epsilon and --sigma, not both");
  if (in_file && (plain || mixed)) context.note("the flags replace the file's pair coefficients");
  if (mixed && atoms != nullptr && !atoms->species.empty())
    context.note("the types from 1 are " + join(atoms->species, ", "));
  if (mixed) return kob_andersen(cutoff_for(flags, kob_andersen()));
  if (in_file && !plain) return potentials_of_file(flags, context, *atoms);
  if (atoms != nullptr && !in_file && atoms->type_count() > 1)
    context.note("the file has no pair coefficients, so all its types have the same potential");
  const LennardJones only{flags.number("epsilon"), flags.number("sigma")};
  only.validate();
  return one_potential(only, cutoff_for(flags, one_potential(only, 1)));
}

/// For a data file. There are none for ε = σ = 1, so that LAMMPS can read it before any pair_style.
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

}  // namespace ergodyn::driver
