// The mean squared displacement, the self-intermediate scattering function and the diffusion
// constant, from many time origins.
//
// Sample n of the tracer atoms is stored in slot j, where 2^j is the largest power of two that
// divides n. The slots then still hold the samples n − 2^i for each i ≤ j, and n − 3 × 2^j. So the
// windows of each lag 2^i tile the whole run, in memory that is logarithmic in its length, and a
// sample costs three lags on average.
#pragma once

#include <ergodyn/models/md/detail/sampled_atoms.hpp>

#include <bit>

namespace ergodyn::detail::md_analysis {

inline constexpr Index max_tracers = 1 << 15;
/// The longest lag is 2^max_octave samples.
inline constexpr int max_octave = 24;
inline constexpr int tracer_slots = max_octave + 2;

KOKKOS_INLINE_FUNCTION Index slot_offset(int slot, Index tracers) { return 3 * tracers * slot; }

/// An atom's term of the centre of mass.
struct WeightedPosition {
  const Vector3* positions;
  const std::uint8_t* types;
  const double* mass_shares;  ///< [type]: one atom's share of the total mass

  KOKKOS_FORCEINLINE_FUNCTION Vector3 operator()(Index /*segment*/, Index i) const {
    return times(mass_shares[types[i]], positions[i]);
  }
};

/// Stores a tracer's position relative to the centre of mass. The coordinates are fractional, so a
/// scaling of the box displaces nothing.
struct StoreTracer {
  const Vector3* positions;
  const Vector3* centre;
  const int* rows;  ///< −1 for another rank's tracer, and for one that pads a group and never moves
  double* slot;     ///< [axis][tracer]
  Index tracers;
  PeriodicBox box;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (rows[i] < 0) return;
    const Vector3 s = box.fractional_displacement(difference(positions[rows[i]], *centre));
    for (int axis = 0; axis < 3; ++axis) slot[axis * tracers + i] = s[axis];
  }
};

/// A tracer's Σ Δx² and Σ (1 − cos q Δx) over the directions. A segment is one group at one lag.
struct DisplacementTerms {
  const double* slots;  ///< [slot][axis][group][tracer]
  Index group_length;
  int groups;
  int now;                                     ///< the slot of the present sample
  Array<std::uint8_t, max_octave + 2> origin;  ///< the slot at each lag
  Array<Vector3, 3> directions;  ///< each turns a fractional displacement into a Δx; 0 if unused
  double wave_number;

  KOKKOS_FORCEINLINE_FUNCTION Array<double, 2> operator()(Index segment, Index i) const {
    const Index tracers = groups * group_length;
    const auto lag = static_cast<int>(segment) / groups;
    const double* const tracer = slots + (segment - lag * groups) * group_length + i;
    const double* const to = tracer + slot_offset(now, tracers);
    const double* const from = tracer + slot_offset(origin[lag], tracers);
    const Vector3 moved{to[0] - from[0], to[tracers] - from[tracers],
                        to[2 * tracers] - from[2 * tracers]};
    return along(directions[0], moved) + along(directions[1], moved) + along(directions[2], moved);
  }

  KOKKOS_FORCEINLINE_FUNCTION Array<double, 2> along(const Vector3& direction,
                                                     const Vector3& moved) const {
    const double x = dot(direction, moved);
    return {x * x, 1 - math::sincos(wave_number * x).cos};
  }
};

/// The averages over the time origins, on the host.
class DisplacementAverages {
 public:
  /// `interval` is the time between samples, and `directions` the number of axes that count.
  DisplacementAverages(std::size_t curves, int directions, double interval)
      : curves_(curves),
        directions_(directions),
        interval_(interval),
        half_window_displacements_(curves) {}

  /// Adds the window of `lag` samples that ends at sample n. `values` holds the mean squared
  /// displacement and F_s of each curve in turn. Shorter windows must be added first.
  void add(Index n, Index lag, std::span<const double> values) {
    by_lag_[index_of(lag)].add(values);
    if (!std::has_single_bit(to_size(lag))) return;
    const auto octave = to_size(std::countr_zero(to_size(lag)));
    half_window_displacements_.resize(
        std::max(half_window_displacements_.size(), (octave + 1) * curves_));
    const double time = interval_ * static_cast<double>(lag);
    std::vector<double> slopes(curves_);
    for (std::size_t c = 0; c < curves_; ++c) {
      // The slope from half the lag to the lag, where both halves of the window give the former.
      if (octave > 0)
        slopes[c] = (values[2 * c] - half_window_displacements_[(octave - 1) * curves_ + c]) /
                    (directions_ * time);
      double& halves = half_window_displacements_[octave * curves_ + c];
      halves = n / lag % 2 != 0 ? values[2 * c] : (halves + values[2 * c]) / 2;
    }
    if (octave > 0) slopes_[octave].add(slopes);
  }

  ResultTable table() const {
    ResultTable table{{"time", "origins"}};
    for (std::size_t c = 0; c < curves_; ++c) {
      add_columns(table, Groups::name("mean_squared_displacement", c));
      add_columns(table, Groups::name("self_scattering", c));
    }
    for (Index lag = 1; lag <= Index{1} << max_octave; lag = next_lag(lag)) {
      const CurveMean& mean = by_lag_[index_of(lag)];
      if (mean.count() == 0) continue;
      table.rows.push_back(
          {interval_ * static_cast<double>(lag), static_cast<double>(mean.count())});
      for (std::size_t k = 0; k < mean.points(); ++k) add_cells(table, mean[k]);
    }
    return table;
  }

  /// The diffusion constant of one curve, from the shortest window in which the motion is diffusive
  /// and the slope has stopped changing. `spacing` is the distance between neighbours.
  Result diffusion_constant(std::size_t curve, double spacing) const {
    constexpr double max_exponent_offset = 0.05;  // of the power of time, from 1
    constexpr double max_errors = 2;              // between the slopes of two successive octaves
    Result result{Groups::name("diffusion_constant", curve), {}, true};
    std::vector<Estimate> slopes(1);
    while (slopes.size() < slopes_.size() && slopes_[slopes.size()].count() >= min_windows)
      slopes.push_back(slope(slopes.size(), curve));
    if (slopes.size() < 2 || std::isnan(slopes[1].value)) {
      result.withhold(slopes.size() < 2 ? "the run has too few samples" : "there is no such atom");
      return result;
    }
    const auto squared_displacement = [&](std::size_t octave) {
      return by_lag_[index_of(Index{1} << octave)][2 * curve].value;
    };
    std::string doubt;
    for (std::size_t octave = 1; octave < slopes.size(); ++octave) {
      const Estimate& estimate = result.estimate = slopes[octave];
      const double exponent =
          std::log2(squared_displacement(octave) / squared_displacement(octave - 1));
      if (squared_displacement(octave) < spacing * spacing) {
        doubt =
            "the atoms stay near their neighbours: the system is a solid or a glass, or the run "
            "is too short";
      } else if (!(std::abs(exponent - 1) <= max_exponent_offset)) {
        doubt = concat("the motion is not diffusive: the mean squared displacement grows as the ",
                       "power ", rounded(exponent, 2), " of time");
      } else if (!(std::abs(estimate.value - slopes[octave - 1].value) <=
                   max_errors * estimate.error) ||
                 !stays_level(slopes, octave)) {
        doubt = "the slope of the mean squared displacement is still changing";
      } else {
        if (!estimate.reliable) result.distrust(run_too_short);
        return result;
      }
    }
    result.distrust(doubt);
    return result;
  }

  void serialize(Archive& archive) {
    archive.values("halves", half_window_displacements_);
    for (std::size_t k = 0; k < by_lag_.size(); ++k) archive.part(concat("lag_", k), by_lag_[k]);
    for (std::size_t k = 1; k < slopes_.size(); ++k) archive.part(concat("slope_", k), slopes_[k]);
  }

 private:
  static constexpr Index min_windows = 4;
  static constexpr Index max_slope_blocks = 512;

  /// The lags are 1, 2, 3, 4, 6, 8, 12 and so on.
  static Index next_lag(Index lag) {
    return lag + std::max<Index>(1, static_cast<Index>(std::bit_floor(to_size(lag))) / 2);
  }
  static std::size_t index_of(Index lag) {
    return 2 * to_size(std::countr_zero(to_size(lag))) + (lag % 3 == 0 ? 1 : 0);
  }

  /// A window's slope is a mean over many atoms, and so nearly normal. A few windows thus give a
  /// reliable error, once it is widened to the standard deviation of Student's distribution.
  Estimate slope(std::size_t octave, std::size_t curve) const {
    constexpr double min_reliable_windows = 16;
    constexpr double min_autocorrelation_times = 12;
    Estimate estimate = slopes_[octave][curve];
    const auto windows = static_cast<double>(slopes_[octave].count());
    estimate.error *= std::sqrt((windows - 1) / (windows - 3));
    estimate.reliable = windows >= min_reliable_windows &&
                        windows >= min_autocorrelation_times * estimate.autocorrelation_time;
    estimate.autocorrelation_time = unknown;
    return estimate;
  }

  std::size_t curves_;
  int directions_;
  double interval_;
  /// [octave][curve]: the mean squared displacement in the first half of the next octave's window,
  /// and once that window is complete, the mean of both halves.
  std::vector<double> half_window_displacements_;
  std::vector<CurveMean> by_lag_ = std::vector<CurveMean>(2 * max_octave + 1);
  /// [octave]
  std::vector<CurveMean> slopes_ = std::vector(max_octave + 1, CurveMean(max_slope_blocks));
};

/// Follows the tracer atoms on the device. Every rank has all tracers.
template <class Space>
class Diffusion {
 public:
  Diffusion(const Space& space, const AtomBlock& block, const Geometry& geometry, double interval,
            double wave_number)
      : space_(space),
        groups_(block),
        axes_(axes_of(geometry)),
        wave_number_(wave_number),
        averages_(groups_.curves(), static_cast<int>(axes_.size()), interval),
        group_length_(std::min(max_tracers / std::ssize(groups_.sizes),
                               *std::max_element(groups_.sizes.begin(), groups_.sizes.end()))),
        rows_(choose_tracers(block)),
        device_rows_(to_buffer(space, kernel_label, rows_)),
        mass_shares_(to_buffer(space, kernel_label, mass_shares(block))),
        centre_(zeros<Vector3>(space, kernel_label, 1)),
        slots_(zeros<double>(space, kernel_label, slot_offset(tracer_slots, tracers()))) {}

  double wave_number() const { return wave_number_; }
  std::size_t curves() const { return groups_.curves(); }
  const DisplacementAverages& averages() const { return averages_; }

  /// Takes the next sample, which is complete once the atoms' batch has summed it.
  void sample(SampledAtoms<Space>& atoms) {
    const Index n = samples_++;
    const int slot = slot_of(n);
    store_tracers(atoms, slots_.data() + slot_offset(slot, tracers()));
    if (n == 0) return;

    std::vector<Index> lags;
    for (int octave = 0; octave <= std::min(slot, max_octave); ++octave)
      lags.push_back(Index{1} << octave);
    if (slot + 2 <= max_octave && n >= 3 * lags.back()) lags.push_back(3 * lags.back());
    const auto groups = static_cast<int>(groups_.sizes.size());
    DisplacementTerms terms{slots_.data(), group_length_, groups, slot, {}, {}, wave_number_};
    for (int k = 0; k < std::ssize(lags); ++k)
      terms.origin[k] = static_cast<std::uint8_t>(slot_of(n - lags[to_size(k)]));
    const std::vector<Vector3> directions = directions_along(atoms.box, axes_);
    for (int k = 0; k < std::ssize(directions); ++k) {
      for (int axis = 0; axis < 3; ++axis)
        terms.directions[k][axis] = dot(directions[to_size(k)], edge(atoms.box, axis));
    }
    const Index segments = std::ssize(lags) * groups;
    atoms.batch.sum(
        kernel_label, segments, group_length_, terms,
        [this, n, lags = std::move(lags), total = atoms.total](const Array<double, 2>* sums) {
          for (std::size_t k = 0; k < lags.size(); ++k)
            averages_.add(n, lags[k], means_of(sums + k * groups_.sizes.size(), total));
        });
  }

  void serialize(Archive& archive) {
    archive.value("samples", samples_);
    archive.part("averages", averages_);
    for (int slot = 0; slot < tracer_slots; ++slot) {
      if (slot != slot_of(0) && Index{1} << slot >= samples_) continue;  // it is still empty
      const std::pair range{slot_offset(slot, tracers()), slot_offset(slot + 1, tracers())};
      archive.array(space_, concat("slot_", slot), Kokkos::subview(slots_, range));
    }
  }

 private:
  static int slot_of(Index n) { return std::min(std::countr_zero(to_size(n)), tracer_slots - 1); }

  /// A cluster in a box that is uniform along no axis is followed along all of them.
  static std::vector<int> axes_of(const Geometry& geometry) {
    std::vector<int> axes = geometry.uniform_axes();
    if (!axes.empty()) return axes;
    axes.resize(to_size(geometry.box.dimensions));
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
  }

  static std::vector<double> mass_shares(const AtomBlock& block) {
    const Atoms& atoms = block.atoms;
    std::vector<Index> counts(to_size(atoms.type_count()));
    for (const int type : atoms.types) ++counts[to_size(type - 1)];
    block.ranks.sum(counts);
    double total = 0;
    for (int type = 1; type <= atoms.type_count(); ++type)
      total += static_cast<double>(counts[to_size(type - 1)]) * atoms.mass(type);
    std::vector<double> shares;
    for (int type = 1; type <= atoms.type_count(); ++type)
      shares.push_back(atoms.mass(type) / total);
    return shares;
  }

  Index tracers() const { return group_length_ * std::ssize(groups_.sizes); }

  /// Draws each group's tracers at random, without replacement, and returns their rows in this
  /// rank's block. A stride through the atoms' numbers could pick one site of a lattice's basis, or
  /// the ends of all chains.
  std::vector<int> choose_tracers(const AtomBlock& block) const {
    const std::vector<std::uint8_t> types = block.ranks.concatenate(
        std::vector<std::uint8_t>(block.atoms.types.begin(), block.atoms.types.end()));
    std::vector<int> rows(to_size(tracers()), -1);
    std::vector<Index> unseen = groups_.sizes;
    std::vector<Index> chosen(unseen.size());
    const RandomKey key = random_key(0, 1);
    for (Index i = 0; i < block.numbers.end(); ++i) {
      const std::size_t g = groups_.of_type(types[to_size(i)]);
      const double draw = Draws<>(key, i, 0).uniform() * static_cast<double>(unseen[g]--);
      if (draw >= static_cast<double>(group_length_ - chosen[g])) continue;
      rows[g * to_size(group_length_) + to_size(chosen[g]++)] =
          static_cast<int>(std::max<Index>(i - block.numbers.begin, -1));
    }
    return rows;
  }

  /// Adds the kernels that fill a slot to the atoms' batch. Several ranks wait for them, and then
  /// exchange their tracers.
  void store_tracers(SampledAtoms<Space>& atoms, double* slot) {
    const WeightedPosition weighted{atoms.positions.data(), atoms.types.data(),
                                    mass_shares_.data()};
    if (atoms.ranks.size() == 1) {
      atoms.batch.sum_into(kernel_label, 1, atoms.count, weighted, centre_.data());
    } else {
      copy_from_host(space_, centre_.data(), atoms.sums_now(1, atoms.count, weighted).data(), 1);
    }
    atoms.batch.for_each(kernel_label, tracers(),
                         StoreTracer{atoms.positions.data(), centre_.data(), device_rows_.data(),
                                     slot, tracers(), atoms.box});
    if (atoms.ranks.size() == 1) return;
    atoms.batch.launch();
    std::vector<double> all = fetch(space_, slot, 3 * tracers());
    struct Coordinate {
      std::size_t place;
      double value;
    };
    std::vector<Coordinate> own;
    for (std::size_t place = 0; place < all.size(); ++place) {
      if (rows_[place % rows_.size()] >= 0) own.push_back({place, all[place]});
    }
    for (const Coordinate& one : atoms.ranks.concatenate(std::move(own)))
      all[one.place] = one.value;
    copy_from_host(space_, slot, all.data(), std::ssize(all));
  }

  /// Turns the groups' sums at one lag into the mean squared displacement and F_s of each curve.
  std::vector<double> means_of(const Array<double, 2>* sums, Index atoms) const {
    std::vector<double> means(2);
    for (std::size_t g = 0; g < groups_.sizes.size(); ++g) {
      const Index size = groups_.sizes[g];
      const double followed =
          size > 0 ? static_cast<double>(std::min(size, group_length_)) : unknown;
      const double square = sums[g][0] / followed;
      const double scattering = 1 - sums[g][1] / (followed * static_cast<double>(axes_.size()));
      if (curves() > 1) means.insert(means.end(), {square, scattering});
      if (size == 0) continue;
      const double share = static_cast<double>(size) / static_cast<double>(atoms);
      means[0] += share * square;
      means[1] += share * scattering;
    }
    return means;
  }

  Space space_;
  Groups groups_;
  std::vector<int> axes_;  ///< along which displacements count
  double wave_number_;
  DisplacementAverages averages_;
  Index group_length_;  ///< the tracers of each group, with the padding of a small group
  Index samples_ = 0;
  std::vector<int> rows_;  ///< as in StoreTracer
  Buffer<int, Space> device_rows_;
  Buffer<double, Space> mass_shares_;
  Buffer<Vector3, Space> centre_;
  Buffer<double, Space> slots_;
};

}  // namespace ergodyn::detail::md_analysis
