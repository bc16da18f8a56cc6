// The seismic model's convolutional perfectly matched layer (CPML), from Komatitsch and Martin, "An
// unsplit convolutional perfectly matched layer improved at grazing incidence for the seismic wave
// equation". absorbers.hpp sets up its coefficients.
//
// A perfectly matched layer amplifies any wave whose energy and phase travel in opposite
// directions: Bécache, Fauqueux and Joly, "Stability of perfectly matched layers, group velocities
// and anisotropic waves". Layers of contrasting material guide such waves. So this header also
// decides whether CPML is safe as the default; absorbers.hpp stops a run in which it diverges.
#pragma once

#include <ergodyn/models/seismic/detail/medium.hpp>

namespace ergodyn::detail::seismic {

/// Stencil: the CPML's correction to a pass, in a layer normal to `Axis`. Each derivative ∂ along
/// that axis has a memory variable ψ ← b ψ + a ∂, which is added to the derivative that the main
/// update has used.
template <class Real, bool VelocityPass, Losses Mechanisms, int Axis, class LayoutTag>
struct CpmlCorrection {
  Medium<Real> medium;
  GridView<Real, LayoutTag> grid;
  Difference<Real> difference;
  GridView<Real> psi;   ///< ψ: three for the velocity pass, then three for the stress pass
  const Real* profile;  ///< four rows: b and a at the nodes, then at the half points
  Index length;         ///< of a row: the mesh's cells along the axis

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int x, int y, int z) const {
    const GridCell<Real, LayoutTag> at{grid, x, y, z};
    Array<Real, 3> impulse;
    Symmetric<Real> strain{0, 0, 0, 0, 0, 0};
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) {
      const int component = differentiated<VelocityPass>(i, Axis);
      const bool from_nodes = !staggered(component, Axis);
      const Real* const here =
          profile + (from_nodes ? 2 * length : 0) + (Axis == 0 ? x : (Axis == 1 ? y : z));
      const Real old_psi = psi(VelocityPass ? i : 3 + i, psi.cell(x, y, z));
      impulse[i] = Medium<Real>::flush_tiny(
          math::fma(here[0], old_psi, here[length] * difference(at, component, Axis)),
          Real(min_absorber_state));
      strain[stress_of(i, Axis) - xx] = impulse[i];
    }
    if constexpr (VelocityPass) {
      medium.template add_impulse<false>(at, impulse, 1);
    } else {
      medium.template add_strain<Mechanisms, false>(at, strain, 1,
                                                    medium.template flat_surface<Axis != 2>(z));
    }
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < 3; ++i) psi(VelocityPass ? i : 3 + i, psi.cell(x, y, z)) = impulse[i];
  }
};

/// Resolves Absorber::automatic. It is CPML if the contrasts of P and S impedance are mild, and the
/// P wave at the sources' highest `frequency` is short enough, since CPML reflects very long waves.
/// Otherwise it is the supergrid, a layer of stretched cells with a filter (supergrid.hpp).
///
/// The layers continue the material of the model's boundary outward. So this samples the four sides
/// and the bottom, and also the top if it absorbs.
inline Absorber choose_absorber(const SeismicParameters& parameters, const Earth& earth,
                                double frequency) {
  if (earth.topography) return Absorber::supergrid;
  const int across = earth.flat ? 1 : 64;
  const auto down =
      static_cast<int>(std::clamp(2 * parameters.size[2] / parameters.dz(), 1.0, 4096.0));
  double contrast = 1;   // the largest ratio of impedances between any two points
  double inversion = 1;  // the largest ratio of a point to a softer one at the same depth or below
  double max_speed = 0;
  // The extreme impedances down to the present depth: of P waves, and of S waves.
  std::array<double, 2> hardest{};
  std::array<double, 2> softest{HUGE_VAL, HUGE_VAL};
  for (int z = 0; z <= down; ++z) {
    const bool whole_plane = z == down || (z == 0 && !parameters.free_surface);
    std::array<double, 2> softest_here{HUGE_VAL, HUGE_VAL};
    for (int y = 0; y <= across; ++y) {
      for (int x = 0; x <= across; x += whole_plane || y % across == 0 ? 1 : across) {
        const Rock rock = earth.rock_at(
            parameters.nearest(parameters.origin + Vector3{parameters.size[0] * x / across,
                                                           parameters.size[1] * y / across,
                                                           parameters.size[2] * z / down}));
        max_speed = std::max(max_speed, rock.vp);
        for (std::size_t wave = 0; wave < 2; ++wave) {
          const double impedance = rock.density * (wave == 0 ? rock.vp : rock.vs);
          hardest[wave] = std::max(hardest[wave], impedance);
          softest_here[wave] = std::min(softest_here[wave], impedance);
        }
      }
    }
    for (std::size_t wave = 0; wave < 2; ++wave) {
      if (hardest[wave] == 0) continue;  // fluid alone, so far
      softest[wave] = std::min(softest[wave], softest_here[wave]);
      inversion = std::max(inversion, hardest[wave] / softest_here[wave]);
      contrast = std::max(contrast, hardest[wave] / softest[wave]);
    }
    // Fluid above the rock counts as an infinite contrast in S impedance.
    if (hardest[1] == 0) softest[1] = 0;
  }
  const double cell =
      std::min(parameters.spacing, parameters.dz()) * (parameters.coarse_below ? 3 : 1);
  // These limits are empirical, not derived.
  constexpr double max_contrast = 1.85;
  constexpr double max_inversion = 1.35;
  constexpr double max_wavelength_in_cells = 150;
  const bool mild = contrast < max_contrast && inversion < max_inversion;
  const bool short_waves = max_speed / frequency < max_wavelength_in_cells * cell;
  return mild && short_waves ? Absorber::cpml : Absorber::supergrid;
}

}  // namespace ergodyn::detail::seismic
