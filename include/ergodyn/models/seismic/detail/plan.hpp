// Everything that is fixed when a model is built, checked and with its defaults filled in.
#pragma once

#include <ergodyn/comm/cartesian.hpp>
#include <ergodyn/core/detail/hash.hpp>
#include <ergodyn/models/seismic/detail/absorber_choice.hpp>
#include <ergodyn/models/seismic/detail/mesh.hpp>
#include <ergodyn/models/seismic/detail/relaxation.hpp>
#include <ergodyn/models/seismic/detail/smoothing.hpp>
#include <ergodyn/primitives/for_each.hpp>

namespace ergodyn::detail::seismic {

using Host = Kokkos::DefaultHostExecutionSpace;

inline Index steps_for(double duration, double dt) {
  require_within("duration", duration, 0, 1e14 * dt);
  return static_cast<Index>(std::ceil(duration / dt - 1e-9));
}

/// What is stored for a cell, from `density` to `p_loss`.
using Properties = Array<double, 5>;

/// Of the ground over some cells.
struct Survey {
  double fastest = 0;  ///< at infinite frequency
  double slowest = std::numeric_limits<double>::infinity();
  bool lossy = false;
  std::uint64_t hash = 0;  ///< of the rocks as given; what is made of them differs between CPUs
  bool faulty = false;
  Vector3 fault{};   ///< a place with a rock that cannot be
  bool wet = false;  ///< whether any of it is fluid

  void add(const Survey& more) {
    if (!faulty) fault = more.fault;
    *this = {std::max(fastest, more.fastest),
             std::min(slowest, more.slowest),
             lossy || more.lossy,
             hash + more.hash,
             faulty || more.faulty,
             fault,
             wet || more.wet};
  }
};

/// Averages the ground over the height of a cell: the density arithmetically, the moduli
/// harmonically.
struct Sampler {
  const Earth& earth;
  const SeismicParameters& given;
  const Relaxation& relaxation;
  const Mesh& mesh;

  Properties operator()(int x, int y, int z, Survey& survey) const {
    const int samples = earth.flat ? 60 : 2;
    const Index cell = (Index{z} * mesh.cells[1] + y) * mesh.cells[0] + x;

    Properties sum{};
    for (int k = 0; k < samples; ++k) {
      const Vector3 at = given.nearest(
          {mesh.place(0, x), mesh.place(1, y), mesh.place(2, z + (k + 0.5) / samples)});
      const Rock rock = earth.rock_at(at);
      if (rock.fault() != nullptr) {
        survey.add({.faulty = true, .fault = at});
        return {};
      }
      const double vp = rock.vp * relaxation.stiffening(1 / rock.qp);
      const double vs = rock.vs * relaxation.stiffening(1 / rock.qs);
      survey.add({vp, rock.slowest(), std::isfinite(rock.qp) || std::isfinite(rock.qs),
                  hash_words(0, to_size(5 * (cell * samples + k)), &rock, 5, sizeof(double))});
      survey.wet = survey.wet || rock.vs == 0;
      const double p = 1 / (rock.density * vp * vp);
      const double s = std::min(1 / (rock.density * vs * vs), 1e12 * p);
      sum = sum + Properties{rock.density, s, p, s / rock.qs, p / rock.qp};
    }
    for (double& value : sum.values) value /= samples;
    return sum;
  }
};

struct Plan {
  SeismicParameters given;
  std::vector<Mesh> meshes;
  Cartesian ranks;
  double frequency;  ///< the highest of the sources, after any low-pass
  Relaxation relaxation;
  std::vector<Survey> surveys;  ///< of each mesh
  Survey ground;                ///< and of all
  double longest_dt = std::numeric_limits<double>::infinity();
  double carried = std::numeric_limits<double>::infinity();  ///< the highest frequency
  double dt = 0;
  std::optional<Sources> low_passed;  ///< if the given ones are too sharp for the grid
  double delay = 0;                   ///< that the low-pass has added to them
  std::optional<Earth> wet_earth;     ///< the ground, if any of it is fluid
  double sources_end = 0;
  double duration = 0;  ///< by when the slowest wave has left every part of the model

  /// `require_room` is called before a ground that is not flat is surveyed, which can take hours.
  Plan(const SeismicParameters& parameters, const Earth& earth, const Sources& sources,
       const std::vector<Vector3>& stations, const std::function<void(const Plan&)>& require_room)
      : given(checked(parameters, earth, sources, stations)),
        meshes(plan_meshes(given)),
        ranks(given.ranks, meshes.back().cells, {0, 0, 1, 1}),
        frequency(sources.highest_frequency()),
        relaxation(band_top(earth), given.attenuation.reference) {
    for (int axis = 0; axis < 2; ++axis)
      require(meshes.back().cells[axis] / ranks.parts(axis) >= 3, "the grid is too small for ",
              given.ranks.size(), " ranks");
    require(cells() < 1e13, "the grid has ", rounded(cells(), 3), " cells, which no memory holds");
    if (!earth.flat) require_room(*this);
    for (std::size_t m = 0; m < meshes.size(); ++m) {
      surveys.push_back(survey(earth, m));
      ground.add(surveys.back());
    }
    if (ground.faulty) {
      const Rock rock = earth.rock_at(ground.fault);
      throw InputError(
          concat("at (", join(ground.fault.values, ", "), ") Vp is ", rock.vp, ", Vs ", rock.vs,
                 " and the density ", rock.density, ": ",
                 rock.fault() != nullptr ? rock.fault() : "the ground gives two answers"));
    }
    if (ground.wet) wet_earth = earth;
    choose_dt();
    if (given.limit_band && frequency > carried) {
      smooth(low_passed.emplace(sources), smoothing_for(frequency, carried));
      delay = delay_to_start(*low_passed);
      frequency = carried;
    }
    choose_duration(acting(sources));
  }

  /// The sources as the model applies them.
  const Sources& acting(const Sources& sources) const { return low_passed ? *low_passed : sources; }

  /// For a place in solid ground within two cells under a fluid, the plane of nodes of mesh m that
  /// is the sea floor. Otherwise 0.
  int floor_plane(std::size_t m, const Vector3& at) const {
    if (!wet_earth || wet_earth->rock_at(at).vs == 0) return 0;
    const Mesh& mesh = meshes[m];
    Coordinates cell{};
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = static_cast<int>((at[axis] - mesh.origin[axis]) / mesh.spacing[axis]);
    const Sampler sample{*wet_earth, given, relaxation, mesh};
    const Box columns = wet_earth->flat ? Box{cell, {1, 1, 1, 1}}
                                        : Box{{cell[0] - 1, cell[1] - 1, 0, 0}, {4, 4, 1, 1}};
    for (int z = cell[2]; z >= std::max(cell[2] - 2, 0); --z) {
      Survey plane;
      for (Index i = 0; i < columns.cells(); ++i)
        sample(columns.at(i)[0], columns.at(i)[1], z, plane);
      if (plane.wet) return z + 1;
    }
    return 0;
  }

  double cells() const {
    double all = 0;
    for (const Mesh& mesh : meshes) all += 1.0 * mesh.cells[0] * mesh.cells[1] * mesh.cells[2];
    return all;
  }

  int components() const { return ground.lossy ? memory + 6 * mechanisms : s_loss; }

  /// This rank's cells of a mesh. It has the same ground of both.
  Box owned(std::size_t m) const {
    Box box = ranks.mine().along(2, 0, meshes[m].cells[2]);
    for (int axis = 0; m + 1 < meshes.size() && axis < 2; ++axis)
      box = box.along(axis, coarsening * box.begin[axis], coarsening * box.size[axis]);
    return box;
  }

  /// Whether that mesh has any of the points around a depth.
  bool reaches(std::size_t m, double z) const {
    if (meshes.size() == 1) return true;
    const double below = (z - meshes[1].origin[2]) / meshes[1].spacing[2];
    return m == 0 ? below < 2 : below > 0;
  }

 private:
  /// With the absorber chosen.
  static SeismicParameters checked(SeismicParameters given, const Earth& earth,
                                   const Sources& sources, const std::vector<Vector3>& stations) {
    given.validate();
    sources.validate();
    earth.require_cover(given.origin, given.origin + given.size);
    const auto require_inside = [&](const char* kind, std::size_t k, const Vector3& at) {
      if (given.holds(at)) return;
      throw InputError(given.outside(concat(kind, ' ', k + 1), at));
    };
    for (std::size_t k = 0; k < sources.points.size(); ++k)
      require_inside("source", k, sources.points[k].at);
    for (std::size_t k = 0; k < stations.size(); ++k) require_inside("station", k, stations[k]);
    if (given.absorber == Absorber::automatic)
      given.absorber = choose_absorber(given, earth, sources.highest_frequency());
    return given;
  }

  /// A rupture's slip rates reach far above what a grid can carry, where a band of constant Q would
  /// be wasted. A few columns of the ground tell roughly what that is.
  double band_top(const Earth& earth) const {
    if (given.attenuation.highest) return *given.attenuation.highest;
    double top = frequency;
    for (const Mesh& mesh : meshes) {
      const Box columns{{}, {9, 9, mesh.cells[2], 1}};
      for (Index i = 0; i < columns.cells(); ++i) {
        const Coordinates at = columns.at(i);
        const Rock rock = earth.rock_at(given.nearest({given.origin[0] + given.size[0] * at[0] / 8,
                                                       given.origin[1] + given.size[1] * at[1] / 8,
                                                       mesh.place(2, at[2] + 0.5)}));
        if (rock.fault() == nullptr) top = std::min(top, 2 * mesh.carried(rock.slowest()));
      }
    }
    return top;
  }

  struct SurveyPlane {
    Sampler sample;
    Box box;
    Survey* planes;

    void operator()(Index z) const {
      Survey survey;
      for (Index i = 0; i < box.cells(); ++i) {
        const Coordinates at = box.at(i);
        sample(at[0], at[1], static_cast<int>(z), survey);
      }
      planes[z] = survey;
    }
  };

  Survey survey(const Earth& earth, std::size_t m) const {
    std::vector<Survey> planes(to_size(meshes[m].cells[2]));
    const Box columns = earth.flat ? Box{{}, {1, 1, 1, 1}} : owned(m).along(2, 0, 1);
    for_each_task(Host{}, "ergodyn::seismic::survey", std::ssize(planes),
                  SurveyPlane{{earth, given, relaxation, meshes[m]}, columns, planes.data()});
    Survey mine;
    for (const Survey& plane : planes) mine.add(plane);
    if (earth.flat) return mine;
    Survey all;
    for (const Survey& theirs : given.ranks.all_gather(mine)) all.add(theirs);
    return all;
  }

  /// Surface waves travel at about 0.9 of the slowest speed, and their slowest groups at less.
  void choose_duration(const Sources& sources) {
    double farthest = 0;
    for (const PointSource& point : sources.points) {
      const Vector3 inside = difference(point.at, given.origin);
      Vector3 to_corner{};
      for (int axis = 0; axis < 3; ++axis)
        to_corner[axis] = std::max(inside[axis], given.size[axis] - inside[axis]);
      farthest = std::max(farthest, squared(to_corner));
    }
    sources_end = sources.end();
    duration = sources_end + std::sqrt(farthest) / (0.8 * ground.slowest);
  }

  // The norm of a difference is 7/3 in the interior, and 2.35 with a surface or a seam.
  void choose_dt() {
    for (std::size_t m = 0; m < meshes.size(); ++m) {
      const Mesh& mesh = meshes[m];
      const double vertical = mesh.top == End::open && mesh.bottom == End::open ? 7.0 / 3 : 2.35;
      const double speed = surveys[m].fastest;
      longest_dt =
          std::min(longest_dt, 2 / (speed * std::hypot(7 * std::sqrt(2.0) / (3 * mesh.spacing[0]),
                                                       vertical / mesh.spacing[2])));
      carried = std::min(carried, mesh.carried(surveys[m].slowest));
    }
    dt = given.dt.value_or(0.9 * longest_dt);
    require(dt <= longest_dt, "dt is ", dt, ", which is unstable: with speeds up to ",
            rounded(ground.fastest, 5), " m/s it may be at most ", rounded(longest_dt, 4));
    for (const auto& corner : {given.sampling.high_pass, given.sampling.low_pass}) {
      if (corner) require_within("a filter's corner", *corner, 1e-6 / dt, 0.45 / dt);
    }
  }
};

}  // namespace ergodyn::detail::seismic
