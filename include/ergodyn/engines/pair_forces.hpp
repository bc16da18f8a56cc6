// Atoms in a periodic box that feel each other in pairs, within a cutoff.
#pragma once

#include <ergodyn/engines/pair_forces/system.hpp>

namespace ergodyn {
namespace detail::pair_forces {

template <class Space>
using SoundSpace = std::conditional_t<ExecutionSpace<Space>, Space, Kokkos::DefaultExecutionSpace>;

template <class P>
inline constexpr bool is_potential = PairPotential<P>;
template <class P>
inline constexpr bool is_potential<Mixture<P>> = PairPotential<P>;

}  // namespace detail::pair_forces

/// Policies, in any order: Integrator<Leapfrog>, Neighbours<VerletLists>, Reducer<Tree>,
/// Layout<SoA>, Precision<double> and Random<Philox> are the defaults. PairSystem has what it can
/// do.
template <class GivenSpace, class... Policies>
class PairForces : public PairSystem<detail::pair_forces::SoundSpace<GivenSpace>> {
  using PrecisionTag = detail::TagOf<Precision, double, Policies...>;
  static_assert(ExecutionSpace<GivenSpace>,
                "ergodyn: a model's first argument is a Kokkos execution space");
  static_assert(
      detail::PolicyKinds<Integrator, Neighbours, Reducer, Layout, Precision,
                          Random>::cover<Policies...>,
      "ergodyn: a model of pair forces takes only the policies Integrator<>, Neighbours<>, "
      "Reducer<>, Layout<>, Precision<> and Random<>");
  static_assert(!std::same_as<PrecisionTag, float>,
                "ergodyn: a model of pair forces takes Precision<double> or Precision<Mixed>");

  using Space = detail::pair_forces::SoundSpace<GivenSpace>;
  using Setup = detail::pair_forces::Setup<Space>;

 public:
  using Parameters = PairParameters<detail::TagOf<Integrator, Leapfrog, Policies...>>;

  /// From a PairPotential or a Mixture of them, and a Crystal or Atoms.
  template <class Potential>
  PairForces(const Space& space, const Parameters& parameters, const Potential& potential,
             const PairStart& start)
      : PairSystem<Space>(space, setup(space, parameters.with_scheme(), potential, start), start) {}

  /// Throws the InputError that the constructor would, but for overlapping atoms, or describes the
  /// model that it would build. Allocates no atoms.
  template <class Potential>
  static Description validate(const Space& space, const Parameters& parameters,
                              const Potential& potential, const PairStart& start) {
    return PairSystem<Space>::checked_description(
        space, setup(space, parameters.with_scheme(), potential, start), start);
  }

 private:
  template <class Potential>
  static Setup setup(const Space& space, PairParameters<> parameters, const Potential& potential,
                     const PairStart& start) {
    using detail::TagOf;
    constexpr bool sound = detail::pair_forces::is_potential<Potential>;
    static_assert(sound,
                  "ergodyn: a pair potential is trivially copyable, and has a const call operator "
                  "from r2 to a PairTerm");
    detail::pair_forces::Choices<Space> choices;
    choices.take(Neighbours<TagOf<Neighbours, VerletLists, Policies...>>{});
    choices.take(Reducer<TagOf<Reducer, Tree, Policies...>>{});
    choices.take(Layout<TagOf<Layout, SoA, Policies...>>{});
    if constexpr (sound) {
      parameters = parameters.with_defaults(
          natural_units(detail::pair_forces::as_mixture(potential), start.masses()));
      choices.take(Precision<PrecisionTag>{},
                   Random<typename detail::KeyedOnly<Policies...>::type>{}, space, parameters,
                   start.dimensions(), potential);
    }
    return {parameters, choices, start};
  }
};

}  // namespace ergodyn
