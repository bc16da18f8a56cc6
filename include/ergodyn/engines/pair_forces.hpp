// The engine of classical molecular dynamics: atoms in a periodic box, with a pair potential that
// ends at a cutoff. The user supplies V(r). The engine supplies neighbour lists, integration,
// thermostats, a barostat, measurements and checkpoints.
#pragma once

#include <ergodyn/engines/pair_forces/system.hpp>

namespace ergodyn {

namespace detail::pair_forces {

/// Substitutes a valid space for a wrong argument, so that the static_assert is the only compiler
/// error.
template <class Space>
using ValidSpace = std::conditional_t<ExecutionSpace<Space>, Space, Kokkos::DefaultExecutionSpace>;

/// The PairPotential in a model's argument, which is either a single potential or a Mixture.
template <class P>
struct PotentialOf : std::type_identity<P> {};
template <class P>
struct PotentialOf<Mixture<P>> : std::type_identity<P> {};

/// Lets the engine treat a single potential as a mixture of one type.
template <class Potential>
Mixture<Potential> as_mixture(const Potential& potential) {
  return Mixture<Potential>(1).set(1, 1, potential);
}

template <class Potential>
const Mixture<Potential>& as_mixture(const Mixture<Potential>& mixture) {
  return mixture;
}

}  // namespace detail::pair_forces

/// The Neighbours, Reducer and Layout policies as one value. Pass it to PairForces to choose them
/// at run time, without compiling the model again for each combination. Precision and Random change
/// the force kernel, so they are always template arguments.
template <ExecutionSpace Space>
class PairPolicies {
 public:
  /// Starts with the given policies; by default VerletLists, Tree and SoA.
  template <class NeighboursTag = VerletLists, class ReducerTag = Tree, class LayoutTag = SoA>
  explicit PairPolicies(Neighbours<NeighboursTag> neighbours = {}, Reducer<ReducerTag> reducer = {},
                        Layout<LayoutTag> layout = {}) {
    set(neighbours);
    set(reducer);
    set(layout);
  }

  /// Chooses how an atom finds its neighbours.
  template <class Rule>
  void set(Neighbours<Rule> /*policy*/) {
    values_.keeps_lists = Rule::keeps_lists;
    values_.neighbours_name = detail::name_of<Rule>();
  }

  /// Chooses how sums over the atoms are added up.
  template <class Rule>
  void set(Reducer<Rule> /*policy*/) {
    // Atomic and Tree hold their sums in the same type, and so share their kernels.
    using SumRule = std::conditional_t<std::same_as<Rule, Atomic>, Tree, Rule>;
    values_.sum =
        &detail::pair_forces::compute_totals<Space, SumRule, detail::allows_any_order<Rule>>;
    values_.reducer_name = detail::name_of<Rule>();
  }

  /// Chooses how positions, velocities and forces lie in memory.
  template <class Rule>
  void set(Layout<Rule> /*policy*/) {
    values_.layout = [](Index items, int fields) { return Rule::strides(items, fields); };
    values_.layout_name = detail::name_of<Rule>();
  }

 private:
  template <class, class...>
  friend class PairForces;

  detail::pair_forces::PolicyValues<Space> values_;
};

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
  static_assert(detail::PolicyKinds<Integrator, Neighbours, Reducer, Layout, Precision,
                                    Random>::accepts<Policies...>);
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
      : PairSystem<Space>(space, setup(space, parameters, potential, start, policies), start) {}

  /// Checks the constructor's arguments without allocating the atoms, and describes the model that
  /// they would build. Throws the constructor's InputErrors, except the one for overlapping atoms.
  template <class Potential>
  static Description validate(const Space& space, const Parameters& parameters,
                              const Potential& potential, const PairStart& start,
                              const PairPolicies<Space>& policies = static_policies()) {
    const Setup checked = setup(space, parameters, potential, start, policies);
    return detail::pair_forces::checked_description(space, checked, start);
  }

 private:
  static PairPolicies<Space> static_policies() {
    using detail::TagOf;
    return PairPolicies<Space>(Neighbours<TagOf<Neighbours, VerletLists, Policies...>>{},
                               Reducer<TagOf<Reducer, Tree, Policies...>>{},
                               Layout<TagOf<Layout, SoA, Policies...>>{});
  }

  /// Fills in the defaults, checks the parameters, and builds the potential's ForceField.
  template <class Potential>
  static Setup setup(const Space& space, const Parameters& requested, const Potential& potential,
                     const PairStart& start, const PairPolicies<Space>& policies) {
    namespace engine = detail::pair_forces;
    using OnePair = typename engine::PotentialOf<Potential>::type;
    static_assert(PairPotential<OnePair>,
                  "ergodyn: a pair potential is trivially copyable, and has a const call operator "
                  "from r2 to a PairTerm");
    PairParameters<> parameters = requested.with_scheme();
    std::shared_ptr<const engine::ForceField<Space>> force_field;
    if constexpr (PairPotential<OnePair>) {
      using Generator = typename detail::KeyedGeneratorOf<Policies...>::type;
      constexpr bool typed = !std::same_as<OnePair, Potential>;
      using Kernels = engine::ForceFieldFor<Space, OnePair, typed, PrecisionTag, Generator>;
      const Mixture<OnePair>& mixture = engine::as_mixture(potential);
      parameters = parameters.with_defaults(natural_units(mixture, start.masses()));
      parameters.validate();
      force_field = std::make_shared<Kernels>(space, parameters, start.dimensions(), mixture);
    }
    return {parameters, policies.values_, force_field, start};
  }
};

}  // namespace ergodyn
