// The shared input of the analyses of molecular dynamics: the atoms' types, the geometry of the
// box, and a device copy of the positions. That copy is ordered by atom number, so sums over it do
// not depend on how the engine has sorted the atoms.
#pragma once

#include <ergodyn/engines/pair_forces/system.hpp>
#include <ergodyn/models/md/detail/curve_mean.hpp>

namespace ergodyn::detail::md_analysis {

using pair_forces::max_partial_types;

inline constexpr const char* kernel_label = "ergodyn::md::analysis";

/// The gradient of the fractional coordinate along `axis`. It is normal to the faces that this edge
/// joins, and its length is one over their distance.
inline Vector3 reciprocal_edge(const PeriodicBox& box, int axis) {
  return {box.fractional_displacement({1, 0, 0})[axis],
          box.fractional_displacement({0, 1, 0})[axis],
          box.fractional_displacement({0, 0, 1})[axis]};
}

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
  Layers(const Atoms& atoms, int axis) {
    constexpr double min_mean_count = 16;
    const PeriodicBox& box = atoms.box;
    const auto total = static_cast<double>(atoms.size());
    const double spacing = spacing_at(total / box.volume(), box.dimensions);
    const double layers =
        std::max(1.0, std::floor(std::min(box.width(axis) / spacing, total / min_mean_count)));
    counts_.resize(static_cast<std::size_t>(layers));
    for (const Vector3& position : atoms.positions) {
      const double s = box.fractional(position)[axis];
      ++counts_[static_cast<std::size_t>(std::min((s - std::floor(s)) * layers, layers - 1))];
    }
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

  static Geometry of(const Atoms& atoms, std::optional<int> normal) {
    const double density = normal ? Layers(atoms, *normal).density()
                                  : static_cast<double>(atoms.size()) / atoms.box.volume();
    return {atoms.box, normal, spacing_at(density, atoms.box.dimensions)};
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
    for (int axis = 0; axis < 3; ++axis) {
      archive.value(concat("length_", axis), box.lengths[axis]);
      archive.value(concat("tilt_", axis), box.tilts[axis]);
      archive.value(concat("origin_", axis), box.origin[axis]);
    }
  }
};

/// The groups of atoms that get curves of their own: the types, or all atoms if there are too many
/// types. Curve 0 is that of all atoms, and with several groups curve g + 1 is that of group g.
struct Groups {
  explicit Groups(const Atoms& atoms)
      : sizes(to_size(atoms.type_count() <= max_partial_types ? atoms.type_count() : 1)) {
    for (Index i = 0; i < atoms.size(); ++i) ++sizes[of_type(atoms.type(i))];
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

/// The unwrapped positions of one state, with the scratch memory of the sums over them.
template <class Space>
struct SampledAtoms {
  SampledAtoms(const Space& instance, const Atoms& atoms)
      : space(instance),
        count(atoms.size()),
        positions(zeros<Vector3>(space, kernel_label, count)),
        fractional(zeros<Vector3>(space, kernel_label, count)) {
    std::vector<std::uint8_t> from_zero(to_size(count));
    for (Index i = 0; i < count; ++i)
      from_zero[to_size(i)] = static_cast<std::uint8_t>(atoms.type(i) - 1);
    types = to_buffer(space, kernel_label, from_zero);
  }

  /// Queues a copy of the model's positions. It overwrites `fractional` with the velocities.
  void copy(PairSystem<Space>& system) {
    using Rows = Kokkos::View<double* [3], Kokkos::LayoutRight, typename Space::memory_space,
                              Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
    box = system.box();
    system.copy_to(Rows(reinterpret_cast<double*>(positions.data()), to_size(count)),
                   Rows(reinterpret_cast<double*>(fractional.data()), to_size(count)));
  }

  /// Queues the computation of `fractional` from the positions.
  void compute_fractional() {
    for_each(space, kernel_label, count, ToFractional{positions.data(), fractional.data(), box});
  }

  /// Returns the sum of `term(segment, i)` over i for each segment, in the fixed order of
  /// Reducer<Tree>. Waits for the instance.
  template <class Term>
  auto sums(Index segments, Index length, const Term& term) {
    using Sum = decltype(term(Index{}, Index{}));
    return fetch(space, queue_sums(segments, length, term, static_cast<Sum*>(nullptr)), segments);
  }

  /// Queues those sums, and returns their address on the device: `totals`, unless that is null.
  template <class Term, class Sum>
  const Sum* queue_sums(Index segments, Index length, const Term& term, Sum* totals) {
    return sum_segments(space, kernel_label, Segments<Sum>{segments, length, false, totals}, term,
                        workspace);
  }

  Space space;
  Index count;
  PeriodicBox box{};
  Buffer<Vector3, Space> positions;
  Buffer<Vector3, Space> fractional;
  Buffer<std::uint8_t, Space> types;  ///< from 0
  Workspace<Space> workspace;
};

}  // namespace ergodyn::detail::md_analysis
