// ForceField is a virtual interface to all kernels that depend on the terms, the precision or the
// random generator, so that the rest of the engine is compiled only once for each backend.
// ForceFieldFor implements it for the terms that a user gives.
#pragma once

#include <ergodyn/engines/pair_forces/detail/cuda/resident_kernel.hpp>
#include <ergodyn/engines/pair_forces/detail/local_terms.hpp>
#include <ergodyn/engines/pair_forces/detail/pair_terms.hpp>
#include <ergodyn/policies/precision.hpp>
#include <ergodyn/primitives/detail/neighbours/tiled_cell_list.hpp>

namespace ergodyn::detail::pair_forces {

/// The device term of a user's term, as `type`; void if it is no term.
template <class Term>
struct DeviceTerm : std::type_identity<void> {};
template <PairPotential Potential>
struct DeviceTerm<Potential> : std::type_identity<SinglePotential<Potential>> {};
template <PairPotential Potential>
struct DeviceTerm<Mixture<Potential>> : std::type_identity<PotentialTable<Potential>> {};
template <PropertyPotential Potential>
struct DeviceTerm<Potential> : std::type_identity<PropertyTerm<Potential>> {};
template <class Potential>
requires PairPotential<Potential> || PropertyPotential<Potential>
struct DeviceTerm<CutAt<Potential>> : DeviceTerm<Potential> {
};
template <DensityPotential Potential>
struct DeviceTerm<Potential> : std::type_identity<DensityTerm<Potential>> {};
template <class Potential>
struct DeviceTerm<Bonds<Potential>> : std::type_identity<BondTerm<Potential>> {};
template <class Potential>
struct DeviceTerm<Angles<Potential>> : std::type_identity<AngleTerm<Potential>> {};
template <ExternalField Field>
struct DeviceTerm<Field> : std::type_identity<ExternalTerm<Field>> {};

template <class Space, class Term>
typename DeviceTerm<Term>::type device_term(const Preparation<Space>& context, const Term& term) {
  return {context, term};
}

template <class Space, class Potential>
typename DeviceTerm<Potential>::type device_term(Preparation<Space> context,
                                                 const CutAt<Potential>& term) {
  context.parameters.cutoff = term.cutoff;
  context.parameters.truncation = term.truncation.value_or(context.parameters.truncation);
  context.parameters.validate();
  context.record_value("cut",
                       truncation_names[static_cast<std::size_t>(context.parameters.truncation)]);
  return {context, term.potential};
}

/// Draws Maxwellian velocities at unit thermal energy.
template <class Generator>
struct DrawVelocities {
  AtomArrays atoms;
  RandomKey key;
  Index step;
  int dimensions;

  KOKKOS_FUNCTION void operator()(Index i) const {
    atoms.velocities.set(i,
                         times(math::sqrt(atoms.inverse_masses[atoms.types[i]]),
                               normal_vector<Generator>(key, atoms.numbers[i], step, dimensions)));
  }
};

/// The arguments of a traversal of the tiles that do not depend on the kernel.
template <class Space>
struct PairTraversal {
  const neighbours::TiledCellList<Space>& tiles;
  const int* order;          ///< as in TermJob
  const Vector3* box_scale;  ///< as in TiledCellList::traverse
  TermArrays arrays;
  /// Gives the ghosts the values that the density pass has left with their owners. It is empty on
  /// one rank.
  std::function<void()> share_values{};
};

/// No call waits for the device.
template <class Space>
struct ForceField : TermFacts {
  bool in_float = false;  ///< whether pair forces are computed in float
  RandomKey noise_key{};  ///< of the Langevin noise
  RandomKey type_key{};   ///< of the types in a crystal
  /// A device copy of the terms for the resident kernel; null if that kernel is not compiled.
  const char* resident_terms = nullptr;
  int term_bytes = 0;

  virtual ~ForceField() = default;

  /// Launches one pass, with the forces if it needs them.
  virtual void run_pass(const Space& space, const PairTraversal<Space>& pairs,
                        const AtomUpdate& update) const = 0;
  /// Launches StressAndEnergy.
  virtual void measure(const PairTraversal<Space>& pairs, const neighbours::LaunchGuard& guard,
                       const AtomArrays& atoms, const Rows<double>& per_atom) const = 0;
  /// Launches the resident kernel. All its systems must have a force field of this type.
  virtual void run_resident(const Space& space, const resident::Launch& launch) const = 0;
  /// Launches DrawVelocities.
  virtual void draw_velocities(const Space& space, Index count, const AtomArrays& atoms,
                               Index step) const = 0;
};

/// `Resident` says whether to compile the resident kernel.
template <class Space, class PrecisionTag, class Generator, bool Resident, class... Given>
class ForceFieldFor final : public ForceField<Space> {
  using Real = std::conditional_t<std::same_as<PrecisionTag, Mixed>, float, double>;
  using Numbers = std::index_sequence_for<Given...>;
  using Terms = TermList<Numbers, typename DeviceTerm<Given>::type...>;

 public:
  /// Checks the terms and copies them to the device. Waits for the instance. `atoms` is the start,
  /// or null for a crystal.
  ForceFieldFor(const Space& space, const PairParameters<>& parameters, const Contents& contents,
                const Atoms* atoms, const Forces<Given...>& forces)
      : terms_(prepare({space, parameters, contents, atoms, *this, 0}, forces, Numbers{})),
        dimensions_(contents.box.dimensions),
        velocity_key_(random_key<Generator>(parameters.seed, 1)) {
    // The noise, the velocities and the types are streams 0, 1 and 2 of the seed.
    this->noise_key = random_key<Generator>(parameters.seed, 0);
    this->type_key = random_key<Generator>(parameters.seed, 2);
    this->in_float = std::same_as<Real, float>;
    if constexpr (Resident) {
      // The bytes are only read. Any Views among them stay alive in `terms_`.
      std::vector<char> bytes(sizeof(Terms) + 3);
      std::memcpy(bytes.data(), static_cast<const void*>(&terms_), sizeof(Terms));
      device_terms_ = to_buffer(space, Preparation<Space>::label, bytes);
      this->resident_terms = device_terms_.data();
      this->term_bytes = static_cast<int>(bytes.size());
    }
    this->description.insert(this->description.begin(), {{"precision", name_of<PrecisionTag>()},
                                                         {"random", name_of<Generator>()}});
  }

  void run_pass(const Space& space, const PairTraversal<Space>& pairs,
                const AtomUpdate& update) const override {
    if (!update.pass.computes_forces)
      return for_each(space, "ergodyn::pair_forces::move", pairs.tiles.owned(),
                      UpdateAtoms<Generator>{update});
    this->needs_general ? force_pass<Terms::has_variants>(pairs, update)
                        : force_pass<false>(pairs, update);
  }

  void measure(const PairTraversal<Space>& pairs, const neighbours::LaunchGuard& guard,
               const AtomArrays& atoms, const Rows<double>& per_atom) const override {
    density_pass<double, true>(pairs, guard, atoms, per_atom);
    pairs.tiles.traverse("ergodyn::pair_forces::measure", guard, atoms.positions, pairs.box_scale,
                         StressAndEnergy<Terms>{job<double, true>(pairs), atoms, per_atom});
  }

  void run_resident([[maybe_unused]] const Space& space,
                    [[maybe_unused]] const resident::Launch& launch) const override {
    if constexpr (Resident) resident::launch_steps<Real, Terms, Generator>(space, launch);
  }

  void draw_velocities(const Space& space, Index count, const AtomArrays& atoms,
                       Index step) const override {
    for_each(space, "ergodyn::pair_forces::start", count,
             DrawVelocities<Generator>{atoms, velocity_key_, step, dimensions_});
  }

 private:
  template <std::size_t... N>
  static Terms prepare(Preparation<Space> context, const Forces<Given...>& forces,
                       std::index_sequence<N...> /*numbers*/) {
    const auto numbered = [&](int number) -> const Preparation<Space>& {
      context.number = number;
      return context;
    };
    return {{device_term(numbered(N), std::get<N>(forces.terms))}...};
  }

  template <class In, bool General>
  TermJob<In, Terms, General> job(const PairTraversal<Space>& pairs) const {
    return {terms_, pairs.tiles.lists(), pairs.order, pairs.arrays};
  }

  template <class In, bool General>
  void density_pass([[maybe_unused]] const PairTraversal<Space>& pairs,
                    [[maybe_unused]] const neighbours::LaunchGuard& guard,
                    [[maybe_unused]] const AtomArrays& atoms,
                    [[maybe_unused]] const Rows<double>& per_atom) const {
    if constexpr (Terms::has_density) {
      pairs.tiles.traverse(
          "ergodyn::pair_forces::density", guard, atoms.positions, pairs.box_scale,
          SumDensities<In, Terms, General>{job<In, General>(pairs), atoms, per_atom});
      if (pairs.share_values) pairs.share_values();
    }
  }

  template <bool General>
  void force_pass(const PairTraversal<Space>& pairs, const AtomUpdate& update) const {
    density_pass<Real, General>(pairs, update.guard(), update.atoms, {});
    pairs.tiles.traverse(
        "ergodyn::pair_forces::force", update.guard(), update.atoms.positions, pairs.box_scale,
        ForceAndUpdate<Real, Terms, General, Generator>{job<Real, General>(pairs), update});
  }

  Terms terms_;
  Buffer<char, Space> device_terms_;
  int dimensions_;
  RandomKey velocity_key_;
};

}  // namespace ergodyn::detail::pair_forces
