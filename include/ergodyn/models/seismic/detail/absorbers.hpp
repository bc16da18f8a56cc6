// Sets up and applies the absorbing boundary layers of one mesh of the seismic model.
//
// Medium applies a sponge's damping and the supergrid's stretch in the main update. The supergrid's
// filter (supergrid.hpp) runs between the two passes, and CPML (cpml.hpp) is a correction after the
// main update of each. Both work in a slab at each absorbing face, and the slabs overlap at edges
// and corners.
#pragma once

#include <ergodyn/engines/stencil/apply.hpp>
#include <ergodyn/models/seismic/cuda/filter_rows.hpp>
#include <ergodyn/models/seismic/detail/plan.hpp>

namespace ergodyn::detail::seismic {

/// The absorbing layers in this rank's part of mesh m.
template <class Space, class Real>
class Absorbers {
 public:
  Absorbers(const Space& space, const Plan& plan, std::size_t m)
      : space_(space),
        mesh_(plan.meshes[m]),
        dt_(plan.dt),
        is_supergrid_(plan.parameters.absorber == Absorber::supergrid) {
    const bool sponge = plan.parameters.absorber == Absorber::sponge;
    for (int axis = 0; axis < 3; ++axis) {
      const int length = mesh_.cells[axis];
      const double thickness = plan.parameters.absorber_width() * plan.meshes.back().spacing[axis];
      const double low = plan.parameters.origin[axis];
      const double high = low + plan.parameters.size[axis];
      // The fraction of the layer's thickness by which an index lies outside the model.
      const auto depth = [&](double index) {
        const double at = mesh_.position(axis, index);
        return thickness > 0 ? std::clamp(std::max(low - at, at - high) / thickness, 0.0, 1.0) : 0;
      };
      // The damping rate grows quadratically to this maximum. A wave at normal incidence then
      // returns with its amplitude reduced by e⁻⁶ in a sponge, and by e⁻⁹ in a CPML.
      const double max_rate = (sponge ? 6 : 9) * 1.5 * plan.material.max_speed /
                              std::max(thickness, mesh_.spacing[axis]);
      std::vector<AbsorberFactors<Real>> factors(to_size(length), {1, 1});
      // The four rows of CpmlCorrection::profile.
      std::vector<Real> profile(to_size(4 * length));
      for (int k = 0; k < 2 * length; ++k) {
        const int half = k / length;
        const double inside = depth(k % length + 0.5 * half);
        const double rate = max_rate * inside * inside;
        // The CPML's frequency shift α.
        const double shift = plan.frequency * (1.1 - inside);
        const double decay = std::exp(-(rate + shift) * dt_);
        profile[to_size(k + half * length)] = static_cast<Real>(decay);
        profile[to_size(k + half * length + length)] =
            static_cast<Real>(rate / (rate + shift) * (decay - 1));
        const auto damping = static_cast<Real>(std::exp(-rate * dt_));
        if (sponge && half == 0) factors[to_size(k)] = {damping, damping};
      }
      // The cells from `begin` to `end` are in neither layer.
      int begin = 0;
      int end = length;
      while (begin < length && mesh_.position(axis, begin) < low && thickness > 0) ++begin;
      while (end > begin && mesh_.position(axis, end - 0.5) > high && thickness > 0) --end;
      if (is_supergrid_)
        profile = supergrid_table<Real>(length, plan.parameters.absorber_width(), depth,
                                        {begin, end - begin}, filter_strength(plan, m, axis));
      for (int k = 0; is_supergrid_ && k < length; ++k)
        factors[to_size(k)] = {profile[to_size(k)], profile[to_size(supergrid_rows * length + k)]};
      factors_[to_size(axis)] = to_buffer(space, label, factors);
      if (sponge) continue;
      profiles_[to_size(axis)] = to_buffer(space, label, profile);
      add_slab(axis, 0, begin, plan.owned(m));
      add_slab(axis, end, length, plan.owned(m));
    }
  }

  /// The tables of Medium::absorber, on the device.
  Array<const AbsorberFactors<Real>*, 3> factors() const {
    return {factors_[0].data(), factors_[1].data(), factors_[2].data()};
  }

  /// Queues the supergrid's filter of the velocities, whose ghost cells must be up to date.
  template <class LayoutTag>
  void filter(const GridView<Real, LayoutTag>& grid) const {
    for (std::size_t s = 0; is_supergrid_ && s < slabs_.size(); ++s) {
      const auto& [axis, whole, mine, state] = slabs_[s];
      if (mine.cells() == 0) continue;
      Box lines = mine.along(axis, mine.begin[axis], 1);
      // The filter along y reads ghost cells, which must first get the filter along x too.
      if (axis == 0)
        lines = overlap_of(whole, lines.along(1, mine.begin[1] - stencil_radius,
                                              mine.size[1] + 2 * stencil_radius));
      const SupergridFilter<Real, LayoutTag> stencil{
          grid, axis, mine.size[axis], profiles_[to_size(axis)].data() + mine.begin[axis],
          mesh_.cells[axis]};
#ifdef KOKKOS_ENABLE_CUDA
      if constexpr (std::same_as<Space, Kokkos::Cuda>) {
        if (try_filter_rows(space_, label, stencil, lines)) continue;
      }
#endif
      if constexpr (is_cpu<Space>) {
        const FilterInRows<Real, LayoutTag> in_rows{stencil, lines};
        for_each_task(space_, label, in_rows.tasks(), in_rows);
      } else {
        apply_stencil(space_, label, lines, stencil);
      }
    }
  }

  /// Queues CPML's corrections of one pass in all slabs.
  template <bool VelocityPass, class LayoutTag>
  void correct(const Medium<Real>& medium, const GridView<Real, LayoutTag>& grid) const {
    for (std::size_t s = 0; !is_supergrid_ && s < slabs_.size(); ++s) {
      const Slab& slab = slabs_[s];
      if (slab.axis == 0) correct<VelocityPass, 0>(medium, grid, slab);
      if (slab.axis == 1) correct<VelocityPass, 1>(medium, grid, slab);
      if (slab.axis == 2) correct<VelocityPass, 2>(medium, grid, slab);
    }
  }

  /// Saves or loads the slabs' state.
  void serialize(Archive& archive) const {
    for (std::size_t s = 0; s < slabs_.size(); ++s) {
      const Slab& slab = slabs_[s];
      Box within = slab.mine;
      for (int axis = 0; axis < 3; ++axis)
        within.begin[axis] = within.cells() > 0 ? within.begin[axis] - slab.whole.begin[axis] : 0;
      const GridView<Real> state = state_of(slab);
      for (int k = 0; k < state_components(); ++k)
        archive.grid(space_, concat("layer_", s, '_', k), state.data + k * state.pitch,
                     {slab.whole.size, within});
    }
  }

 private:
  static constexpr const char* label = "ergodyn::seismic::absorb";

  /// The layer at one face of the mesh.
  struct Slab {
    int axis;                   ///< normal to the face
    Box whole;                  ///< its cells on all ranks
    Box mine;                   ///< its cells on this rank
    Buffer<Real, Space> state;  ///< CPML's memory variables
  };

  int state_components() const { return is_supergrid_ ? 0 : 6; }

  GridView<Real> state_of(const Slab& slab) const {
    return {slab.state.data(), slab.mine, state_components()};
  }

  /// The strength of the supergrid's filter, which is proportional to the Courant number along the
  /// axis. It is capped by the stability margin that the stretch frees, so that the filter does not
  /// lower the limit on the time step.
  static double filter_strength(const Plan& plan, std::size_t m, int axis) {
    const double courant =
        plan.mesh_materials[m].max_speed * plan.max_dt / plan.meshes[m].spacing[axis];
    return plan.dt / plan.max_dt * std::min(0.09 * courant, 0.3 * courant * courant);
  }

  /// Adds the slab of the active cells from `begin` to `end` along the axis, unless it is empty.
  void add_slab(int axis, int begin, int end, const Box& owned) {
    const Box whole = overlap_of(mesh_.active(), mesh_.active().along(axis, begin, end - begin));
    const Box mine = overlap_of(whole, owned);
    const Index values = is_supergrid_ ? 0 : GridView<Real>::span_of(mine, state_components());
    if (whole.cells() > 0)
      slabs_.push_back({axis, whole, mine, zeros<Real>(space_, label, values)});
  }

  template <bool VelocityPass, int Axis, class LayoutTag>
  void correct(const Medium<Real>& medium, const GridView<Real, LayoutTag>& grid,
               const Slab& slab) const {
    medium.template for_each_part<VelocityPass>(slab.mine, [&]<Losses Mechanisms>(const Box& part) {
      apply_stencil(space_, label, part,
                    CpmlCorrection<Real, VelocityPass, Mechanisms, Axis, LayoutTag>{
                        medium,
                        grid,
                        {dt_, mesh_.spacing[Axis]},
                        state_of(slab),
                        profiles_[Axis].data(),
                        mesh_.cells[Axis]});
    });
  }

  Space space_;
  Mesh mesh_;
  double dt_;
  bool is_supergrid_;
  std::array<Buffer<AbsorberFactors<Real>, Space>, 3> factors_;
  std::array<Buffer<Real, Space>, 3> profiles_;  ///< the coefficients along each axis
  std::vector<Slab> slabs_;
};

/// Detects a diverging CPML long before its numbers overflow. Once the sources have ended, the
/// total energy can only fall. The kinetic energy oscillates, so it is compared with the largest
/// value that was seen until the waves had had time to cross the model.
struct DivergenceCheck {
  double bound = 0;           ///< that largest value
  double bound_fixed_at = 0;  ///< the time at which the bound stops growing
  Index samples = 0;          ///< measurements so far; the first eight always raise the bound

  /// Takes a measurement, and throws an UnstableRun if it is over ten times the bound.
  void check(const Plan& plan, double time, double kinetic_energy) {
    if (plan.parameters.absorber != Absorber::cpml || plan.parameters.absorber_width() == 0) return;
    const double crossing_time = plan.duration - plan.sources_end;
    if (samples++ == 0) bound_fixed_at = std::max(time, plan.sources_end) + crossing_time;
    if (time <= bound_fixed_at || samples <= 8) bound = std::max(bound, kinetic_energy);
    if (kinetic_energy > 10 * bound)
      throw UnstableRun(
          concat("by ", rounded(time, 4),
                 " s the CPML has diverged in this velocity model; use the absorber 'supergrid'"));
  }
};

}  // namespace ergodyn::detail::seismic
