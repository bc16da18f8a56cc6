// Benchmarks of star clusters and of few-body scattering, through the public interface. An item is
// one step of one object, or one whole encounter. A cluster's name ends in its number of objects.
// The share of each stage is timed in extra steps, with a wait after each kernel.
#include <ergodyn/cluster.hpp>
#include <ergodyn/core/stopwatch.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

/// Runs `work`, and returns the seconds of each stage. The last word of a kernel's label names it.
template <class Work>
std::map<std::string, double> seconds_by_stage(const Work& work) {
  namespace tools = Kokkos::Tools::Experimental;
  static std::map<std::string, double> seconds;
  static std::string stage;
  static Stopwatch watch;
  seconds = {};
  stage = "other";
  watch = {};
  static const auto begin_stage = [](const char* label) {
    Space{}.fence();
    seconds[stage] += std::exchange(watch, {}).seconds();
    const std::string_view name = label;
    stage = name.starts_with("ergodyn::cluster::") ? name.substr(name.rfind(':') + 1) : stage;
  };
  tools::set_push_region_callback([](const char* label) { begin_stage(label); });
  tools::set_begin_parallel_for_callback(
      [](const char* label, std::uint32_t, std::uint64_t*) { begin_stage(label); });
  work();
  begin_stage("");
  tools::set_callbacks({});
  return seconds;
}

/// A start with physical units is given stellar evolution, and the tide of the Sun's orbit.
template <class... Policies>
void add_cluster(const std::string& name, const ClusterStart& start) {
  add(concat(name, '/', start.objects()), [=](benchmark::State& state) {
    const bool evolves = start.is_physical();
    ClusterParameters parameters;
    if (evolves) parameters.galactic_radius = 8;
    std::optional<Cluster<Space, Policies...>> model;
    const double bytes = bytes_allocated([&] {
      model.emplace(Space{}, parameters, start);
      if (evolves) model->evolve_with(fitted_tracks(0.002));
      model->advance(1);
    });
    // With binaries, warm up until the number of long encounters in progress is steady. On a GPU,
    // evolve until the black holes have sunk to the centre, as they are for most of a run.
    model->advance(evolves && !is_cpu<Space> ? 1000 : start.binaries() > 0 ? 40 : 1);
    // The bound assumes that a star's 162 bytes are read and written once. A small cluster is
    // restarted at its collapse, or it would dissolve while the energy is measured.
    time(state, start.objects(), Bound::bytes(324), [&] {
      if (!evolves && model->collapse_time()) model.emplace(Space{}, parameters, start);
      model->advance(1);
    });
    const auto seconds = seconds_by_stage([&] { model->advance(2); });
    double total = 0;
    for (const auto& stage : seconds) total += stage.second;
    for (const auto& stage : seconds) {
      if (stage.second > total / 200)
        state.counters[stage.first + '%'] = std::round(100 * stage.second / total);
    }
    state.counters["bytes_per_star"] = bytes / static_cast<double>(start.objects());
  })->Iterations(std::clamp<Index>((is_cpu<Space> ? 2000000 : 100000000) / start.objects(), 3, 20));
}

void add_scattering(const std::string& name, const StarSystem& projectile) {
  add(name, [=](benchmark::State& state) {
    const ScatteringExperiment experiment{
        {{1, 0, 0}, {1, 0, 1}, 1, 0.7}, projectile, 0.3, 2, is_cpu<Space> ? 500 : 100000, 1,
        ClusterParameters{}.accuracy};
    // An estimate: 500 steps of 13 stages, at 150 operations each.
    time(state, experiment.count, Bound::flops(1e6), [&] { scatter(Space{}, experiment); });
  });
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  using namespace ergodyn;
  using bench::add_cluster;
  const bool cpu = is_cpu<bench::Space>;
  const Index usual = cpu ? 100000 : 10000000;
  for (Index stars = 10000; stars <= (cpu ? 10000000 : 100000000); stars *= 10) {
    add_cluster("plummer", {Plummer{}, {stars}});
    add_cluster("king", {King(6), {stars}});
  }
  if (!cpu) add_cluster("plummer", {Plummer{}, {300000000}});
  for (const Index stars : {usual / 10, usual})
    add_cluster("binaries", {Plummer{}, {.objects = stars, .binaries = 0.1}});
  add_cluster(
      "evolving",
      {King(5), {.objects = usual / 10, .imf = Imf::kroupa, .binaries = 0.1, .virial_radius = 2}});
  add_cluster<Layout<AoS>>("aos", {Plummer{}, {usual}});
  add_cluster<Random<Lfsr113>>("lfsr113", {Plummer{}, {usual}});
  bench::add_scattering("binary_single", {{1, 0, 2}});
  return bench::run(argc, argv);
}
