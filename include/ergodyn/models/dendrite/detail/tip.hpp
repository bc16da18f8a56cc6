// Where the tip along x is, and has been.
#pragma once

#include <ergodyn/models/dendrite/detail/melt.hpp>

namespace ergodyn::detail::dendrite {

/// The last place where the phase passes through 0, in the row next to the axis.
template <class Real>
struct FindTip {
  State<Real> state;
  Box row;
  int origin;
  int wall;
  double* tip;  ///< in cells from the seed's centre

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Coordinates at = row.at(i);
    const double here = state(phase, at[0], at[1], at[2]);
    const double next = state(phase, at[0] + 1, at[1], at[2]);
    if (here <= 0 || (next > 0 && at[0] + 1 < wall)) return;
    Kokkos::atomic_fetch_max(tip, at[0] - origin + (next > 0 ? 1 : 0.5 + here / (here - next)));
  }
};

struct TipMotion {
  double time;
  double position;
  double speed;          ///< over the last fifth of the time
  double earlier_speed;  ///< over the fifth before that
};

/// Why that speed is not the one of a free, steady dendrite, or nothing. Each limit is where the
/// speed is about 3% from its value in a larger box, a longer run or at a smaller D.
inline std::string speed_fault(const DendriteParameters& given, const TipMotion& tip) {
  if (given.dx > 1) return "with dx above 1 the grid does not resolve the interface";
  if (tip.position >= given.reach()) return "the tip has touched the wall; enlarge size";
  if (!(tip.speed > 0)) return "the tip has not advanced";
  const double diffusion_length = given.diffusivity / tip.speed;
  bool walled = given.reach() - tip.position < 1.8 * diffusion_length;
  for (int axis = 1; axis < given.dimensions(); ++axis) {
    const double side = (given.cells()[axis] - given.origin(axis)) * given.dx;
    // A seed that spans an axis makes a problem of one dimension fewer.
    walled = walled || (side > given.seed_radius && side < 4 * diffusion_length);
  }
  if (walled) return "the tip's heat has reached a wall; enlarge size";
  if (tip.speed * tip.time < 5 * diffusion_length ||
      std::abs(tip.speed - tip.earlier_speed) > 0.04 * tip.speed)
    return "the tip is not steady yet; lengthen time";
  if (diffusion_length < 7 || tip.speed > 0.6)
    return "the tip is too fast for the thin-interface limit; lower diffusivity";
  return {};
}

/// It samples at steps that are 1/64 further apart each time, so any length of run has its last
/// fifth, and no sample waits for the instance.
template <class Space>
class TipTrack {
 public:
  explicit TipTrack(const Space& space) : places_(zeros<double>(space, label, most + 1)) {}

  template <class Real>
  void follow(const Melt<Space, Real>& melt, Index step) {
    if (count_ == 0 || step == after(last_)) {
      find(melt, count_++);
      last_ = step;
    }
  }

  template <class Real>
  double position(const Melt<Space, Real>& melt) const {
    fill(melt.space(), places_.data() + most, 1, 0);
    find(melt, most);
    return melt.given().dx * furthest(melt, most, 1)[0];
  }

  /// The tip's place now, and its mean speeds over the last two fifths of that many steps.
  template <class Real>
  TipMotion motion(const Melt<Space, Real>& melt, Index step) const {
    const auto steps = static_cast<double>(step);
    const double time = steps * *melt.given().dt;
    const double now = position(melt);
    if (step == 0) return {time, now, NAN, NAN};
    const double before = position_at(melt, 0.8 * steps);
    return {time, now, (now - before) / (0.2 * time),
            (before - position_at(melt, 0.6 * steps)) / (0.2 * time)};
  }

  template <class Real>
  void serialize(Archive& archive, const Melt<Space, Real>& melt) {
    std::vector<double> places = furthest(melt, 0, count_);
    archive.value("last_tip_step", last_);
    archive.values("tips", places);
    if (!archive.loading()) return;
    count_ = std::ssize(places);
    require_within<Index>("the number of a checkpoint's tips", count_, 1, most);
    places.resize(most);
    copy_from_host(melt.space(), places_.data(), places.data(), most);
  }

 private:
  static constexpr const char* label = "ergodyn::dendrite::tip";
  static constexpr Index most = 2048;  ///< enough for 2⁴⁷ steps

  static Index after(Index step) { return step + 1 + step / 64; }

  /// Between the samples around an earlier step.
  template <class Real>
  double position_at(const Melt<Space, Real>& melt, double step) const {
    Index before = 0;
    Index sample = 0;
    for (; static_cast<double>(after(before)) <= step; before = after(before)) ++sample;
    const std::vector<double> ends = furthest(melt, sample, 2);
    const double share =
        (step - static_cast<double>(before)) / static_cast<double>(after(before) - before);
    return melt.given().dx * std::lerp(ends[0], ends[1], share);
  }

  template <class Real>
  void find(const Melt<Space, Real>& melt, Index slot) const {
    const DendriteParameters& given = melt.given();
    const int wall = given.cells()[0];
    const Box row = overlap_of(melt.mine(), {{given.origin(0), given.origin(1), given.origin(2), 0},
                                             {wall - given.origin(0), 1, 1, 1}});
    for_each(melt.space(), label, row.cells(),
             FindTip<Real>{melt.state(), row, given.origin(0), wall, places_.data() + slot});
  }

  /// The furthest that any rank has found.
  template <class Real>
  std::vector<double> furthest(const Melt<Space, Real>& melt, Index first, Index count) const {
    std::vector<double> places = detail::fetch(melt.space(), places_.data() + first, count);
    const std::vector<double> all = melt.given().ranks.concatenate(places);
    for (std::size_t k = 0; k < all.size(); ++k)
      places[k % places.size()] = std::max(places[k % places.size()], all[k]);
    return places;
  }

  Buffer<double, Space> places_;
  Index count_ = 0;
  Index last_ = 0;
};

}  // namespace ergodyn::detail::dendrite
