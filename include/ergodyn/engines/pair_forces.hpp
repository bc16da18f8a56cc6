// The engine of classical molecular dynamics: atoms in a box, with short-range forces. The user
// supplies the terms of the potential energy. The engine supplies neighbour lists, integration,
// thermostats, a barostat, a minimiser, measurements and checkpoints.
#pragma once

#include <ergodyn/engines/pair_forces/batch.hpp>
#include <ergodyn/engines/pair_forces/natural_units.hpp>

namespace ergodyn {

namespace detail::pair_forces {

/// Substitutes a valid space for a wrong argument, so that the static_assert is the only compiler
/// error.
template <class Space>
using ValidSpace = std::conditional_t<ExecutionSpace<Space>, Space, Kokkos::DefaultExecutionSpace>;

/// The neighbour rule under which a CPU runs the portable form of the resident kernel. That form is
/// slower than the tiles, and serves to test the method without a GPU.
struct ResidentLists : VerletLists {};

template <class Space, class Rule>
inline constexpr bool has_resident_kernel = is_cpu<Space>&& std::same_as<Rule, ResidentLists>;
#ifdef KOKKOS_ENABLE_CUDA
template <class Rule>
inline constexpr bool has_resident_kernel<Kokkos::Cuda, Rule> = true;
#endif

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
    values_.has_plain_sums = std::same_as<SumRule, Tree>;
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

/// Builds a PairSystem from policies, parameters, forces and a start. PairSystem has the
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
  /// @param forces one term, such as a PairPotential or a Mixture, or the Forces of several
  /// @param start a Crystal or Atoms
  /// @param policies if given, replaces the Neighbours, Reducer and Layout of the template
  ///   arguments
  template <class Terms>
  PairForces(const Space& space, const Parameters& parameters, const Terms& forces,
             const PairStart& start, const PairPolicies<Space>& policies = static_policies())
      : PairSystem<Space>(space, setup(space, parameters, forces, start, policies), start) {}

  /// Checks the constructor's arguments without allocating the atoms, and describes the model that
  /// they would build. Throws the constructor's InputErrors, except the one for overlapping atoms.
  template <class Terms>
  static Description validate(const Space& space, const Parameters& parameters, const Terms& forces,
                              const PairStart& start,
                              const PairPolicies<Space>& policies = static_policies()) {
    const Setup checked = setup(space, parameters, forces, start, policies);
    return detail::pair_forces::checked_description(space, checked, start);
  }

 private:
  static PairPolicies<Space> static_policies() {
    using detail::TagOf;
    return PairPolicies<Space>(Neighbours<TagOf<Neighbours, VerletLists, Policies...>>{},
                               Reducer<TagOf<Reducer, Tree, Policies...>>{},
                               Layout<TagOf<Layout, SoA, Policies...>>{});
  }

  template <class Term>
  static Setup setup(const Space& space, const Parameters& requested, const Term& term,
                     const PairStart& start, const PairPolicies<Space>& policies) {
    return setup(space, requested, Forces<Term>(term), start, policies);
  }

  /// Fills in the defaults, checks the parameters, and builds the ForceField of the terms.
  template <class... Terms>
  static Setup setup(const Space& space, const Parameters& requested,
                     const Forces<Terms...>& forces, const PairStart& start,
                     const PairPolicies<Space>& policies) {
    namespace engine = detail::pair_forces;
    constexpr bool are_terms = (!std::is_void_v<typename engine::DeviceTerm<Terms>::type> && ...);
    static_assert(
        are_terms,
        "ergodyn: a pair potential is copyable, and has a const call operator from r2 to a "
        "PairTerm; terms.hpp lists the other kinds of term");
    const engine::Contents contents(start, requested.units);
    const NaturalUnits natural = natural_units(forces, start.masses(), requested.units);
    const PairParameters<> parameters = requested.with_scheme().with_defaults(natural);
    parameters.validate();
    std::shared_ptr<const engine::ForceField<Space>> force_field;
    if constexpr (are_terms) {
      using Generator = typename detail::KeyedGeneratorOf<Policies...>::type;
      constexpr bool resident =
          engine::has_resident_kernel<Space, detail::TagOf<Neighbours, VerletLists, Policies...>>;
      force_field = std::make_shared<
          engine::ForceFieldFor<Space, PrecisionTag, Generator, resident, Terms...>>(
          space, parameters, contents, start.atoms, forces);
    }
    return {parameters, policies.values_, force_field, contents, start.atoms, natural};
  }
};

}  // namespace ergodyn
