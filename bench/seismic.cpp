// Times the seismic model through its public interface. An item is one grid point advanced by one
// step. The material differs from cell to cell, the free surface is on, and waves fill the grid
// before the timing starts. A case's name ends in its cells along x. The cases "elastic",
// "lossy", "topography" and "all_mechanisms" have the default absorber. The others have a sponge,
// unless they name an absorber.
#include <ergodyn/seismic.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

struct Scene {
  SeismicParameters parameters;
  bool lossy = false;
  Index sources = 1000;
  Index stations = 0;
  double relief = 0;  ///< of the topography, in m
};

/// A box with `across` × `across` × `deep` updated cells of 100 m, absorbers included. The default
/// absorber is counted as 10 cells; in this scene it is the supergrid, which adds 14 more at each
/// end.
SeismicParameters box_of(int across, int deep, Absorber absorber = Absorber::sponge) {
  SeismicParameters parameters{.absorber = absorber};
  const int rest = across - 2 * parameters.absorber_width() - 1;
  parameters.size = {100.0 * rest, 100.0 * rest, 100.0 * (deep - parameters.absorber_width() - 1)};
  return parameters;
}

/// A velocity model that varies along all three axes, as a triangle wave.
Earth rough_earth(bool lossy) {
  return {[lossy](const Vector3& at) {
    const double turns = 1.3e-3 * at[0] + 0.7e-3 * at[1] + 1.1e-3 * at[2];
    const double wave = std::abs(turns - std::floor(turns) - 0.5);
    Rock rock{5000 + 2000 * wave, 2800 + 1200 * wave, 2500 + 400 * wave};
    if (lossy) std::tie(rock.qp, rock.qs) = std::pair(200 + 90 * wave, 100 + 50 * wave);
    return rock;
  }};
}

/// Peaks and valleys 12 km apart, which reach down to sea level.
Topography mountains(double relief) {
  return {[relief](double x, double y) {
    constexpr double wave_number = math::pi / 12e3;
    return -relief * (1 + std::cos(wave_number * x) * std::cos(wave_number * y)) / 2;
  }};
}

/// A fault across the whole model, all of which slips for as long as any benchmark runs.
Sources rupture_of(const Scene& scene, const Earth& earth) {
  const Vector3& size = scene.parameters.size;
  const double width = std::min(size[1], size[2]);
  return Fault{.corner = {0, 0, 0},
               .length = size[0],
               .width = width,
               .dip = 45,
               .moment = 1e20,
               .patch = std::sqrt(size[0] * width / static_cast<double>(scene.sources)),
               .rupture_speed = 1e9,
               .pulse = Pulse::triangle(1e3)}
      .sources(earth);
}

template <class... Policies>
void add_scene(const std::string& name, const Scene& scene) {
  const SeismicParameters& given = scene.parameters;
  add(name, [=](benchmark::State& state) {
    Earth earth = rough_earth(scene.lossy);
    if (scene.relief > 0) earth.topography = mountains(scene.relief);
    const Sources sources = rupture_of(scene, earth);
    std::vector<Vector3> stations;
    const Index side = std::lround(std::ceil(std::sqrt(scene.stations)));
    for (Index k = 0; k < scene.stations; ++k) {
      const auto share = [&](Index n) {
        return static_cast<double>(n) / static_cast<double>(side);
      };
      stations.push_back({given.size[0] * share(k % side), given.size[1] * share(k / side), 0});
    }
    std::optional<Seismic<Space, Policies...>> model;
    const double bytes =
        bytes_allocated([&] { model.emplace(Space{}, given, earth, sources, stations); });
    const double points = model->describe().work_per_step;
    model->advance(is_cpu<Space> ? 40 : 300);
    constexpr Index steps = 20;
    const double numbers = given.attenuation.coarse_grained ? 44 : 68;
    const double moved =
        (scene.lossy ? numbers : 30.0) * sizeof(typename Seismic<Space, Policies...>::Real);
    time(state, steps * static_cast<Index>(points), Bound::bytes(moved), [&] {
      model->advance(steps);
      model->take_seismograms();
    });
    state.counters["points"] = points;
    state.counters["bytes_per_point"] = bytes / points;
  });
}

/// Times the packing and unpacking of one step's ghost cells on a rank with four neighbours,
/// without sending the messages.
void add_halo(const std::string& name, const Coordinates& cells) {
  add(name, [=](benchmark::State& state) {
    const Box whole{{}, cells};
    const auto memory = zeros<float>(Space{}, "grid", 6 * whole.cells());
    const detail::MessageBuffer<float> message(Space{}, {}, 6 * whole.cells() / 16);
    time(state, 1, Bound::bytes(9.0 * 8 * 8 * (cells[0] + cells[1]) * cells[2]), [&] {
      for (const Index count : {3, 6}) {
        for (int k = 0; k < 8; ++k) {
          const Box face = whole.along(k % 2, k / 2 % 2 * (cells[k % 2] - 2), 2);
          for_each(Space{}, "halo", count * face.cells(),
                   detail::CopyFace<float>{
                       {memory.data(), count, whole.cells()}, whole, face, message.data(), k < 4});
        }
      }
    });
  });
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  using namespace ergodyn;
  using bench::add_scene;
  using bench::box_of;
  const bool cpu = is_cpu<bench::Space>;
  const int side = cpu ? 320 : 512;
  const auto named = [](const char* name, int cells) { return concat(name, '/', cells); };

  for (const int cells : cpu ? std::vector{side} : std::vector{128, 256, side, 1024})
    add_scene(named("elastic", cells), {box_of(cells, cells, Absorber::automatic)});
  add_scene(named("lossy", side), {box_of(side, side, Absorber::automatic), true});
  constexpr double relief = 2000;
  SeismicParameters under_mountains = box_of(side, side, Absorber::automatic);
  under_mountains.size[2] -= relief;
  add_scene(named("topography", side), {under_mountains, true, 1000, 0, relief});
  SeismicParameters all_mechanisms = box_of(side, side, Absorber::automatic);
  all_mechanisms.attenuation.coarse_grained = false;
  add_scene(named("all_mechanisms", side), {all_mechanisms, true});
  add_scene(named("cpml_lossy", side), {box_of(side, side, Absorber::cpml), true});
  add_scene(named("cpml", side), {box_of(side, side, Absorber::cpml)});
  add_scene(named("supergrid", side), {box_of(side, side, Absorber::supergrid)});
  add_scene(named("sponge", side), {box_of(side, side)});
  add_scene(named("sponge_lossy", side), {box_of(side, side), true});
  add_scene<Precision<double>>(named("double", side), {box_of(side, side)});
  SeismicParameters sampled = box_of(side, side);
  sampled.sampling = {.low_pass = 2, .every = 10};
  add_scene(named("sources_and_stations", side), {sampled, false, 500000, 100000});
  add_scene(named("sources", side), {sampled, false, 500000});
  // The size of Aoi, Maeda and Aoki's unit420: 22 million points, on two grids.
  const SeismicParameters unit{.size = {28500, 28500, 49000}, .coarse_below = 11000};
  add_scene(named("two_grids", 420), {unit});
  add_scene(named("two_grids_lossy", 420), {unit, true});
  // One of the 81 ranks of their Nankai run, with half its spacings.
  const SeismicParameters part{.size = {52500, 63600, 50000},
                               .vertical_spacing = 50,
                               .coarse_below = 4000,
                               .absorber_cells = 0};
  add_scene(named("nankai_rank", 528), {part, true, 5300, 1000});
  bench::add_halo(named("nankai_halo", 528), {528, 639, 80, 1});
  bench::add_halo(named("nankai_halo", 176), {176, 213, 307, 1});
  return bench::run(argc, argv);
}
