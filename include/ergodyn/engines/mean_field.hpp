// MeanField: molecular dynamics of N particles on a ring that interact through a few Fourier modes.
//
// Each particle feels the others only through the moments M_k = mean of e^{ikq}, so a force
// evaluation costs O(N): one sum over the particles, then one kick each. interaction.hpp gives the
// Hamiltonian. The Hamiltonian mean-field model, `Hmf`, is this engine with one mode.
//
// Masses are 1, q is in radians, and energies are per particle. A model holds a batch of
// "replicas": independent systems of equal N that advance together.
#pragma once

#include <ergodyn/engines/mean_field/detail/initialise.hpp>
#include <ergodyn/engines/mean_field/detail/observables.hpp>
#include <ergodyn/engines/mean_field/detail/validate.hpp>
#include <ergodyn/engines/mean_field/detail/vlasov_diagnostics.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {

/// A batch of mean-field systems, advanced by a symplectic integrator. It is a `Runnable` model.
///
/// Under MPI, each replica is spread over the ranks, and every rank makes the same calls. A call
/// that measures waits for the execution space instance, is collective, and throws an UnstableRun
/// if the state is no longer finite.
/// @tparam SpaceArgument a Kokkos execution space
/// @tparam InteractionArgument a MeanFieldInteraction
/// @tparam Policies in any order; the defaults are `Integrator<Symplectic4>`, `Reducer<Tree>`,
/// `Layout<SoA>`, `Precision<double>` and `Random<Philox>`
template <class SpaceArgument, class InteractionArgument, class... Policies>
class MeanField {
  static_assert(ExecutionSpace<SpaceArgument>,
                "ergodyn: a model's first argument is a Kokkos execution space");
  static_assert(
      detail::PolicyKinds<Integrator, Reducer, Layout, Precision, Random>::accepts<Policies...>);
  static_assert(MeanFieldInteraction<InteractionArgument>,
                "ergodyn: an interaction is trivially copyable, and has `static constexpr int "
                "modes` (1 to 8) and `double coupling(int k) const`");
  static_assert(!detail::has_incomplete_field<InteractionArgument>,
                "ergodyn: an external field needs both `external_potential` and `external_force`, "
                "const, of a Phase<double>");

  // If an assertion above fails, valid types stand in, so that it is the compiler's only error.
  using Space = std::conditional_t<ExecutionSpace<SpaceArgument>, SpaceArgument,
                                   Kokkos::DefaultExecutionSpace>;
  using Interaction = std::conditional_t<MeanFieldInteraction<InteractionArgument>,
                                         InteractionArgument, detail::NoInteraction>;
  using SchemeTag = detail::TagOf<Integrator, Symplectic4, Policies...>;
  using ReducerTag = detail::TagOf<Reducer, Tree, Policies...>;
  using LayoutTag = detail::TagOf<Layout, SoA, Policies...>;
  using Generator = typename detail::KeyedGeneratorOf<Policies...>::type;

 public:
  /// The type of q and p, from the Precision policy.
  using Real = typename detail::RealTypeOf<Policies...>::type;
  /// The constructor's parameters.
  using Parameters = MeanFieldParameters<Interaction, SchemeTag>;
  /// One entry of a list of replicas that differ.
  template <class Start>
  using Replica = MeanFieldReplica<Start, Interaction>;

  /// Builds the replicas. Collective. Throws an InputError before it allocates anything if a
  /// parameter is invalid or the particles do not fit in memory.
  ///
  /// `starts` is either one start (WaterBag, Particles, InPlace, or a SampledStart of your own) for
  /// all `parameters.replicas` replicas, or a `std::vector<Replica<Start>>`, whose entries each
  /// have their own start and, optionally, their own time step, seed and interaction.
  template <class Starts>
  MeanField(const Space& space, const Parameters& parameters, const Starts& starts)
      : description_(validate(space, parameters, starts)),
        batch_(detail::mean_field::initial_batch<Batch, Generator>(
            space, detail::mean_field::ModelInput(parameters, starts), Layout<LayoutTag>{},
            detail::allows_any_order<ReducerTag>)) {}

  /// Checks the constructor's arguments without allocating particles. Throws the InputError that
  /// the constructor would throw, or returns the model's description. Collective.
  template <class Starts>
  static Description validate(const Space& space, const Parameters& parameters,
                              const Starts& starts) {
    const detail::mean_field::ModelInput input(parameters, starts);
    const double bytes = detail::mean_field::check<Real, ReducerTag>(space, input);
    Description description = detail::mean_field::describe(input);
    description.bytes = bytes;
    description.machine = machine_of(space);
    description.parameters.emplace_back("reducer", detail::name_of<ReducerTag>());
    description.parameters.emplace_back("precision", detail::name_of<Real>());
    description.parameters.emplace_back("random", detail::name_of<Generator>());
    description.settings.emplace_back("layout", detail::name_of<LayoutTag>());
    return description;
  }

  /// Queues `steps` (at least 0) time steps on the instance. On one rank it does not wait for them.
  /// A state that stops being finite is reported by the next call that measures.
  void advance(Index steps) { batch_.advance(steps); }

  /// The number of steps taken so far.
  Index step() const { return batch_.step; }
  /// The number of replicas.
  Index replicas() const { return batch_.replicas(); }
  /// The local range: the indices, within each replica, of the particles that this rank holds.
  Range mine() const { return batch_.mine; }

  /// The angles q of this rank's particles, replica by replica. You may change them between steps.
  const Column<Real, Space>& positions() const { return batch_.q; }
  /// The momenta p, in the same order as `positions`. You may change them between steps.
  const Column<Real, Space>& momenta() const { return batch_.p; }

  /// Measures every replica in one pass over the particles. This costs the same as any one of the
  /// four calls below.
  std::vector<MeanFieldMeasurement> measure() const { return batch_.measure(); }
  /// Measures |M_1| of one replica.
  double magnetization(Index replica = 0) const { return measure(replica).magnetization(); }
  /// Measures the energy per particle of one replica.
  double energy(Index replica = 0) const { return measure(replica).energy(); }
  /// Measures the mean of p in one replica.
  double momentum(Index replica = 0) const { return measure(replica).momentum; }
  /// Measures the kinetic temperature of one replica, which is the variance of p.
  double temperature(Index replica = 0) const { return measure(replica).temperature(); }

  /// Counts one replica's particles in `bins` (1 to 16384) equal bins of p over
  /// [−p_limit, p_limit). Waits for the instance, and is collective.
  std::vector<Index> momentum_histogram(int bins, double p_limit, Index replica = 0) const {
    return phase_space_histogram({.p = bins, .p_limit = p_limit}, replica);
  }

  /// Counts one replica's particles in cells of (q, p), ordered as [p bin][q bin]. Waits for the
  /// instance, and is collective.
  std::vector<Index> phase_space_histogram(const PhaseSpaceBins& bins, Index replica = 0) const {
    return batch_.histogram(bins, {checked_replica(replica), 1});
  }

  /// Measures each replica's distribution f(h) of the one-particle energy h, in `bins` (1 to 16384)
  /// bins, and the moments of f.
  std::vector<EnergyProfile> energy_profiles(int bins = 64) const {
    require_within("the number of energy bins", bins, 1, detail::mean_field::max_bins);
    std::vector<EnergyProfile> results;
    for (const auto& frame : detail::mean_field::comoving_frames(batch_))
      results.push_back(detail::mean_field::energy_profile(batch_, frame, bins));
    return results;
  }

  /// Measures how far each replica is from a stationary solution of the Vlasov equation: the mean
  /// of dg/dt over the particles, divided by its root mean square, for eight smooth functions
  /// g(q, p). The result is the root mean square of those eight ratios. It is about 1/√N in a
  /// stationary state, and at most 1.
  std::vector<double> unsteadiness() const {
    std::vector<double> results;
    for (const auto& frame : detail::mean_field::comoving_frames(batch_))
      results.push_back(detail::mean_field::unsteadiness(batch_, frame));
    return results;
  }

  /// Measures the named observables that the run loop records.
  std::vector<Observable> observe() const { return detail::mean_field::observables(batch_); }
  /// Measures f(p) and f(q, p), averaged over the replicas, for the run loop to write at the end.
  std::vector<Field> fields() const { return detail::mean_field::densities(batch_); }
  /// Saves, loads or hashes the step count, q and p.
  void serialize(Archive& archive) { batch_.serialize(archive); }
  /// The parameters that identify this run, and its cost per step.
  const Description& describe() const { return description_; }

 private:
  // Atomic shares Tree's kernels, and differs only by the run-time flag `any_order`.
  using Batch = detail::mean_field::Batch<
      Space, Interaction, Real,
      std::conditional_t<std::same_as<ReducerTag, Atomic>, Tree, ReducerTag>>;

  Index checked_replica(Index replica) const {
    require_within<Index>("replica", replica, 0, replicas() - 1);
    return replica;
  }

  MeanFieldMeasurement measure(Index replica) const {
    return measure()[to_size(checked_replica(replica))];
  }

  Description description_;
  Batch batch_;
};

}  // namespace ergodyn
