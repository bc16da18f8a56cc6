// Samples the mean squared displacement and the self-intermediate scattering function on the
// device, from many time origins. displacement_averages.hpp averages the samples.
//
// Sample n of the tracer atoms is stored in slot j, where 2^j is the largest power of two that
// divides n. The slots then still hold the samples n − 2^i for each i ≤ j, and n − 3 × 2^j. So the
// windows of each lag 2^i tile the whole run, in memory that is logarithmic in its length, and a
// sample costs three lags on average.
#pragma once

#include <ergodyn/models/md/detail/displacement_averages.hpp>

#include <bit>

namespace ergodyn::detail::md_analysis {

inline constexpr Index max_tracers = 1 << 15;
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

    const auto groups = static_cast<int>(groups_.sizes.size());
    DisplacementTerms terms{
        slots_.data(), group_length_, groups, slot, {}, directions_in(atoms.box), wave_number_};
    for (int k = 0; k < lag_count(n); ++k)
      terms.origin[k] = static_cast<std::uint8_t>(slot_of(n - lag_of(n, k)));
    atoms.batch.sum(kernel_label, lag_count(n) * groups, group_length_, terms,
                    [this, n](const Array<double, 2>* sums) {
                      for (int k = 0; k < lag_count(n); ++k, sums += groups_.sizes.size())
                        averages_.add(n, lag_of(n, k), means_of(sums));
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

  /// The windows that end at sample n are 1, 2, 4, ... samples long, up to the largest power of two
  /// that divides n. One more is three times that, if the run is long enough.
  static int lag_count(Index n) {
    const int slot = slot_of(n);
    return std::min(slot, max_octave) + 1 +
           (slot + 2 <= max_octave && n >= Index{3} << slot ? 1 : 0);
  }
  static Index lag_of(Index n, int k) {
    return k <= slot_of(n) ? Index{1} << k : Index{3} << slot_of(n);
  }

  /// DisplacementTerms::directions, which change only under a barostat.
  const Array<Vector3, 3>& directions_in(const PeriodicBox& box) {
    if (squared(difference(box.lengths, std::exchange(lengths_, box.lengths))) == 0)
      return directions_;
    const std::vector<Vector3> directions = directions_along(box, axes_);
    for (int k = 0; k < std::ssize(directions); ++k) {
      for (int axis = 0; axis < 3; ++axis)
        directions_[k][axis] = dot(directions[to_size(k)], edge(box, axis));
    }
    return directions_;
  }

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
  std::vector<double> means_of(const Array<double, 2>* sums) const {
    const Index atoms = std::accumulate(groups_.sizes.begin(), groups_.sizes.end(), Index{0});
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
  Vector3 lengths_{};      ///< of the box that `directions_` are for
  Array<Vector3, 3> directions_{};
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
