// The kernels of molecular dynamics that depend on the potential, the precision or the random
// generator: forces, energy and stress, and initial velocities.
//
// They lie behind the virtual interface ForceField, so that the rest of the engine is compiled only
// once for each backend. The two pair kernels are jobs in the sense of neighbours/traverse.hpp.
#pragma once

#include <ergodyn/engines/pair_forces/detail/atom_update.hpp>
#include <ergodyn/engines/pair_forces/detail/sums.hpp>
#include <ergodyn/engines/pair_forces/detail/truncation.hpp>
#include <ergodyn/policies/precision.hpp>
#include <ergodyn/primitives/detail/neighbours/tiled_cell_list.hpp>

#include <memory>

namespace ergodyn::detail::pair_forces {

/// The main kernel: sums the force and virial of an atom, and applies the pass to it at once. Each
/// pair is computed twice, once for each atom, so that no atomic addition is needed. The force is
/// stored only if the pass has no drift, which would make it stale.
template <class RealType, class Interaction, class Generator>
struct ForceAndUpdate {
  using Real = RealType;
  static constexpr bool needs_types = Interaction::needs_types;

  Interaction interaction;
  neighbours::SlotLists lists;
  const int* order;  ///< from sorted index to row; null if the atoms are stored sorted
  AtomUpdate update;

  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const neighbours::Tile<Real>& tile,
                                              const Staged& staged, Index index) const {
    const auto sums = neighbours::sum_pairs<4, needs_types>(
        lists, tile, staged, index, [&](Array<Real, 4>& sum, const neighbours::Pair<Real>& pair) {
          const Real force = interaction(pair).force;
          ERGODYN_UNROLL_INNER
          for (int axis = 0; axis < 3; ++axis)
            sum[axis] = math::fma(force, pair.d[axis], sum[axis]);
          sum[3] = math::fma(force, pair.r2, sum[3]);
        });
    const Index i = order != nullptr ? order[index] : index;
    const Vector3 force{sums[0], sums[1], sums[2]};
    if (update.pass.drift == 0) {
      update.atoms.forces.set(i, force);
      update.atoms.forces(i, virial_field) = sums[3];
    }
    update.apply<Generator>(i, force);
  }
};

/// The two axes of each component of a symmetric tensor, in LAMMPS's order: xx, yy, zz, xy, xz, yz.
KOKKOS_FORCEINLINE_FUNCTION constexpr int first_axis(int component) {
  return component < 3 ? component : component / 5;
}
KOKKOS_FORCEINLINE_FUNCTION constexpr int second_axis(int component) {
  return component < 3 ? component : math::min(component - 2, 2);
}

/// Writes each atom's row of `per_atom`: its contribution to the pressure tensor times the volume,
/// to the potential energy, and to the jumps at the cutoff. An atom gets half of each pair. This is
/// in double under any Precision.
template <class Interaction>
struct StressAndEnergy {
  using Real = double;
  static constexpr bool needs_types = Interaction::needs_types;

  Interaction interaction;
  neighbours::SlotLists lists;
  const int* order;  ///< as in ForceAndUpdate
  AtomArrays atoms;
  Rows<double> per_atom;

  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const neighbours::Tile<double>& tile,
                                              const Staged& staged, Index index) const {
    const auto sums = neighbours::sum_pairs<8, needs_types>(
        lists, tile, staged, index,
        [&](Array<double, 8>& sum, const neighbours::Pair<double>& pair) {
          const PairTerm<double> term = interaction(pair);
          const Vector3 force = times(term.force, pair.d);
          ERGODYN_UNROLL_INNER
          for (int component = 0; component < 6; ++component)
            sum[component] = math::fma(force[first_axis(component)], pair.d[second_axis(component)],
                                       sum[component]);
          sum[6] += term.energy;
          sum[7] += interaction.jump(pair);
        });
    const Index i = order != nullptr ? order[index] : index;
    const Vector3 v = atoms.velocities[i];
    const Vector3 p = times(1 / atoms.inverse_masses[atoms.types[i]], v);
    ERGODYN_UNROLL_INNER
    for (int component = 0; component < 6; ++component)
      per_atom(i, component) =
          math::fma(p[first_axis(component)], v[second_axis(component)], sums[component] / 2);
    per_atom(i, 6) = sums[6] / 2;
    per_atom(i, 7) = sums[7] / 2;
  }
};

/// Draws Maxwellian velocities at unit temperature.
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

/// The engine's interface to the kernels above, with what the host needs to know of the potential.
/// `order` is as in ForceAndUpdate, and `box_scale` as in TiledCellList::traverse. No call waits
/// for the device.
template <class Space>
struct ForceField {
  using Tiles = neighbours::TiledCellList<Space>;

  int types = 0;                            ///< in the Mixture; 0 if one potential serves all types
  std::vector<PotentialSummary> summaries;  ///< [a][b], for types from 0
  double longest_cutoff = 0;
  double max_energy_at_cutoff = 0;  ///< the largest |V|, before truncation
  bool in_float = false;            ///< whether forces are computed in float
  RandomKey noise_key{};            ///< of the Langevin noise
  RandomKey type_key{};             ///< of the types in a crystal
  Json::Members description;        ///< the potential, precision and generator, as run parameters

  virtual ~ForceField() = default;

  /// Launches one pass, with the forces if it needs them.
  virtual void run_pass(const Space& space, const Tiles& tiles, const int* order,
                        const double* box_scale, const AtomUpdate& update) const = 0;
  /// Launches StressAndEnergy.
  virtual void measure(const Tiles& tiles, const int* order, const double* box_scale,
                       const neighbours::LaunchGuard& guard, const AtomTerms& terms) const = 0;
  /// Launches DrawVelocities.
  virtual void draw_velocities(const Space& space, Index count, const AtomArrays& atoms,
                               Index step) const = 0;

  /// The summary of the potential between two types, which count from 0 here.
  const PotentialSummary& summary(int a, int b) const {
    return summaries[to_size(types == 0 ? 0 : a * types + b)];
  }
};

/// The ForceField of one potential type. `Typed` is true for a Mixture.
template <class Space, class Potential, bool Typed, class PrecisionTag, class Generator>
class ForceFieldFor final : public ForceField<Space> {
  using Tiles = neighbours::TiledCellList<Space>;
  using Real = std::conditional_t<std::same_as<PrecisionTag, Mixed>, float, double>;

 public:
  /// Copies the potentials to the device and truncates them. Waits for the instance. Throws an
  /// InputError for a potential that is invalid, not finite at its cutoff, or too long-ranged for a
  /// tail correction.
  ForceFieldFor(const Space& space, const PairParameters<>& parameters, int dimensions,
                const Mixture<Potential>& mixture)
      : linear_(parameters.truncation == Truncation::force_shifted),
        dimensions_(dimensions),
        velocity_key_(random_key<Generator>(parameters.seed, 1)) {
    // The noise, the velocities and the types are streams 0, 1 and 2 of the seed.
    this->noise_key = random_key<Generator>(parameters.seed, 0);
    this->type_key = random_key<Generator>(parameters.seed, 2);
    this->in_float = std::same_as<Real, float>;
    this->types = Typed ? mixture.types() : 0;
    std::vector<TruncatedPotential<Potential>> entries;
    for (int a = 1; a <= mixture.types(); ++a) {
      for (int b = 1; b <= mixture.types(); ++b) {
        const Potential& potential = mixture(a, b).potential;
        const double cutoff = mixture(a, b).cutoff.value_or(parameters.cutoff);
        require_within(concat("the cutoff of the types ", a, " and ", b), cutoff, 1e-15, 1e15);
        if constexpr (requires { potential.validate(); }) potential.validate();
        entries.push_back({potential, cutoff * cutoff});
        this->summaries.push_back({cutoff, {}, 0, 0, 0, false});
      }
    }
    const char* const label = "ergodyn::pair_forces::truncate";
    const auto bytes = static_cast<Index>(entries.size() * sizeof(entries[0]));
    table_ = allocate<char>(space, label, bytes);  // a potential need have no default constructor
    copy_from_host(space, table(), entries.data(), std::ssize(entries));
    const auto summaries = to_buffer(space, label, this->summaries);
    for_each(
        space, label, std::ssize(entries),
        PrepareTruncation<Potential>{table(), summaries.data(), parameters.truncation, dimensions});
    this->summaries = to_vector(space, summaries);
    copy_to_host(space, entries.data(), table(), 1);
    single_.emplace(entries[0]);
    describe(mixture, parameters.tail);
  }

  void run_pass(const Space& space, const Tiles& tiles, const int* order, const double* box_scale,
                const AtomUpdate& update) const override {
    if (!update.pass.computes_forces)
      return for_each(space, "ergodyn::pair_forces::move", tiles.plan().particles,
                      UpdateAtoms<Generator>{update});
    const auto traverse = [&](const auto& interaction) {
      using Job = ForceAndUpdate<Real, std::remove_cvref_t<decltype(interaction)>, Generator>;
      tiles.traverse("ergodyn::pair_forces::force", update.guard(), update.atoms.positions,
                     box_scale, Job{interaction, tiles.lists(), order, update});
    };
    linear_ ? traverse(interaction<true>()) : traverse(interaction<false>());
  }

  void measure(const Tiles& tiles, const int* order, const double* box_scale,
               const neighbours::LaunchGuard& guard, const AtomTerms& terms) const override {
    using Job = StressAndEnergy<Interaction<true>>;
    tiles.traverse("ergodyn::pair_forces::measure", guard, terms.atoms.positions, box_scale,
                   Job{interaction<true>(), tiles.lists(), order, terms.atoms, terms.per_atom});
  }

  void draw_velocities(const Space& space, Index count, const AtomArrays& atoms,
                       Index step) const override {
    for_each(space, "ergodyn::pair_forces::start", count,
             DrawVelocities<Generator>{atoms, velocity_key_, step, dimensions_});
  }

 private:
  template <bool Linear>
  using Interaction = std::conditional_t<Typed, PotentialTable<Potential, Linear>,
                                         SinglePotential<Potential, Linear>>;

  TruncatedPotential<Potential>* table() const {
    return reinterpret_cast<TruncatedPotential<Potential>*>(table_.data());
  }

  template <bool Linear>
  Interaction<Linear> interaction() const {
    if constexpr (Typed) {
      return {table(), this->types};
    } else {
      return {*single_};
    }
  }

  /// Checks each potential's summary, and records its parameters and the extreme values.
  void describe(const Mixture<Potential>& mixture, bool tail) {
    this->description = Json::Members{{"precision", name_of<PrecisionTag>()},
                                      {"random", name_of<Generator>()},
                                      {"potential", name_of<Potential>()}};
    for (int a = 1; a <= mixture.types(); ++a) {
      for (int b = a; b <= mixture.types(); ++b) {
        const PotentialSummary& summary = this->summary(a - 1, b - 1);
        require(std::isfinite(summary.at_cutoff.energy + summary.at_cutoff.force),
                "the potential is not finite at its cutoff, ", summary.cutoff);
        require(!tail || summary.tail_converges,
                "the potential falls off too slowly for a tail correction");
        this->longest_cutoff = std::max(this->longest_cutoff, summary.cutoff);
        this->max_energy_at_cutoff =
            std::max(this->max_energy_at_cutoff, std::abs(summary.at_cutoff.energy));
        Json::Members members{{"cutoff", summary.cutoff}};
        const Potential& potential = mixture(a, b).potential;
        if constexpr (requires { potential.describe(); }) {
          for (const auto& member : potential.describe()) members.push_back(member);
        } else {
          members.emplace_back("energy_sample", rounded(summary.sample_energy, 10));
        }
        for (const auto& [name, value] : members)
          this->description.emplace_back(Typed ? concat(name, '_', a, '_', b) : name, value);
      }
    }
  }

  bool linear_;  ///< whether the truncation has a term linear in r
  int dimensions_;
  RandomKey velocity_key_;
  Buffer<char, Space> table_;
  std::optional<TruncatedPotential<Potential>> single_;  ///< host copy of the table's first entry
};

}  // namespace ergodyn::detail::pair_forces
