// Tracks the tip of a dendrite's arm along +x, and measures its speed for `Dendrite::findings`. The
// speed is withheld unless it is that of a free, steady dendrite.
//
// The tip is the outermost point at which the phase changes sign, in the row of cells next to the x
// axis through the initial crystal's centre. Lengths are in interface widths.
#pragma once

#include <ergodyn/models/dendrite/detail/fields.hpp>

namespace ergodyn::detail::dendrite {

/// Kernel: if the solid ends between cell i of the row and the next cell, raises `*tip` to the
/// interpolated zero of the phase. Solid in the last cell puts the tip at the wall.
template <class Real, class LayoutTag>
struct FindTip {
  FieldView<Real, LayoutTag> state;
  Box row;      ///< this rank's part of the row
  int origin;   ///< the first cell beyond the initial crystal's centre
  int wall;     ///< the number of cells along x
  double* tip;  ///< in cells from the initial crystal's centre

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Coordinates at = row.at(i);
    const double here = state(phase, at[0], at[1], at[2]);
    const double next = state(phase, at[0] + 1, at[1], at[2]);
    if (here <= 0 || (next > 0 && at[0] + 1 < wall)) return;
    Kokkos::atomic_fetch_max(tip, at[0] - origin + (next > 0 ? 1 : 0.5 + here / (here - next)));
  }
};

/// The tip's present position, and its recent mean speeds.
struct TipMotion {
  double time;
  double position;
  double speed;          ///< over the last fifth of the time
  double earlier_speed;  ///< over the fifth before that
};

/// The reason why the tip's speed is not that of a free, steady dendrite, or an empty text if it
/// is. Each limit is where the speed is about 3% from its value in a larger box, in a longer run,
/// or at a smaller diffusivity.
inline std::string reason_to_withhold(const DendriteParameters& parameters, const TipMotion& tip) {
  // The first three are in diffusion lengths, D/V.
  constexpr double min_room_ahead = 1.8;
  constexpr double min_room_aside = 4;
  constexpr double min_travel = 5;
  constexpr double max_speed_change = 0.04;   // relative, from one fifth of the time to the next
  constexpr double min_diffusion_length = 7;  // in interface widths
  constexpr double max_speed = 0.6;           // in interface widths per relaxation time
  if (parameters.dx > 1) return "with dx above 1 the grid does not resolve the interface";
  if (tip.position >= parameters.wall_distance())
    return "the tip has touched the wall; enlarge size";
  if (!(tip.speed > 0)) return "the tip has not advanced";
  const double diffusion_length = parameters.diffusivity / tip.speed;
  bool near_wall = parameters.wall_distance() - tip.position < min_room_ahead * diffusion_length;
  for (int axis = 1; axis < parameters.dimensions(); ++axis) {
    const double side = parameters.wall_distance(axis);
    // If the initial crystal spans an axis, the problem has one dimension fewer, and no wall there.
    near_wall |= side > parameters.seed_radius && side < min_room_aside * diffusion_length;
  }
  if (near_wall) return "the tip's heat has reached a wall; enlarge size";
  if (tip.speed * tip.time < min_travel * diffusion_length ||
      std::abs(tip.speed - tip.earlier_speed) > max_speed_change * tip.speed)
    return "the tip is not steady yet; lengthen time";
  if (diffusion_length < min_diffusion_length || tip.speed > max_speed)
    return "the tip is too fast for the thin-interface limit; lower diffusivity";
  return {};
}

/// The history of the tip's position, in device memory, so that sampling never waits for the
/// device. Each sample is taken at a step about 1/64 later than the one before. A fixed array
/// therefore resolves the last part of a run of any length. All functions but `sample_if_due` wait
/// for the device, and are collective over the ranks.
template <class Space, class Real, class LayoutTag>
class TipHistory {
 public:
  /// `mine` is this rank's cells, and `parameters.dt` must be set.
  TipHistory(const Space& space, const DendriteParameters& parameters, const Box& mine)
      : space_(space),
        parameters_(parameters),
        row_(overlap_of(mine, {parameters.origin(), {parameters.cells()[0], 1, 1, 1}})),
        positions_(zeros<double>(space, label, max_samples + 1)) {}

  /// Call this at the start, and after every step.
  void sample_if_due(const FieldView<Real, LayoutTag>& state, Index step) {
    if (count_ > 0 && step != next_sample_step(last_step_)) return;
    find(state, count_++);
    last_step_ = step;
  }

  /// The tip's present distance from the initial crystal's centre. It uses a spare last slot.
  double position(const FieldView<Real, LayoutTag>& state) const {
    fill(space_, positions_.data() + max_samples, 1, 0);
    find(state, max_samples);
    return parameters_.dx * max_over_ranks(max_samples, 1)[0];
  }

  /// The tip's motion after `step` steps. The speeds are NaN at step 0.
  TipMotion motion(const FieldView<Real, LayoutTag>& state, Index step) const {
    const auto steps = static_cast<double>(step);
    const double time = steps * *parameters_.dt;
    const double now = position(state);
    if (step == 0) return {time, now, NAN, NAN};
    const double before = position_at(0.8 * steps);
    return {time, now, (now - before) / (0.2 * time),
            (before - position_at(0.6 * steps)) / (0.2 * time)};
  }

  void serialize(Archive& archive) {
    std::vector<double> positions = max_over_ranks(0, count_);
    archive.value("last_tip_step", last_step_);
    archive.values("tips", positions);
    if (!archive.loading()) return;
    count_ = std::ssize(positions);
    require_within<Index>("the number of a checkpoint's tips", count_, 1, max_samples);
    positions.resize(max_samples);
    copy_from_host(space_, positions_.data(), positions.data(), max_samples);
  }

 private:
  static constexpr const char* label = "ergodyn::dendrite::tip";
  static constexpr Index max_samples = 2048;  ///< enough for 2⁴⁷ steps

  /// The step of the sample that follows one at `step`.
  static Index next_sample_step(Index step) { return step + 1 + step / 64; }

  /// The position at an earlier step, interpolated between the two samples around it.
  double position_at(double step) const {
    Index before = 0;
    Index sample = 0;
    for (; static_cast<double>(next_sample_step(before)) <= step; before = next_sample_step(before))
      ++sample;
    const std::vector<double> ends = max_over_ranks(sample, 2);
    const double share = (step - static_cast<double>(before)) /
                         static_cast<double>(next_sample_step(before) - before);
    return parameters_.dx * std::lerp(ends[0], ends[1], share);
  }

  /// Writes to a slot, which must hold 0, the tip within this rank's cells.
  void find(const FieldView<Real, LayoutTag>& state, Index slot) const {
    for_each(space_, label, row_.cells(),
             FindTip<Real, LayoutTag>{state, row_, parameters_.origin()[0], parameters_.cells()[0],
                                      positions_.data() + slot});
  }

  /// The values of `count` slots from `first` on, each the maximum over the ranks.
  std::vector<double> max_over_ranks(Index first, Index count) const {
    std::vector<double> positions = fetch(space_, positions_.data() + first, count);
    const std::vector<double> all = parameters_.ranks.concatenate(positions);
    for (std::size_t k = 0; k < all.size(); ++k)
      positions[k % positions.size()] = std::max(positions[k % positions.size()], all[k]);
    return positions;
  }

  Space space_;
  DendriteParameters parameters_;
  Box row_;  ///< this rank's part of the row of cells from the crystal's centre to the wall
  Buffer<double, Space> positions_;  ///< in cells
  Index count_ = 0;                  ///< the samples so far
  Index last_step_ = 0;              ///< the step of the last sample
};

}  // namespace ergodyn::detail::dendrite
