// The static structure factor S(q) = |Σ exp(i q·r)|² / N, by direct sums over the atoms. The wave
// vectors are those of the periodic box. They are grouped in shells of |q|, and a shell that has
// many is represented by a fixed random choice of them, so the cost is proportional to N.
#pragma once

#include <ergodyn/models/md/detail/sampled_atoms.hpp>

namespace ergodyn::detail::md_analysis {

/// The wave vectors of one shell, in units of the reciprocal edges of the box.
using Shell = std::vector<Array<int, 3>>;

/// The reciprocal lattice of a box.
class ReciprocalLattice {
 public:
  explicit ReciprocalLattice(const PeriodicBox& box)
      : edges_{box.reciprocal_edge(0), box.reciprocal_edge(1), box.reciprocal_edge(2)} {}

  /// Returns |q| for a wave vector of a Shell.
  double wave_number(const Array<int, 3>& wave) const {
    Vector3 q{};
    for (int axis = 0; axis < 3; ++axis) q = plus_times(q, 2 * math::pi * wave[axis], edges_[axis]);
    return std::sqrt(squared(q));
  }

 private:
  Array<Vector3, 3> edges_;
};

/// Chooses the wave vectors, by drawing points in each shell and rounding them to the reciprocal
/// lattice. Of q and −q it keeps one. Shells that have no wave vector are left out.
inline std::vector<Shell> choose_shells(const Geometry& geometry) {
  constexpr int shell_count = 96;
  constexpr double range_in_peaks = 3;
  constexpr std::size_t max_per_shell = 16;
  constexpr int max_draws = 1024;
  constexpr double max_order = 1e9;  // of a wave vector along one edge
  const std::vector<int> axes = geometry.uniform_axes();
  const std::vector<Vector3> directions = directions_along(geometry.box, axes);
  const double width = range_in_peaks * geometry.peak_wave_number() / shell_count;
  const ReciprocalLattice lattice(geometry.box);
  std::vector<Shell> shells;
  for (int number = 0; number < shell_count && !axes.empty(); ++number) {
    Draws<> draws(random_key(0, 2), number, 0);
    Shell shell;
    for (int draw = 0; draw < max_draws && shell.size() < max_per_shell; ++draw) {
      Vector3 q{};
      for (const Vector3& direction : directions) q = plus_times(q, draws.normal(), direction);
      q = times((number + draws.uniform()) * width / (2 * math::pi), unit_vector(q));
      Array<int, 3> wave{};
      for (const int axis : axes)
        wave[axis] = static_cast<int>(
            std::clamp(std::round(dot(q, edge(geometry.box, axis))), -max_order, max_order));
      const double length = lattice.wave_number(wave);
      const auto is_same = [&](const Array<int, 3>& other) {
        const Vector3 a = vector_cast<double>(wave);
        const Vector3 b = vector_cast<double>(other);
        return squared(a + b) == 0 || squared(difference(a, b)) == 0;
      };
      if (length > 0 && std::floor(length / width) == number &&
          std::none_of(shell.begin(), shell.end(), is_same))
        shell.push_back(wave);
    }
    if (!shell.empty()) shells.push_back(shell);
  }
  return shells;
}

/// Returns choose_shells(geometry), and remembers it for the next call. The choice takes
/// milliseconds, and replicas at constant volume all need the same.
inline std::vector<Shell> shells_for(const Geometry& geometry) {
  thread_local std::optional<std::pair<Geometry, std::vector<Shell>>> latest;
  if (!latest || !latest->first.has_shape_of(geometry))
    latest.emplace(geometry, choose_shells(geometry));
  return latest->second;
}

/// Σ cos q·r and Σ sin q·r over a few atoms, for the wave vectors of one segment. Taking several of
/// each spares loads and additions between threads, and lets a CPU vectorise over the wave vectors.
struct DensityModeTerms {
  static constexpr int waves = 8;
  static constexpr int atoms_per_term = 8;
  static constexpr bool is_costly = true;

  const Vector3* fractional;
  const double* phases;  ///< [segment][axis][wave]: the phase across the box
  Index atoms;

  /// Returns the cosines, followed by the sines.
  KOKKOS_FORCEINLINE_FUNCTION Array<double, 2 * waves> operator()(Index segment, Index term) const {
    const double* const q = phases + segment * 3 * waves;
    Array<double, 2 * waves> sums{};
    for (Index i = term * atoms_per_term; i < math::min((term + 1) * atoms_per_term, atoms); ++i) {
      const Vector3 s = fractional[i];
      ERGODYN_INDEPENDENT_LOOP
      for (int k = 0; k < waves; ++k) {
        const Phase<double> phase =
            math::sincos(dot(s, Vector3{q[k], q[waves + k], q[2 * waves + k]}));
        sums[k] += phase.cos;
        sums[waves + k] += phase.sin;
      }
    }
    return sums;
  }
};

template <class Space>
class StructureFactor {
 public:
  StructureFactor(const Space& space, const Geometry& geometry) : shells_(shells_for(geometry)) {
    std::vector<double> phases;
    std::size_t k = 0;
    for (const Shell& shell : shells_) {
      for (const Array<int, 3>& wave : shell) {
        phases.resize((k / waves + 1) * 3 * waves);
        for (int axis = 0; axis < 3; ++axis)
          phases[(k / waves * 3 + to_size(axis)) * waves + k % waves] = 2 * math::pi * wave[axis];
        ++k;
      }
    }
    phases_ = to_buffer(space, kernel_label, phases);
  }

  /// Adds a sample from the fractional coordinates, once the atoms' batch has summed it.
  void sample(SampledAtoms<Space>& atoms) {
    if (shells_.empty()) return;
    atoms.sum(
        static_cast<Index>(phases_.size() / (3 * waves)),
        ceil_div(atoms.count, Index{DensityModeTerms::atoms_per_term}),
        DensityModeTerms{atoms.fractional.data(), phases_.data(), atoms.count},
        [this, box = atoms.box, total = atoms.total](const Modes* sums) { add(sums, box, total); });
  }

  ResultTable table() const {
    ResultTable table{{"q", "wave_vectors"}};
    add_columns(table, "structure_factor");
    for (std::size_t s = 0; s < shells_.size(); ++s) {
      table.rows.push_back({mean_[2 * s].value, static_cast<double>(shells_[s].size())});
      add_cells(table, mean_[2 * s + 1]);
    }
    return table;
  }

  void serialize(Archive& archive) { mean_.serialize(archive); }

 private:
  static constexpr std::size_t waves = DensityModeTerms::waves;
  using Modes = Array<double, 2 * DensityModeTerms::waves>;

  void add(const Modes* sums, const PeriodicBox& box, Index atoms) {
    // A barostat changes the wave numbers, so they are averaged too.
    if (wave_numbers_.empty() || squared(difference(box.lengths, lengths_)) > 0)
      find_wave_numbers(box);
    std::vector<double> curve;
    curve.reserve(2 * shells_.size());
    for (std::size_t s = 0, k = 0; s < shells_.size(); ++s) {
      double power = 0;
      for (const std::size_t end = k + shells_[s].size(); k < end; ++k) {
        const double* const mode = &sums[k / waves].values[k % waves];
        power += mode[0] * mode[0] + mode[waves] * mode[waves];
      }
      curve.push_back(wave_numbers_[s]);
      curve.push_back(power / static_cast<double>(std::ssize(shells_[s]) * atoms));
    }
    mean_.add(curve);
  }

  void find_wave_numbers(const PeriodicBox& box) {
    const ReciprocalLattice lattice(box);
    lengths_ = box.lengths;
    wave_numbers_.clear();
    for (const Shell& shell : shells_) {
      double sum = 0;
      for (const Array<int, 3>& wave : shell) sum += lattice.wave_number(wave);
      wave_numbers_.push_back(sum / static_cast<double>(shell.size()));
    }
  }

  std::vector<Shell> shells_;
  Buffer<double, Space> phases_;
  std::vector<double> wave_numbers_;  ///< each shell's mean, in a box with the sides `lengths_`
  Vector3 lengths_{};
  CurveMean mean_;  ///< |q| and S of each shell in turn
};

}  // namespace ergodyn::detail::md_analysis
