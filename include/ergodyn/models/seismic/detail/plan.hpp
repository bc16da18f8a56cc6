// The Plan of a seismic model holds everything that is fixed when the model is built: the checked
// parameters, the meshes and their decomposition, the time step and the sources' band.
//
// Several of those depend on the extreme wave speeds, so the Plan surveys the velocity model once,
// on the host, over all cells. It allocates no grid, which lets a dry run use it too.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/models/seismic/detail/cpml.hpp>
#include <ergodyn/models/seismic/detail/material.hpp>
#include <ergodyn/models/seismic/sources.hpp>

namespace ergodyn::detail::seismic {

/// The checked input of a model, and all that is derived from it. Mesh m is `meshes[m]`.
struct Plan {
  /// With the absorber chosen. With a topography, the top of its box is Terrain::top.
  SeismicParameters parameters;
  std::vector<Vector3> stations;   ///< their positions
  std::vector<Mesh> meshes;        ///< one, or the fine and then the coarse
  Cartesian ranks;                 ///< the decomposition of the coarsest mesh along x and y
  std::optional<Terrain> terrain;  ///< set if there is a topography
  double frequency;                ///< the sources' highest frequency, after any low-pass
  Relaxation relaxation;           ///< the fit of constant Q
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
      : parameters(checked(input, earth, sources)),
        stations(positions),
        meshes(plan_meshes(parameters)),
        ranks(parameters.ranks, meshes.back().cells, {0, 0, 1, 1}),
        frequency(sources.highest_frequency()),
        relaxation(frequency, parameters.attenuation.reference) {
    for (int axis = 0; axis < 2; ++axis)
      require(meshes.back().cells[axis] / ranks.parts(axis) >= 3, "the grid is too small for ",
              parameters.ranks.size(), " ranks");
    require(cells() < 1e13, "the grid has ", rounded(cells(), 3), " cells, which no memory holds");
    if (!earth.flat || earth.topography) require_room(*this);
    if (earth.topography) follow(*earth.topography);
    require_inside(earth, sources);
    if (terrain) require_dry_rock(earth, sources);
    relaxation = Relaxation(band_top(earth), parameters.attenuation.reference);
    for (std::size_t m = 0; m < meshes.size(); ++m) {
      mesh_materials.push_back(survey(earth, m));
      material.add(mesh_materials.back());
    }
    if (material.invalid_at) {
      const Rock rock = sampler(earth, 0).rock_at(*material.invalid_at);
      const char* const changed = "rock_at returned different materials for this position";
      throw InputError(concat("at (", join(material.invalid_at->values, ", "), ") Vp is ", rock.vp,
                              ", Vs ", rock.vs, " and the density ", rock.density, ": ",
                              rock.problem().empty() ? changed : rock.problem()));
    }
    // The outer weight of a difference lets the stress of dense rock drive a light neighbour.
    constexpr double max_density_ratio = 500;
    require(
        material.max_density <= max_density_ratio * material.min_density,
        "the densities range from ", rounded(material.min_density, 4), " to ",
        rounded(material.max_density, 4), " kg/m^3, and a ratio over ", max_density_ratio,
        " is unstable. Leave out any air: the top is a free surface, which a topography shapes");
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

  MaterialSampler sampler(const Earth& earth, std::size_t m) const {
    return {earth, parameters, relaxation, meshes[m], terrain};
  }

  /// The grid coordinates of a position; see terrain.hpp.
  Vector3 to_grid(const Vector3& at) const { return terrain ? terrain->to_grid(at) : at; }
  int sloped_planes() const { return terrain ? terrain->sloped_planes() : 0; }

  /// The planes of mesh m whose memory variables are coarse-grained: the Cartesian interior, below
  /// the last plane that has a low Q. A plane of nodes has the material of the cells above it too.
  Range coarse_grained_planes(std::size_t m) const {
    if (!material.lossy || !parameters.attenuation.coarse_grained) return {0, 0};
    constexpr int end_planes = BoundaryDifference<double>::planes;
    const int first =
        std::max({end_planes, m == 0 ? sloped_planes() : 0, mesh_materials[m].low_q_planes + 1});
    const int end = meshes[m].cells[2] -
                    (meshes[m].bottom == Boundary::absorbing ? stencil_radius : end_planes);
    return {first, std::max(0, end - first)};
  }

  /// The sources to inject: the low-passed ones if there are any, and otherwise `sources`.
  const Sources& applied_sources(const Sources& sources) const {
    return low_passed_sources ? *low_passed_sources : sources;
  }

  /// If the grid coordinates `at` are in solid material next to a fluid, or within two cells below
  /// it, returns the z of the nodes of mesh m that form the sea floor there. Otherwise returns 0.
  int sea_floor_plane(const Earth& earth, std::size_t m, const Vector3& at) const {
    const MaterialSampler sample = sampler(earth, m);
    if (!material.has_fluid || sample.rock_at(at).vs == 0) return 0;
    const Mesh& mesh = meshes[m];
    Coordinates cell{};
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = static_cast<int>((at[axis] - mesh.origin[axis]) / mesh.spacing[axis]);
    const auto has_fluid = [&](int z) {
      const Box around{{cell[0] - 1, cell[1] - 1, 0, 0}, {4, 4, 1, 1}};
      return sample.summarise(sample.is_uniform(z) ? Box{cell, {1, 1, 1, 1}} : around, z).has_fluid;
    };
    for (int z = cell[2]; z >= std::max(cell[2] - 2, 0); --z) {
      if (!has_fluid(z)) continue;
      // On a sloping floor, the water is deeper in some of the columns that are interpolated.
      while (z >= cell[2] && z < cell[2] + 2 && has_fluid(z + 1)) ++z;
      return z + 1;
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
                                   const Sources& sources) {
    parameters.validate();
    sources.validate();
    // Above sea level, the velocity model's top continues up to the ground.
    Vector3 from = parameters.origin;
    require(!earth.topography || parameters.absorber != Absorber::cpml,
            "CPML does not work with a topography; use the absorber 'supergrid'");
    if (earth.topography) from[2] = std::max(from[2], 0.0);
    earth.require_cover(from, parameters.origin + parameters.size);
    if (parameters.absorber == Absorber::automatic)
      parameters.absorber = choose_absorber(parameters, earth, sources.highest_frequency());
    return parameters;
  }

  /// Moves the top of the model to the highest ground, and keeps its bottom.
  void follow(const Topography& topography) {
    const double top = terrain.emplace(topography, parameters, meshes[0], owned(0)).top();
    parameters.size[2] += parameters.origin[2] - top;
    parameters.origin[2] = top;
    parameters.validate();
    meshes = plan_meshes(parameters);
  }

  void require_inside(const Earth& earth, const Sources& sources) const {
    const auto check = [&](const char* kind, std::size_t k, const Vector3& at) {
      const Vector3 nearest = parameters.nearest(at);
      const bool is_over_model = nearest[0] == at[0] && nearest[1] == at[1];
      if (terrain && is_over_model && to_grid(at)[2] < terrain->top())
        throw InputError(concat(kind, ' ', k + 1, ", at z = ", rounded(at[2], 7),
                                " m, is in the air: the ground there is at ",
                                rounded(earth.topography->ground(at[0], at[1]), 7)));
      if (!is_over_model || !parameters.contains(to_grid(at)))
        throw InputError(parameters.outside_message(concat(kind, ' ', k + 1), at));
    };
    for (std::size_t k = 0; k < sources.points.size(); ++k)
      check("source", k, sources.points[k].at);
    for (std::size_t k = 0; k < stations.size(); ++k) check("station", k, stations[k]);
  }

  /// Refuses water in the velocity model's top, which would continue up into the mountains, and an
  /// earthquake in the sea, which would radiate nothing.
  void require_dry_rock(const Earth& earth, const Sources& sources) const {
    constexpr int side = 9;
    for (int k = 0; k < side * side; ++k) {
      const int row = k / side;
      const double x = parameters.origin[0] + parameters.size[0] * (k % side) / (side - 1);
      const double y = parameters.origin[1] + parameters.size[1] * row / (side - 1);
      const double z = std::max(earth.topography->ground(x, y), earth.low[2]);
      require(earth.rock_at({x, y, z}).vs > 0, "the velocity model is fluid at the ground, at (",
              rounded(x, 7), ", ", rounded(y, 7), ", ", rounded(z, 7),
              "). A topography brings its own sea, so take the water out of the velocity model");
    }
    for (std::size_t k = 0; k < sources.points.size(); ++k) {
      const PointSource& point = sources.points[k];
      const Array<double, 6>& m = point.moment;
      const bool shears = m[0] != m[1] || m[1] != m[2] || m[3] != 0 || m[4] != 0 || m[5] != 0;
      if (shears && terrain->is_in_sea(point.at))
        throw InputError(concat("source ", k + 1, ", at z = ", rounded(point.at[2], 7),
                                " m, is in the sea, where only an explosion or a force can act: "
                                "the floor there is at ",
                                rounded(earth.topography->ground(point.at[0], point.at[1]), 7)));
    }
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
        const Rock rock = sampler(earth, 0).rock_at(
            parameters.nearest({parameters.origin[0] + parameters.size[0] * at[0] / 8,
                                parameters.origin[1] + parameters.size[1] * at[1] / 8,
                                mesh.position(2, at[2] + 0.5)}));
        if (rock.problem().empty()) top = std::min(top, 2 * mesh.max_frequency(rock.slowest()));
      }
    }
    return top;
  }

  /// Summarises the material of mesh m over all ranks.
  MaterialSummary survey(const Earth& earth, std::size_t m) const {
    SurveyCache unshared;
    auto& known = (earth.surveys ? *earth.surveys : unshared).summaries;
    const Mesh& mesh = meshes[m];
    std::string key = concat(relaxation.highest(), ' ', parameters.attenuation.reference, ' ',
                             terrain ? terrain->hash() : 0, ' ', sloped_planes());
    for (const Vector3& v : {mesh.origin, mesh.spacing, parameters.origin, parameters.size})
      key += concat(';', join(v.values, " "));
    for (const Coordinates& c : {mesh.cells, owned(m).begin, owned(m).size})
      key += concat(';', join(c.values, " "));
    if (!known.contains(key)) known[key] = survey_owned(earth, m);
    MaterialSummary all;
    for (const MaterialSummary& theirs : parameters.ranks.all_gather(known[key])) all.add(theirs);
    return all;
  }

  /// One column of one rank is enough for a uniform plane.
  MaterialSummary survey_owned(const Earth& earth, std::size_t m) const {
    std::vector<MaterialSummary> planes(to_size(meshes[m].cells[2]));
    const MaterialSampler sample = sampler(earth, m);
    const Box one_column{{}, {parameters.ranks.is_root() ? 1 : 0, 1, 1, 1}};
    for_each_task(Host{}, "ergodyn::seismic::survey", std::ssize(planes), [&](Index plane) {
      const auto z = static_cast<int>(plane);
      planes[to_size(z)] = sample.summarise(sample.is_uniform(z) ? one_column : owned(m), z);
    });
    MaterialSummary mine;
    for (const MaterialSummary& plane : planes) mine.add(plane);
    return mine;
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
  /// interface. A topography raises it.
  void choose_dt() {
    for (std::size_t m = 0; m < meshes.size(); ++m) {
      const Mesh& mesh = meshes[m];
      const double vertical =
          mesh.top == Boundary::absorbing && mesh.bottom == Boundary::absorbing ? 7.0 / 3 : 2.35;
      const double speed = mesh_materials[m].max_speed;
      max_dt = std::min(max_dt, 2 / (speed * std::hypot(7 * std::sqrt(2.0) / (3 * mesh.spacing[0]),
                                                        vertical / mesh.spacing[2])));
      const double slope = m == 0 && terrain ? terrain->typical_slope() : 0;
      max_frequency = std::min(max_frequency, mesh.max_frequency(mesh_materials[m].min_speed) /
                                                  refinement_for_slope(slope));
    }
    if (sloped_planes() > 0) {
      const auto limit = [&](double speed, bool at_surface) {
        return 2 / (speed * terrain->max_gradient(at_surface, parameters.ranks));
      };
      max_dt = std::min({max_dt, limit(mesh_materials[0].max_speed, false),
                         limit(mesh_materials[0].max_surface_speed, true)});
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
