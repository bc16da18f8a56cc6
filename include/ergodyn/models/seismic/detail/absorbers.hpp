// Absorbing boundary layers: the sponge, CPML and the supergrid.
#pragma once

#include <ergodyn/engines/stencil/apply.hpp>
#include <ergodyn/models/seismic/detail/plan.hpp>
#include <ergodyn/models/seismic/detail/supergrid.hpp>

namespace ergodyn::detail::seismic {

template <class Space, class Real>
class Absorbers {
 public:
  Absorbers(const Space& space, const Plan& plan, std::size_t m)
      : space_(space),
        mesh_(plan.meshes[m]),
        dt_(plan.dt),
        stretched_(plan.given.absorber == Absorber::supergrid) {
    const bool sponge = plan.given.absorber == Absorber::sponge;
    for (int axis = 0; axis < 3; ++axis) {
      const int length = mesh_.cells[axis];
      const double thickness = plan.given.absorber_width() * plan.meshes.back().spacing[axis];
      const double low = plan.given.origin[axis];
      const double high = low + plan.given.size[axis];
      const auto depth = [&](double index) {
        const double at = mesh_.place(axis, index);
        return thickness > 0 ? std::clamp(std::max(low - at, at - high) / thickness, 0.0, 1.0) : 0;
      };
      // A wave that goes straight in and comes back has fallen by e to this power.
      const double strongest =
          (sponge ? 6 : 9) * 1.5 * plan.ground.fastest / std::max(thickness, mesh_.spacing[axis]);
      std::vector<Real> damping(to_size(length), 1);
      std::vector<Real> profile(to_size(4 * length));
      for (int k = 0; k < 2 * length; ++k) {
        const int half = k / length;
        const double inside = depth(k % length + 0.5 * half);
        const double rate = strongest * inside * inside;
        const double shift = plan.frequency * (1.1 - inside);
        const double kept = std::exp(-(rate + shift) * dt_);
        profile[to_size(k + half * length)] = static_cast<Real>(kept);
        profile[to_size(k + half * length + length)] =
            static_cast<Real>(rate / (rate + shift) * (kept - 1));
        if (sponge && half == 0) damping[to_size(k)] = static_cast<Real>(std::exp(-rate * dt_));
      }
      damping_[to_size(axis)] = to_buffer(space, label, damping);
      if (sponge) continue;
      int begin = 0;
      int end = length;
      while (begin < length && mesh_.place(axis, begin) < low && thickness > 0) ++begin;
      while (end > begin && mesh_.place(axis, end - 0.5) > high && thickness > 0) --end;
      if (stretched_)
        profile = supergrid_table<Real>(length, plan.given.absorber_width(), depth,
                                        {begin, end - begin}, filter_strength(plan, m, axis));
      profiles_[to_size(axis)] = to_buffer(space, label, profile);
      for (const Range& range : {Range{0, begin}, Range{end, length - end}})
        add_slab(axis, range, plan.owned(m));
    }
  }

  Array<const Real*, 3> sponge() const {
    return {damping_[0].data(), damping_[1].data(), damping_[2].data()};
  }

  /// The supergrid's tables along x and y, or nulls for any other absorber.
  Array<const Real*, 2> stretch_tables() const {
    if (!stretched_) return {nullptr, nullptr};
    return {profiles_[0].data(), profiles_[1].data()};
  }

  template <bool Moves, bool Lossy>
  void apply(const Medium<Real>& medium, const GridView<Real>& grid) const {
    for (const Slab& slab : slabs_) {
      if (slab.axis == 0) apply<Moves, Lossy, 0>(medium, grid, slab);
      if (slab.axis == 1) apply<Moves, Lossy, 1>(medium, grid, slab);
      if (slab.axis == 2) apply<Moves, Lossy, 2>(medium, grid, slab);
    }
  }

  void serialize(Archive& archive) const {
    for (std::size_t s = 0; s < slabs_.size(); ++s) {
      const Slab& slab = slabs_[s];
      Box within = slab.mine;
      for (int axis = 0; axis < 3; ++axis)
        within.begin[axis] = within.cells() > 0 ? within.begin[axis] - slab.whole.begin[axis] : 0;
      for (int k = 0; k < histories(); ++k)
        archive.grid(space_, concat("layer_", s, '_', k),
                     slab.history.data() + k * GridView<Real>::pitch_of(slab.mine),
                     {slab.whole.size, within});
    }
  }

 private:
  static constexpr const char* label = "ergodyn::seismic::absorb";

  struct Slab {
    int axis;
    Box whole;
    Box mine;
    Buffer<Real, Space> history;
  };

  int histories() const { return stretched_ ? 3 : 6; }

  /// It follows the Courant number along the axis. It is also held under the margin of stability
  /// that the stretch frees, so that the longest step stays the same.
  static double filter_strength(const Plan& plan, std::size_t m, int axis) {
    const double courant = plan.surveys[m].fastest * plan.longest_dt / plan.meshes[m].spacing[axis];
    return plan.dt / plan.longest_dt * std::min(0.09 * courant, 0.3 * courant * courant);
  }

  void add_slab(int axis, const Range& range, const Box& owned) {
    const Box whole = overlap_of(
        mesh_.active(),
        mesh_.active().along(axis, static_cast<int>(range.begin), static_cast<int>(range.count)));
    const Box mine = overlap_of(whole, owned);
    if (whole.cells() > 0)
      slabs_.push_back({axis, whole, mine,
                        zeros<Real>(space_, label, histories() * GridView<Real>::pitch_of(mine))});
  }

  template <bool Moves, bool Lossy, int Axis>
  void apply(const Medium<Real>& medium, const GridView<Real>& grid, const Slab& slab) const {
    const Difference<Real> difference(dt_, mesh_.spacing[Axis]);
    const GridView<Real> history(slab.history.data(), slab.mine);
    const Real* const profile = profiles_[Axis].data();
    if (stretched_)
      return apply_stencil(space_, label, slab.mine,
                           StretchedLayer<Real, Moves, Lossy, Axis>{
                               medium, grid, difference, history, profile, mesh_.cells[Axis]});
    apply_stencil(space_, label, slab.mine,
                  MatchedLayer<Real, Moves, Lossy, Axis>{medium, grid, difference, history, profile,
                                                         mesh_.cells[Axis]});
  }

  Space space_;
  Mesh mesh_;
  double dt_;
  bool stretched_;
  std::array<Buffer<Real, Space>, 3> damping_;
  std::array<Buffer<Real, Space>, 3> profiles_;
  std::vector<Slab> slabs_;
};

}  // namespace ergodyn::detail::seismic
