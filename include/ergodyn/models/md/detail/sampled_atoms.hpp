// The shared input of the analyses of molecular dynamics: the atoms' types, the geometry of the
// box, and a device copy of the positions. That copy is ordered by atom number, so sums over it do
// not depend on how the engine has sorted the atoms.
#pragma once

#include <ergodyn/engines/pair_forces/system.hpp>
#include <ergodyn/models/md/detail/curve_mean.hpp>

#include <bit>

namespace ergodyn::detail::md_analysis {

using pair_forces::max_partial_types;

inline constexpr const char* kernel_label = "ergodyn::md::analysis";

/// The numbers of the atoms that this rank samples. Each rank's block is a subtree of the pairwise
/// sums, so their bits do not depend on the number of ranks.
inline Range sampled_block(Index atoms, const Communicator& ranks) {
  constexpr Index min_length = 8;  // the most atoms in one term
  const auto length = static_cast<Index>(
      std::bit_ceil(to_size(std::max(min_length, ceil_div(atoms, ranks.size())))));
  const Index first = std::min(atoms, length * ranks.rank());
  return {first, std::min(length, atoms - first)};
}

/// This rank's block of the atoms, on the host.
struct AtomBlock {
  Communicator ranks;
  Index total;  ///< the atoms of all ranks
  Range numbers;
  Atoms atoms;

  template <class Space>
  static AtomBlock of(PairSystem<Space>& system) {
    const Communicator& all = system.parameters().ranks;
    const Range own = sampled_block(system.atoms(), all);
    return {all, system.atoms(), own, system.snapshot_block(own)};
  }
};

inline Vector3 edge(const PeriodicBox& box, int axis) {
  Vector3 edges{};
  edges[axis] = 1;
  return box.span(edges);
}

inline Vector3 unit_vector(const Vector3& v) { return times(1 / std::sqrt(squared(v)), v); }

/// Orthonormal directions that span the edges along `axes`, by Gram and Schmidt's method.
inline std::vector<Vector3> directions_along(const PeriodicBox& box, const std::vector<int>& axes) {
  std::vector<Vector3> directions;
  for (const int axis : axes) {
    Vector3 v = edge(box, axis);
    for (const Vector3& earlier : directions) v = plus_times(v, -dot(v, earlier), earlier);
    directions.push_back(unit_vector(v));
  }
  return directions;
}

/// The side of the cube, or square, that holds one atom at the given number density.
inline double spacing_at(double density, int dimensions) {
  return std::pow(density, -1.0 / dimensions);
}

/// The numbers of atoms in equal layers along one axis. A layer is at least a mean spacing thick,
/// so that the planes of a crystal leave no wide gap, and holds enough atoms that chance leaves
/// none.
class Layers {
 public:
  /// `atoms` are this rank's part of them. Collective.
  Layers(const Atoms& atoms, int axis, const Communicator& ranks = {}) {
    constexpr double min_mean_count = 16;
    const PeriodicBox& box = atoms.box;
    const std::vector<Index> sizes = ranks.all_gather(atoms.size());
    const auto total = static_cast<double>(std::accumulate(sizes.begin(), sizes.end(), Index{0}));
    const double spacing = spacing_at(total / box.volume(), box.dimensions);
    const double layers =
        std::max(1.0, std::floor(std::min(box.width(axis) / spacing, total / min_mean_count)));
    counts_.resize(static_cast<std::size_t>(layers));
    for (const Vector3& position : atoms.positions) {
      const double s = box.fractional(position)[axis];
      ++counts_[static_cast<std::size_t>(std::min((s - std::floor(s)) * layers, layers - 1))];
    }
    ranks.sum(counts_);
    for (const double count : counts_) typical_count_ += count * count / total;
    density_ = typical_count_ * layers / box.volume();
  }

  /// The number density in an atom's own layer, averaged over the atoms.
  double density() const { return density_; }

  /// The density of the emptiest two adjacent layers, as a fraction of density().
  double min_filling() const {
    double least = HUGE_VAL;
    for (std::size_t k = 0; k < counts_.size(); ++k)
      least = std::min(least, counts_[k] + counts_[(k + 1) % counts_.size()]);
    return least / (2 * typical_count_);
  }

 private:
  std::vector<double> counts_;
  double typical_count_ = 0;
  double density_ = 0;
};

/// The state at the first sample, from which the analyses choose their bins and wave vectors.
struct Geometry {
  PeriodicBox box{};
  std::optional<int> normal{};  ///< the axis across the interface
  double spacing = 0;           ///< the mean distance between neighbours, where the atoms are

  static Geometry of(const AtomBlock& block, std::optional<int> normal) {
    const PeriodicBox& box = block.atoms.box;
    const double density = normal ? Layers(block.atoms, *normal, block.ranks).density()
                                  : static_cast<double>(block.total) / box.volume();
    return {box, normal, spacing_at(density, box.dimensions)};
  }

  /// Whether the two differ at most in the origin of the box.
  bool has_shape_of(const Geometry& other) const {
    return std::ranges::equal(box.lengths.values, other.box.lengths.values) &&
           std::ranges::equal(box.tilts.values, other.box.tilts.values) &&
           box.dimensions == other.box.dimensions && uniform_axes() == other.uniform_axes() &&
           spacing == other.spacing;
  }

  /// The axes along which the system is uniform: those that are periodic and cross no interface.
  std::vector<int> uniform_axes() const {
    std::vector<int> axes;
    for (int axis = 0; axis < box.dimensions; ++axis) {
      if (!box.open[axis] && axis != normal) axes.push_back(axis);
    }
    return axes;
  }

  /// The first Bragg peak of a close-packed crystal of this density. A dense liquid's S(q) has its
  /// main peak within a few percent of it.
  double peak_wave_number() const {
    const double fcc = std::sqrt(3.0) / std::cbrt(4.0);
    const double hexagonal = std::sqrt(2 / std::sqrt(3.0));
    return 2 * math::pi / spacing * (box.dimensions == 3 ? fcc : hexagonal);
  }

  void serialize(Archive& archive) {
    archive.value("spacing", spacing);
    box.serialize(archive);
  }
};

/// The groups of atoms that get curves of their own: the types, or all atoms if there are too many
/// types. Curve 0 is that of all atoms, and with several groups curve g + 1 is that of group g.
struct Groups {
  explicit Groups(const AtomBlock& block) {
    const int types = block.atoms.type_count();
    sizes.resize(to_size(types <= max_partial_types ? types : 1));
    for (const int type : block.atoms.types) ++sizes[of_type(type)];
    block.ranks.sum(sizes);
  }

  std::size_t of_type(int type) const { return sizes.size() > 1 ? to_size(type - 1) : 0; }
  std::size_t curves() const { return sizes.size() > 1 ? sizes.size() + 1 : 1; }
  /// The name of a curve's column or result.
  static std::string name(const std::string& stem, std::size_t curve) {
    return curve == 0 ? stem : concat(stem, '_', curve);
  }

  std::vector<Index> sizes;  ///< the atoms in each group
};

struct ToFractional {
  const Vector3* positions;
  Vector3* fractional;
  PeriodicBox box;

  KOKKOS_FUNCTION void operator()(Index i) const { fractional[i] = box.fractional(positions[i]); }
};

/// The unwrapped positions of this rank's block of the atoms, in one state. The kernels that fill
/// and read them are added to a KernelBatch, which several systems may share.
template <class Space>
struct SampledAtoms {
  SampledAtoms(const Space& instance, const AtomBlock& block, KernelBatch<Space>& kernels)
      : space(instance),
        batch(kernels),
        ranks(block.ranks),
        total(block.total),
        first(block.numbers.begin),
        count(block.numbers.count),
        positions(zeros<Vector3>(space, kernel_label, count)),
        fractional(zeros<Vector3>(space, kernel_label, count)) {
    std::vector<std::uint8_t> from_zero;
    from_zero.reserve(block.atoms.types.size());
    for (const int type : block.atoms.types)
      from_zero.push_back(static_cast<std::uint8_t>(type - 1));
    types = to_buffer(space, kernel_label, from_zero);
  }

  void copy(PairSystem<Space>& system) {
    using Rows = Kokkos::View<double* [3], Kokkos::LayoutRight, typename Space::memory_space,
                              Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
    box = system.box();
    system.copy_positions(batch, Rows(reinterpret_cast<double*>(positions.data()), to_size(count)),
                          first);
  }

  void compute_fractional() {
    batch.for_each(kernel_label, count, ToFractional{positions.data(), fractional.data(), box});
  }

  /// Sums `term(segment, i)` over the `length` terms of each rank, for each segment. The batch
  /// calls `use` with a pointer to the sums.
  template <class Term, class Use>
  void sum(Index segments, Index length, const Term& term, Use use) {
    using Sum = decltype(term(Index{}, Index{}));
    if (ranks.size() == 1) return batch.sum(kernel_label, segments, length, term, std::move(use));
    batch.sum(kernel_label, segments, length, term, [this, segments, use](const Sum* own) {
      std::vector<Subtrees<Sum>> blocks(to_size(segments));
      for (std::size_t k = 0; k < blocks.size(); ++k) blocks[k].add({ranks.rank(), 1, own[k]});
      use(complete_sums(ranks, blocks).data());
    });
  }

  /// Returns such sums, and waits for the whole batch.
  template <class Term>
  auto sums_now(Index segments, Index length, const Term& term) {
    using Sum = decltype(term(Index{}, Index{}));
    std::vector<Sum> all;
    sum(segments, length, term, [&](const Sum* sums) { all.assign(sums, sums + segments); });
    batch.finish();
    return all;
  }

  Space space;
  KernelBatch<Space>& batch;
  Communicator ranks;
  Index total;  ///< the atoms of all ranks
  Index first;  ///< the number of this rank's first atom
  Index count;
  PeriodicBox box{};
  Buffer<Vector3, Space> positions;
  Buffer<Vector3, Space> fractional;
  Buffer<std::uint8_t, Space> types;  ///< from 0
};

}  // namespace ergodyn::detail::md_analysis
