// The engine of classical molecular dynamics: atoms in a periodic box, with a pair potential that
// ends at a cutoff. The user supplies V(r). The engine supplies neighbour lists, integration,
// thermostats, a barostat, measurements and checkpoints.
#pragma once

#include <ergodyn/engines/pair_forces/system.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {

namespace detail::pair_forces {

/// Substitutes a valid space for a wrong argument, so that the static_assert is the only compiler
/// error.
template <class Space>
using ValidSpace = std::conditional_t<ExecutionSpace<Space>, Space, Kokkos::DefaultExecutionSpace>;

template <class P>
inline constexpr bool is_potential = PairPotential<P>;
template <class P>
inline constexpr bool is_potential<Mixture<P>> = PairPotential<P>;

}  // namespace detail::pair_forces

/// Builds a PairSystem from policies, parameters, a potential and a start. PairSystem has the
/// member functions.
/// @tparam GivenSpace a Kokkos execution space
/// @tparam Policies any of these, in any order, shown with their defaults: `Integrator<Leapfrog>`,
///   `Neighbours<VerletLists>`, `Reducer<Tree>`, `Layout<SoA>`, `Precision<double>` (or `Mixed`)
///   and `Random<Philox>`
template <class GivenSpace, class... Policies>
class PairForces : public PairSystem<detail::pair_forces::ValidSpace<GivenSpace>> {
  using PrecisionTag = detail::TagOf<Precision, double, Policies...>;
  static_assert(ExecutionSpace<GivenSpace>,
                "ergodyn: a model's first argument is a Kokkos execution space");
  static_assert(
      detail::PolicyKinds<Integrator, Neighbours, Reducer, Layout, Precision,
                          Random>::accepts<Policies...>,
      "ergodyn: a model of pair forces takes only the policies Integrator<>, Neighbours<>, "
      "Reducer<>, Layout<>, Precision<> and Random<>");
  static_assert(!std::same_as<PrecisionTag, float>,
                "ergodyn: a model of pair forces takes Precision<double> or Precision<Mixed>");

  using Space = detail::pair_forces::ValidSpace<GivenSpace>;
  using Setup = detail::pair_forces::Setup<Space>;

 public:
  /// PairParameters for this model's integrator.
  using Parameters = PairParameters<detail::TagOf<Integrator, Leapfrog, Policies...>>;

  /// Places the atoms and builds their neighbour lists. Waits for the instance. Throws an
  /// InputError if a parameter is out of range, the memory is too small, or atoms overlap.
  /// @param space the instance on which all kernels run
  /// @param parameters the cutoff, time step and ensemble
  /// @param potential a PairPotential, or a Mixture of them
  /// @param start a Crystal or Atoms
  /// @param policies if given, replaces the Neighbours, Reducer and Layout of the template
  ///   arguments
  template <class Potential>
  PairForces(const Space& space, const Parameters& parameters, const Potential& potential,
             const PairStart& start, const PairPolicies<Space>& policies = static_policies())
      : PairSystem<Space>(space, setup(space, parameters.with_scheme(), potential, start, policies),
                          start) {}

  /// Checks the constructor's arguments without allocating the atoms, and describes the model that
  /// they would build. Throws the constructor's InputErrors, except the one for overlapping atoms.
  template <class Potential>
  static Description validate(const Space& space, const Parameters& parameters,
                              const Potential& potential, const PairStart& start,
                              const PairPolicies<Space>& policies = static_policies()) {
    return PairSystem<Space>::checked_description(
        space, setup(space, parameters.with_scheme(), potential, start, policies), start);
  }

 private:
  static PairPolicies<Space> static_policies() {
    using detail::TagOf;
    return PairPolicies<Space>(Neighbours<TagOf<Neighbours, VerletLists, Policies...>>{},
                               Reducer<TagOf<Reducer, Tree, Policies...>>{},
                               Layout<TagOf<Layout, SoA, Policies...>>{});
  }

  template <class Potential>
  static Setup setup(const Space& space, PairParameters<> parameters, const Potential& potential,
                     const PairStart& start, const PairPolicies<Space>& policies) {
    namespace engine = detail::pair_forces;
    constexpr bool valid = engine::is_potential<Potential>;
    static_assert(valid,
                  "ergodyn: a pair potential is trivially copyable, and has a const call operator "
                  "from r2 to a PairTerm");
    std::shared_ptr<const engine::ForceField<Space>> force_field;
    if constexpr (valid) {
      using Generator = typename detail::KeyedGeneratorOf<Policies...>::type;
      parameters =
          parameters.with_defaults(natural_units(engine::as_mixture(potential), start.masses()));
      parameters.validate();
      force_field = engine::make_force_field<PrecisionTag, Generator>(
          space, parameters, start.dimensions(), potential);
    }
    return {parameters, policies.values_, force_field, start};
  }
};

}  // namespace ergodyn
