// The Plan of a seismic model holds everything that is fixed when the model is built: the checked
// parameters, the meshes and their decomposition, the time step and the sources' band.
//
// Several of those depend on the extreme wave speeds, so the Plan surveys the velocity model once,
// on the host, over all cells. It allocates no grid, which lets a dry run use it too.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/core/hash.hpp>
#include <ergodyn/models/seismic/detail/cpml.hpp>
#include <ergodyn/models/seismic/sources.hpp>

namespace ergodyn::detail::seismic {

using Host = Kokkos::DefaultHostExecutionSpace;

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

  /// Merges the summary of more cells into this one.
  void add(const MaterialSummary& other) {
    max_speed = std::max(max_speed, other.max_speed);
    min_speed = std::min(min_speed, other.min_speed);
    lossy = lossy || other.lossy;
    hash += other.hash;
    has_fluid = has_fluid || other.has_fluid;
    if (!invalid_at) invalid_at = other.invalid_at;
  }
};

/// Averages the velocity model over the height of a cell: the density arithmetically, and the
/// unrelaxed moduli harmonically. Cells outside the model take the material of its nearest point.
struct MaterialSampler {
  const Earth& earth;
  const SeismicParameters& parameters;
  const Relaxation& relaxation;
  const Mesh& mesh;

  /// Returns the material of a cell, and adds its samples to `summary`.
  CellMaterial operator()(int x, int y, int z, MaterialSummary& summary) const {
    const int samples = earth.flat ? 60 : 2;
    const Index cell = (Index{z} * mesh.cells[1] + y) * mesh.cells[0] + x;

    CellMaterial sum{};
    for (int k = 0; k < samples; ++k) {
      const Vector3 at = parameters.nearest(
          {mesh.position(0, x), mesh.position(1, y), mesh.position(2, z + (k + 0.5) / samples)});
      const Rock rock = earth.rock_at(at);
      if (!rock.problem().empty()) {
        summary.add({.invalid_at = at});
        return {};
      }
      const double vp = rock.vp * relaxation.unrelaxed_speed_ratio(1 / rock.qp);
      const double vs = rock.vs * relaxation.unrelaxed_speed_ratio(1 / rock.qs);
      summary.add({vp, rock.slowest(), std::isfinite(rock.qp) || std::isfinite(rock.qs),
                   hash_words(0, to_size(5 * (cell * samples + k)), &rock, 5, sizeof(double)),
                   rock.vs == 0});
      const double p = 1 / (rock.density * vp * vp);
      // The cap keeps the shear compliance of a fluid finite.
      const double s = std::min(1 / (rock.density * vs * vs), 1e12 * p);
      sum = sum + CellMaterial{rock.density, s, p, s / rock.qs, p / rock.qp};
    }
    for (double& value : sum.values) value /= samples;
    return sum;
  }

  /// Summarises the cells of plane z that lie in these columns.
  MaterialSummary summarise(const Box& columns, int z) const {
    MaterialSummary summary;
    for (Index i = 0; i < columns.cells(); ++i) {
      const Coordinates at = columns.at(i);
      (*this)(at[0], at[1], z, summary);
    }
    return summary;
  }
};

/// The checked input of a model, and all that is derived from it. Mesh m is `meshes[m]`.
struct Plan {
  SeismicParameters parameters;   ///< with the absorber chosen
  std::vector<Vector3> stations;  ///< their positions
  std::vector<Mesh> meshes;       ///< one, or the fine and then the coarse
  Cartesian ranks;                ///< the decomposition of the coarsest mesh along x and y
  double frequency;               ///< the sources' highest frequency, after any low-pass
  Relaxation relaxation;          ///< the fit of constant Q
  std::vector<MaterialSummary> mesh_materials;  ///< one for each mesh
  MaterialSummary material;                     ///< of all meshes
  double max_dt = HUGE_VAL;                     ///< the stability limit
  /// The highest frequency that all meshes resolve.
  double max_frequency = HUGE_VAL;
  double dt = 0;                              ///< the time step
  std::optional<Sources> low_passed_sources;  ///< set if the given sources exceed `max_frequency`
  double source_delay = 0;                    ///< the delay that the low-pass has added
  double sources_end = 0;                     ///< the time at which the last source ends
  double duration = 0;  ///< the time by which the slowest wave has crossed the model

  /// Throws an InputError if the input is invalid. Surveying a velocity model that is not flat can
  /// take hours on a huge grid, so `require_room` is called first, to refuse a grid that cannot fit
  /// in memory. Collective.
  Plan(const SeismicParameters& input, const Earth& earth, const Sources& sources,
       const std::vector<Vector3>& positions, const std::function<void(const Plan&)>& require_room)
      : parameters(checked(input, earth, sources, positions)),
        stations(positions),
        meshes(plan_meshes(parameters)),
        ranks(parameters.ranks, meshes.back().cells, {0, 0, 1, 1}),
        frequency(sources.highest_frequency()),
        relaxation(band_top(earth), parameters.attenuation.reference) {
    for (int axis = 0; axis < 2; ++axis)
      require(meshes.back().cells[axis] / ranks.parts(axis) >= 3, "the grid is too small for ",
              parameters.ranks.size(), " ranks");
    require(cells() < 1e13, "the grid has ", rounded(cells(), 3), " cells, which no memory holds");
    if (!earth.flat) require_room(*this);
    for (std::size_t m = 0; m < meshes.size(); ++m) {
      mesh_materials.push_back(survey(earth, m));
      material.add(mesh_materials.back());
    }
    if (material.invalid_at) {
      const Rock rock = earth.rock_at(*material.invalid_at);
      const char* const changed = "rock_at returned different materials for this position";
      throw InputError(concat("at (", join(material.invalid_at->values, ", "), ") Vp is ", rock.vp,
                              ", Vs ", rock.vs, " and the density ", rock.density, ": ",
                              rock.problem().empty() ? changed : rock.problem()));
    }
    choose_dt();
    const double limit = std::min(parameters.limit_band ? max_frequency : HUGE_VAL,
                                  parameters.max_frequency.value_or(HUGE_VAL));
    if (frequency > limit) {
      // The Gaussian that lowers the band to the limit, given that variances add under convolution.
      const double sigma = Pulse::gaussian(1).highest_frequency() *
                           std::sqrt(1 / (limit * limit) - 1 / (frequency * frequency));
      smooth(low_passed_sources.emplace(sources), sigma);
      source_delay = delay_to_start(*low_passed_sources);
      frequency = limit;
    }
    choose_duration(applied_sources(sources));
  }

  SeismicTiming timing() const { return {dt, source_delay, duration}; }

  /// The sources to inject: the low-passed ones if there are any, and otherwise `sources`.
  const Sources& applied_sources(const Sources& sources) const {
    return low_passed_sources ? *low_passed_sources : sources;
  }

  /// If `at` is in solid material within two cells below a fluid, returns the z of the nodes of
  /// mesh m that form the sea floor there. Otherwise returns 0.
  int sea_floor_plane(const Earth& earth, std::size_t m, const Vector3& at) const {
    if (!material.has_fluid || earth.rock_at(at).vs == 0) return 0;
    const Mesh& mesh = meshes[m];
    Coordinates cell{};
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = static_cast<int>((at[axis] - mesh.origin[axis]) / mesh.spacing[axis]);
    const MaterialSampler sample{earth, parameters, relaxation, mesh};
    const Box columns =
        earth.flat ? Box{cell, {1, 1, 1, 1}} : Box{{cell[0] - 1, cell[1] - 1, 0, 0}, {4, 4, 1, 1}};
    for (int z = cell[2]; z >= std::max(cell[2] - 2, 0); --z) {
      if (sample.summarise(columns, z).has_fluid) return z + 1;
    }
    return 0;
  }

  /// The number of cells of all meshes, on all ranks.
  double cells() const {
    double all = 0;
    for (const Mesh& mesh : meshes) all += 1.0 * mesh.cells[0] * mesh.cells[1] * mesh.cells[2];
    return all;
  }

  /// The number of components per cell.
  int components() const { return material.lossy ? memory + 6 * mechanism_count : s_loss; }

  /// This rank's cells of mesh m. A rank's parts of the two meshes lie above each other.
  Box owned(std::size_t m) const {
    Box box = ranks.mine().along(2, 0, meshes[m].cells[2]);
    for (int axis = 0; m + 1 < meshes.size() && axis < 2; ++axis)
      box = box.along(axis, coarsening * box.begin[axis], coarsening * box.size[axis]);
    return box;
  }

  /// Whether the interpolation at the depth z uses points of mesh m.
  bool reaches(std::size_t m, double z) const {
    if (meshes.size() == 1) return true;
    const double below = (z - meshes[1].origin[2]) / meshes[1].spacing[2];
    return m == 0 ? below < 2 : below > 0;
  }

 private:
  /// Validates the input, and returns the parameters with the absorber chosen.
  static SeismicParameters checked(SeismicParameters parameters, const Earth& earth,
                                   const Sources& sources, const std::vector<Vector3>& stations) {
    parameters.validate();
    sources.validate();
    earth.require_cover(parameters.origin, parameters.origin + parameters.size);
    const auto require_inside = [&](const char* kind, std::size_t k, const Vector3& at) {
      if (!parameters.contains(at))
        throw InputError(parameters.outside_message(concat(kind, ' ', k + 1), at));
    };
    for (std::size_t k = 0; k < sources.points.size(); ++k)
      require_inside("source", k, sources.points[k].at);
    for (std::size_t k = 0; k < stations.size(); ++k) require_inside("station", k, stations[k]);
    if (parameters.absorber == Absorber::automatic)
      parameters.absorber = choose_absorber(parameters, earth, sources.highest_frequency());
    return parameters;
  }

  /// The top of the band of constant Q. A rupture's slip rates reach far above what the grid
  /// resolves, where the band would be wasted, so it ends at twice the grid's limit at most. That
  /// limit is estimated from 9 × 9 columns, since the full survey needs the band first.
  double band_top(const Earth& earth) const {
    if (parameters.attenuation.highest) return *parameters.attenuation.highest;
    double top = std::min(frequency, 2 * parameters.max_frequency.value_or(HUGE_VAL));
    for (const Mesh& mesh : meshes) {
      const Box columns{{}, {9, 9, mesh.cells[2], 1}};
      for (Index i = 0; i < columns.cells(); ++i) {
        const Coordinates at = columns.at(i);
        const Rock rock =
            earth.rock_at(parameters.nearest({parameters.origin[0] + parameters.size[0] * at[0] / 8,
                                              parameters.origin[1] + parameters.size[1] * at[1] / 8,
                                              mesh.position(2, at[2] + 0.5)}));
        if (rock.problem().empty()) top = std::min(top, 2 * mesh.max_frequency(rock.slowest()));
      }
    }
    return top;
  }

  /// Summarises the material of mesh m over all ranks. One column is enough for a flat model.
  MaterialSummary survey(const Earth& earth, std::size_t m) const {
    std::vector<MaterialSummary> planes(to_size(meshes[m].cells[2]));
    const Box columns = earth.flat ? Box{{}, {1, 1, 1, 1}} : owned(m).along(2, 0, 1);
    const MaterialSampler sample{earth, parameters, relaxation, meshes[m]};
    for_each_task(Host{}, "ergodyn::seismic::survey", std::ssize(planes), [&](Index z) {
      planes[to_size(z)] = sample.summarise(columns, static_cast<int>(z));
    });
    MaterialSummary mine;
    for (const MaterialSummary& plane : planes) mine.add(plane);
    if (earth.flat) return mine;
    MaterialSummary all;
    for (const MaterialSummary& theirs : parameters.ranks.all_gather(mine)) all.add(theirs);
    return all;
  }

  /// Allows for a wave from any source to the farthest corner, at 0.8 of the slowest speed. Surface
  /// waves have about 0.9 of that speed, and their slowest groups less.
  void choose_duration(const Sources& sources) {
    double farthest = 0;
    for (const PointSource& point : sources.points) {
      const Vector3 inside = difference(point.at, parameters.origin);
      Vector3 to_corner{};
      for (int axis = 0; axis < 3; ++axis)
        to_corner[axis] = std::max(inside[axis], parameters.size[axis] - inside[axis]);
      farthest = std::max(farthest, squared(to_corner));
    }
    sources_end = sources.end();
    duration = sources_end + std::sqrt(farthest) / (0.8 * material.min_speed);
  }

  /// Finds the stability limit dt ≤ 2/(Vp ‖D‖), and sets `dt` and `max_frequency`. The norm of the
  /// difference D along one axis is 7/(3h), or 2.35/h along z with a free surface or a grid
  /// interface.
  void choose_dt() {
    for (std::size_t m = 0; m < meshes.size(); ++m) {
      const Mesh& mesh = meshes[m];
      const double vertical =
          mesh.top == Boundary::absorbing && mesh.bottom == Boundary::absorbing ? 7.0 / 3 : 2.35;
      const double speed = mesh_materials[m].max_speed;
      max_dt = std::min(max_dt, 2 / (speed * std::hypot(7 * std::sqrt(2.0) / (3 * mesh.spacing[0]),
                                                        vertical / mesh.spacing[2])));
      max_frequency = std::min(max_frequency, mesh.max_frequency(mesh_materials[m].min_speed));
    }
    dt = parameters.dt.value_or(0.9 * max_dt);
    require(dt <= max_dt, "dt is ", dt, ", which is unstable: with speeds up to ",
            rounded(material.max_speed, 5), " m/s it may be at most ", rounded(max_dt, 4));
    for (const auto& corner : {parameters.sampling.high_pass, parameters.sampling.low_pass}) {
      if (corner) require_within("a filter's corner", *corner, 1e-6 / dt, 0.45 / dt);
    }
  }
};

}  // namespace ergodyn::detail::seismic
