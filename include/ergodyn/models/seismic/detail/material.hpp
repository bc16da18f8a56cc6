// Samples the velocity model in the cells of a mesh of the seismic model, on the host: to fill the
// grid, and before that to survey the extreme wave speeds.
#pragma once

#include <ergodyn/models/seismic/detail/attenuation.hpp>
#include <ergodyn/models/seismic/detail/terrain.hpp>

#include <map>

namespace ergodyn::detail::seismic {

/// The material of a cell: the five entries of MaterialComponent from `density` to `p_loss`.
using CellMaterial = Array<double, 5>;

/// The extremes and the hash of the material in a set of cells.
struct MaterialSummary {
  double max_speed = 0;         ///< the largest Vp, at infinite frequency
  double min_speed = HUGE_VAL;  ///< the least Rock::slowest()
  bool lossy = false;           ///< whether any Q is finite
  /// A sum of hashes, so independent of the order. It covers the materials as they were given,
  /// since values derived from them differ between CPUs.
  std::uint64_t hash = 0;
  bool has_fluid = false;               ///< whether any material is fluid
  std::optional<Vector3> invalid_at{};  ///< the position of the first invalid material, if any
  double max_surface_speed = 0;         ///< `max_speed` of the Terrain::boundary_planes
  int low_q_planes = 0;  ///< the planes down to the last that has a Q below min_coarse_grained_q
  double min_density = HUGE_VAL;
  double max_density = 0;

  /// Merges the summary of more cells into this one.
  void add(const MaterialSummary& other) {
    max_speed = std::max(max_speed, other.max_speed);
    min_speed = std::min(min_speed, other.min_speed);
    lossy = lossy || other.lossy;
    hash += other.hash;
    has_fluid = has_fluid || other.has_fluid;
    if (!invalid_at) invalid_at = other.invalid_at;
    max_surface_speed = std::max(max_surface_speed, other.max_surface_speed);
    low_q_planes = std::max(low_q_planes, other.low_q_planes);
    min_density = std::min(min_density, other.min_density);
    max_density = std::max(max_density, other.max_density);
  }
};

/// This rank's part of the surveys of one Earth, by a text of all else that they depend on.
struct SurveyCache {
  std::map<std::string, MaterialSummary> summaries;
};

/// Positions are grid coordinates; see terrain.hpp. Cells outside the model take the material of
/// its nearest point.
struct MaterialSampler {
  const Earth& earth;
  const SeismicParameters& parameters;
  const Relaxation& relaxation;
  const Mesh& mesh;
  const std::optional<Terrain>& terrain;

  Rock rock_at(const Vector3& at) const {
    return terrain ? terrain->rock_at(earth, terrain->column_at(at[0], at[1]), at)
                   : earth.rock_at(at);
  }

  /// Whether all cells of plane z have the same material.
  bool is_uniform(int z) const { return earth.flat && !is_disturbed(z); }

  /// Averages the velocity model over the height of a cell: the density arithmetically, and the
  /// unrelaxed moduli harmonically.
  CellMaterial operator()(int x, int y, int z) const {
    CellMaterial sum{};
    CellMaterial term{};
    Rock previous{};
    for_each_sample(x, y, z, [&](const Rock& rock, const Vector3& /*at*/, int k) {
      if (k == 0 || rock != previous) {
        const auto [vp, vs] = unrelaxed_speeds(previous = rock);
        const double p = 1 / (rock.density * vp * vp);
        // The cap keeps the shear compliance of a fluid finite.
        const double s = std::min(1 / (rock.density * vs * vs), 1e12 * p);
        term = CellMaterial{rock.density, s, p, s / rock.qs, p / rock.qp};
      }
      sum = sum + term;
    });
    for (double& value : sum.values) value /= samples(z);
    return sum;
  }

  /// Summarises the cells of plane z that lie in these columns.
  MaterialSummary summarise(const Box& columns, int z) const {
    MaterialSummary summary;
    std::optional<Rock> previous;
    for (int y = columns.begin[1]; y < columns.begin[1] + columns.size[1]; ++y) {
      for (int x = columns.begin[0]; x < columns.begin[0] + columns.size[0]; ++x) {
        const Index cell = (Index{z} * mesh.cells[1] + y) * mesh.cells[0] + x;
        for_each_sample(x, y, z, [&](const Rock& rock, const Vector3& at, int k) {
          summary.hash +=
              hash_words(0, to_size(5 * (cell * samples(z) + k)), &rock, 5, sizeof(double));
          if (rock != previous) summary.add(summary_of(previous.emplace(rock), at, z));
        });
      }
    }
    return summary;
  }

 private:
  bool is_disturbed(int z) const {
    return terrain && mesh.position(2, z) < terrain->undisturbed_below();
  }

  /// Flat layers have sharp interfaces, which many samples place well within a cell.
  int samples(int z) const { return is_uniform(z) ? 60 : (earth.flat ? 8 : 2); }

  template <class Visit>
  void for_each_sample(int x, int y, int z, const Visit& visit) const {
    const int count = samples(z);
    Vector3 at = parameters.nearest({mesh.position(0, x), mesh.position(1, y), 0});
    std::optional<Terrain::Column> column;
    if (is_disturbed(z)) column = terrain->column_at(at[0], at[1]);
    for (int k = 0; k < count; ++k) {
      at[2] = std::clamp(mesh.position(2, z + (k + 0.5) / count), parameters.origin[2],
                         parameters.origin[2] + parameters.size[2]);
      visit(column ? terrain->rock_at(earth, *column, at) : earth.rock_at(at), at, k);
    }
  }

  std::pair<double, double> unrelaxed_speeds(const Rock& rock) const {
    return {rock.vp * relaxation.unrelaxed_speed_ratio(1 / rock.qp),
            rock.vs * relaxation.unrelaxed_speed_ratio(1 / rock.qs)};
  }

  MaterialSummary summary_of(const Rock& rock, const Vector3& at, int z) const {
    if (!rock.problem().empty()) return {.invalid_at = at};
    const double vp = unrelaxed_speeds(rock).first;
    const double q = rock.vs > 0 ? std::min(rock.qp, rock.qs) : rock.qp;
    return {.max_speed = vp,
            .min_speed = rock.slowest(),
            .lossy = std::isfinite(rock.qp) || std::isfinite(rock.qs),
            .has_fluid = rock.vs == 0,
            .max_surface_speed = z < Terrain::boundary_planes ? vp : 0,
            .low_q_planes = q < min_coarse_grained_q ? z + 1 : 0,
            .min_density = rock.density,
            .max_density = rock.density};
  }
};

}  // namespace ergodyn::detail::seismic
