// Benchmarks a gauge theory through its public interface. An item is one link. Names end in the
// side of the lattice.
#pragma once

#include <ergodyn/engines/gauge/batch.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

/// Adds the heat bath, overrelaxation, the plaquette, a step of the flow with its measurement, and
/// one force evaluation of hybrid Monte Carlo.
template <class Model>
void add_gauge_model(const std::string& name, Index side, double beta) {
  for (const std::string work : {"heat_bath", "overrelax", "plaquette", "flow", "hmc"}) {
    add(concat(work, '/', name, '/', side), [=](benchmark::State& state) {
      constexpr int sweeps = 4;
      constexpr int hmc_steps = 20;
      GaugeParameters parameters{.size = {side, side, side, side}, .beta = beta};
      parameters.hmc = {.integrator = Leapfrog{}, .steps = hmc_steps};
      if (work == "hmc") parameters.algorithm = GaugeAlgorithm::hmc;
      if (work == "hmc") parameters.start = GaugeStart::hot;
      std::optional<Model> model;
      const double bytes = bytes_allocated([&] {
        model.emplace(Space{}, parameters);
        model->plaquette();
      });
      if (work != "hmc") model->advance(10);

      // With one pass per colour, eight links move through memory for each link that is updated. A
      // stage of the flow or of HMC reads and writes a link and its element of the algebra, but the
      // flow's first stage reads no such element, and its last writes none.
      constexpr double link = sizeof(typename Model::Element);
      constexpr double algebra = sizeof(typename Model::Element::Algebra);
      const std::map<std::string, double> traffic{{"heat_bath", 8 * link},
                                                  {"overrelax", 8 * link},
                                                  {"plaquette", link},
                                                  {"flow", 7 * link + 4 * algebra},
                                                  {"hmc", 2 * (link + algebra)}};
      const Index links = 4 * side * side * side * side;
      time(state, (work == "hmc" ? hmc_steps + 1 : sweeps) * links, Bound::bytes(traffic.at(work)),
           [&] {
             if (work == "flow") model->flow({.time = sweeps * 0.02, .step = 0.02});
             if (work == "hmc") model->advance(1);
             for (int sweep = 0; sweep < sweeps; ++sweep) {
               if (work == "heat_bath") model->advance(1);
               if (work == "overrelax") model->overrelax();
               if (work == "plaquette") model->plaquette();
             }
           });
      state.counters["bytes_per_link"] = bytes / static_cast<double>(links);
    });
  }
}

/// Adds the heat bath of a batch of `count` lattices of 8⁴ sites.
template <class Model>
void add_gauge_batch(const std::string& name, int count, double beta) {
  add(concat("batch/", name, '/', count, "x8"), [=](benchmark::State& state) {
    std::vector<std::shared_ptr<Model>> models(to_size(count));
    std::uint64_t stream = 0;
    for (auto& model : models)
      model = std::make_shared<Model>(
          Space{}, GaugeParameters{.size = {8, 8, 8, 8}, .beta = beta, .stream = stream++});
    std::vector<AnyModel> batch = batch_gauge_models(models);
    constexpr Index sweeps = 20;
    time(state, sweeps * count * 4 * 4096, Bound::bytes(8 * sizeof(typename Model::Element)), [&] {
      for (AnyModel& member : batch) member.advance(sweeps);
    });
  });
}

}  // namespace ergodyn::bench
