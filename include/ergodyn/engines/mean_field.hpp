// Particles on a ring that feel each other through a few Fourier modes.
#pragma once

#include <ergodyn/engines/mean_field/detail/check.hpp>
#include <ergodyn/engines/mean_field/detail/describe.hpp>
#include <ergodyn/engines/mean_field/detail/initialise.hpp>
#include <ergodyn/engines/mean_field/detail/report.hpp>
#include <ergodyn/engines/mean_field/detail/unsteadiness.hpp>
#include <ergodyn/engines/mean_field/profile.hpp>
#include <ergodyn/engines/mean_field/water_bag.hpp>
#include <ergodyn/policies/precision.hpp>

namespace ergodyn {

/// Policies, in any order: Integrator<Symplectic4>, Reducer<Tree>, Layout<SoA>, Precision<double>
/// and Random<Philox> are the defaults. Under MPI, every rank makes the same calls.
template <class GivenSpace, class GivenInteraction, class... Policies>
class MeanField {
  static_assert(ExecutionSpace<GivenSpace>,
                "ergodyn: a model's first argument is a Kokkos execution space");
  static_assert(
      detail::PolicyKinds<Integrator, Reducer, Layout, Precision, Random>::cover<Policies...>,
      "ergodyn: a mean-field model takes only the policies Integrator<>, Reducer<>, "
      "Layout<>, Precision<> and Random<>");
  static_assert(MeanFieldInteraction<GivenInteraction>,
                "ergodyn: an interaction is trivially copyable, and has `static constexpr int "
                "modes` (1 to 8) and `double coupling(int k) const`");
  static_assert(!detail::has_broken_field<GivenInteraction>,
                "ergodyn: an external field needs both `external_potential` and `external_force`, "
                "const, of a Phase<double>");

  // After an error above, sound types stand in, so that it stays the only one.
  using Space =
      std::conditional_t<ExecutionSpace<GivenSpace>, GivenSpace, Kokkos::DefaultExecutionSpace>;
  using Interaction = std::conditional_t<MeanFieldInteraction<GivenInteraction>, GivenInteraction,
                                         detail::NoInteraction>;
  using SchemeTag = detail::TagOf<Integrator, Symplectic4, Policies...>;
  using ReducerTag = detail::TagOf<Reducer, Tree, Policies...>;
  using LayoutTag = detail::TagOf<Layout, SoA, Policies...>;
  using Generator = typename detail::KeyedOnly<Policies...>::type;

 public:
  using Real = typename detail::OneReal<Policies...>::type;
  using Parameters = MeanFieldParameters<Interaction, SchemeTag>;
  template <class Start>
  using Replica = MeanFieldReplica<Start, Interaction>;

  /// Every replica from one start: WaterBag, Particles, InPlace, or a SampledStart of your own.
  template <class Start>
  MeanField(const Space& space, const Parameters& parameters, const Start& start)
      : MeanField(space, parameters, parameters.replicas,
                  detail::mean_field::AllFrom<Start, Parameters>{parameters, start}) {}

  /// Replicas that each have their own start, and perhaps time step, seed and interaction.
  template <class Start>
  MeanField(const Space& space, const Parameters& parameters,
            const std::vector<Replica<Start>>& replicas)
      : MeanField(space, parameters, std::ssize(replicas),
                  detail::mean_field::EachFrom<Start, Parameters>{parameters, replicas}) {}

  /// Throws the InputError that the constructor would, or describes the model that it would build.
  /// Allocates no particles.
  template <class Start>
  static Description validate(const Space& space, const Parameters& parameters,
                              const Start& start) {
    return checked_description(space, parameters, parameters.replicas,
                               detail::mean_field::AllFrom<Start, Parameters>{parameters, start});
  }

  template <class Start>
  static Description validate(const Space& space, const Parameters& parameters,
                              const std::vector<Replica<Start>>& replicas) {
    return checked_description(
        space, parameters, std::ssize(replicas),
        detail::mean_field::EachFrom<Start, Parameters>{parameters, replicas});
  }

  /// Queues the steps on the instance. A fault is thrown by the next call that measures.
  void advance(Index steps) { batch_.advance(steps); }

  Index step() const { return batch_.step(); }
  Index replicas() const { return batch_.replicas(); }
  /// Which particles of each replica this rank holds.
  Range mine() const { return batch_.mine(); }

  /// This rank's particles, replica by replica. You may change them between steps.
  const Column<Real, Space>& positions() const { return batch_.q(); }
  const Column<Real, Space>& momenta() const { return batch_.p(); }

  /// All observables of all replicas, in one pass over the particles. Waits for the instance.
  std::vector<MeanFieldMeasurement> measure() const { return batch_.measure(); }
  double magnetization(Index replica = 0) const { return measure(replica).magnetization(); }
  double energy(Index replica = 0) const { return measure(replica).energy(); }
  double momentum(Index replica = 0) const { return measure(replica).momentum; }
  double temperature(Index replica = 0) const { return measure(replica).temperature(); }

  /// Counts in equal bins over [−p_limit, p_limit).
  std::vector<Index> momentum_histogram(int bins, double p_limit, Index replica = 0) const {
    return phase_space_histogram({.p = bins, .p_limit = p_limit}, replica);
  }

  /// Counts as [p bin][q bin].
  std::vector<Index> phase_space_histogram(const PhaseSpaceBins& bins, Index replica = 0) const {
    return batch_.histogram(bins, {checked(replica), 1});
  }

  /// Of each replica: f(h) in that many bins, and its moments.
  std::vector<EnergyProfile> energy_profiles(int bins = 64) const {
    require_within("the number of energy bins", bins, 1, 1 << 14);
    std::vector<EnergyProfile> all;
    for (const auto& frame : detail::mean_field::frames_of<Interaction, Real>(batch_))
      all.push_back(detail::mean_field::energy_profile(batch_, frame, bins));
    return all;
  }

  /// Of each replica: the mean of dg/dt over its root mean square, for eight smooth g(q, p). It is
  /// about 1/√N in a stationary state, and at most 1.
  std::vector<double> unsteadiness() const {
    std::vector<double> all;
    for (const auto& frame : detail::mean_field::frames_of<Interaction, Real>(batch_))
      all.push_back(detail::mean_field::unsteadiness(batch_, frame));
    return all;
  }

  std::vector<Observable> observe() const { return detail::mean_field::observables(batch_); }
  std::vector<Field> fields() const { return detail::mean_field::densities(batch_); }
  void serialize(Archive& archive) { batch_.serialize(archive); }
  const Description& describe() const { return description_; }

 private:
  using Batch = detail::mean_field::Batch<
      Space, Interaction, Real,
      std::conditional_t<std::same_as<ReducerTag, Atomic>, Tree, ReducerTag>>;

  template <class Replicas>
  MeanField(const Space& space, const Parameters& parameters, Index count, const Replicas& replica)
      : description_(checked_description(space, parameters, count, replica)),
        batch_(empty_batch(space, parameters, count, replica)) {
    detail::mean_field::fill_batch<Generator>(batch_, replica);
  }

  template <class Replicas>
  static Description checked_description(const Space& space, const Parameters& parameters,
                                         Index count, const Replicas& replica) {
    using detail::name_of;
    const double bytes = detail::mean_field::check<Real>(space, parameters, count, replica);
    if constexpr (std::same_as<ReducerTag, Exact>)
      detail::mean_field::check_exact_range(parameters, count, replica);
    Description description = detail::mean_field::describe(parameters, count, replica);
    description.bytes = bytes;
    description.machine = machine_of(space);
    description.parameters.emplace_back("reducer", name_of<ReducerTag>());
    description.parameters.emplace_back("precision", name_of<Real>());
    description.parameters.emplace_back("random", name_of<Generator>());
    description.settings.emplace_back("layout", name_of<LayoutTag>());
    return description;
  }

  template <class Replicas>
  static Batch empty_batch(const Space& space, const Parameters& parameters, Index count,
                           const Replicas& replica) {
    detail::mean_field::Setup<Interaction> setup{parameters.particles,
                                                 {},
                                                 parameters.integrator,
                                                 parameters.ranks,
                                                 detail::allows_any_order<ReducerTag>,
                                                 parameters.tuning};
    for (Index r = 0; r < count; ++r)
      setup.replicas.push_back({replica(r).dt, replica(r).interaction});

    const auto first = replica(0);
    if constexpr (detail::is_in_place<std::remove_cvref_t<decltype(first.start)>>) {
      return Batch(space, std::move(setup), {first.start.q, first.start.p});
    } else {
      const Index items = count * parameters.ranks.share(parameters.particles).count;
      return Batch(space, std::move(setup),
                   allocate_columns<Real, 2>(space, "ergodyn::mean_field::particles", items,
                                             Layout<LayoutTag>{}));
    }
  }

  Index checked(Index replica) const {
    require_within<Index>("replica", replica, 0, replicas() - 1);
    return replica;
  }

  MeanFieldMeasurement measure(Index replica) const { return measure()[to_size(checked(replica))]; }

  Description description_;
  Batch batch_;
};

}  // namespace ergodyn
