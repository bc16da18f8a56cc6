// Chooses the absorbing layers of a model that names none.
//
// A perfectly matched layer amplifies any wave whose energy and phase travel in opposite
// directions: Bécache, Fauqueux and Joly, "Stability of perfectly matched layers, group velocities
// and anisotropic waves". Layers of contrasting rock guide such waves, unless they leak quickly.
#pragma once

#include <ergodyn/models/seismic/parameters.hpp>

#include <algorithm>

namespace ergodyn::detail::seismic {

/// The ratios of impedance, for P or S waves, in the rock that the absorbing layers continue.
struct Contrast {
  double overall = 1;
  double inverted = 1;  ///< of a rock to a softer one at the same depth or below
  double fastest = 0;   ///< Vp
};

/// Samples the four sides and the bottom of the model, and the top if it absorbs.
inline Contrast boundary_contrast(const SeismicParameters& given, const Earth& earth) {
  const int across = earth.flat ? 1 : 64;
  const auto down = static_cast<int>(std::clamp(2 * given.size[2] / given.hz(), 1.0, 4096.0));
  Contrast contrast;
  std::array<double, 2> hardest{};
  std::array<double, 2> softest{HUGE_VAL, HUGE_VAL};
  for (int z = 0; z <= down; ++z) {
    const bool whole_plane = z == down || (z == 0 && !given.free_surface);
    std::array<double, 2> softest_here{HUGE_VAL, HUGE_VAL};
    for (int y = 0; y <= across; ++y) {
      for (int x = 0; x <= across; x += whole_plane || y % across == 0 ? 1 : across) {
        const Rock rock = earth.rock_at(given.nearest(
            given.origin + Vector3{given.size[0] * x / across, given.size[1] * y / across,
                                   given.size[2] * z / down}));
        contrast.fastest = std::max(contrast.fastest, rock.vp);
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
      contrast.inverted = std::max(contrast.inverted, hardest[wave] / softest_here[wave]);
      contrast.overall = std::max(contrast.overall, hardest[wave] / softest[wave]);
    }
    if (hardest[1] == 0) softest[1] = 0;
  }
  return contrast;
}

/// CPML if the contrasts are mild and the shortest P wave, at `frequency`, is under 150 cells long;
/// it reflects longer ones. Otherwise the supergrid.
inline Absorber choose_absorber(const SeismicParameters& given, const Earth& earth,
                                double frequency) {
  const Contrast contrast = boundary_contrast(given, earth);
  const double cell = std::min(given.spacing, given.hz()) * (given.coarse_below ? 3 : 1);
  const bool mild = contrast.overall < 1.85 && contrast.inverted < 1.35;
  return mild && contrast.fastest / frequency < 150 * cell ? Absorber::cpml : Absorber::supergrid;
}

}  // namespace ergodyn::detail::seismic
