// A small seismic test case that uses every feature: two grids, attenuation, CPML and filters.
#pragma once

#include <ergodyn/seismic.hpp>

/// A velocity model in which every cell differs from its neighbours.
inline ergodyn::Earth patchy_earth(bool lossy) {
  return {[lossy](const ergodyn::Vector3& at) {
    const double wave = std::sin(0.031 * at[0] + 0.017 * at[1] * std::cos(0.02 * at[2]));
    ergodyn::Rock rock{4000 + at[2] + 900 * wave, 1700 + 0.5 * at[2] - 600 * wave,
                       2300 + 500 * std::cos(0.05 * at[1] + at[2])};
    if (lossy) std::tie(rock.qp, rock.qs) = std::pair(60 + 20 * wave, 30 + 10 * wave);
    return rock;
  }};
}

/// The z of a ground that slopes into the sea along x, with hills a few hundred metres wide.
inline double rough_coast(double x, double y) {
  return 0.25 * (x - 800) + 70 * std::sin(0.009 * x + 1) * std::cos(0.011 * y) +
         20 * std::sin(0.02 * (x + y));
}

/// The sources and stations are so dense that some lie on any border between ranks.
struct Quake {
  ergodyn::SeismicParameters parameters{.size = {1500, 1500, 2100},
                                        .coarse_below = 800,
                                        .absorber = ergodyn::Absorber::cpml,
                                        .absorber_cells = 3,
                                        .sampling = {0.5, 8, 3}};
  ergodyn::Earth earth = patchy_earth(true);
  ergodyn::Sources sources{{}, {ergodyn::Pulse::gaussian(0.02), ergodyn::Pulse::triangle(0.2)}};
  std::vector<ergodyn::Vector3> stations;

  Quake() {
    for (int k = 0; k <= 30; ++k) {
      sources.points.push_back({{50.0 * k, 50.0 * k, 60.0 * k},
                                ergodyn::double_couple(1e15, 10.0 * k, 40, 70),
                                {1e11, 0, k % 3 * 1e12},
                                0.003 * k,
                                k % 2});
      stations.push_back({50.0 * k, 1500 - 50.0 * k, k % 2 * 50.0 * k});
    }
  }

  /// The same under rough ground and a sea, with the supergrid and coarse-grained attenuation.
  static Quake on_a_coast() {
    Quake quake;
    quake.parameters.size[2] = 3800;
    quake.parameters.coarse_below = 2200;
    quake.parameters.absorber = ergodyn::Absorber::supergrid;
    quake.earth.rock_at = [](const ergodyn::Vector3& at) {
      ergodyn::Rock rock = patchy_earth(true).rock_at(at);
      rock.qs += std::max(at[2], 0.0) / 20;
      return rock;
    };
    quake.earth.topography = ergodyn::Topography{rough_coast};
    for (ergodyn::PointSource& point : quake.sources.points)
      point.at[2] += rough_coast(point.at[0], point.at[1]);
    for (ergodyn::Vector3& at : quake.stations) at[2] += rough_coast(at[0], at[1]);
    return quake;
  }
};
