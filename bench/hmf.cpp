// Benchmarks the HMF model through its public interface, and a plain Kokkos kernel as a baseline.
// An item is a particle stage: one force evaluation for one particle. The name of each benchmark
// ends in PARTICLESxREPLICAS.
#include <ergodyn/hmf.hpp>

#include "harness.hpp"

namespace ergodyn::bench {

constexpr bool on_cpu = is_cpu<Space>;

/// Enough steps to make the cost of a launch negligible.
Index steps_for(Index particles) {
  return std::clamp<Index>((on_cpu ? 1 << 22 : 1 << 30) / particles, 6, 3000);
}

template <class... Policies>
void add_model(const std::string& name, Index particles, Index replicas,
               MeanFieldTuning tuning = {}) {
  add(concat(name, '/', particles, 'x', replicas), [=](benchmark::State& state) {
    std::optional<Hmf<Space, Policies...>> model;
    const double bytes = bytes_allocated([&] {
      model.emplace(Space{},
                    typename Hmf<Space, Policies...>::Parameters{
                        .particles = particles, .replicas = replicas, .tuning = tuning},
                    WaterBag{0.69, 0.5});
      model->advance(1);
    });
    const Index steps = steps_for(particles * replicas);
    const Index stages = steps * Scheme(Symplectic4{}).stages();
    // The ceiling: a stage is 28 fused multiply-adds, or for a system that is streamed from memory,
    // three numbers moved on average.
    const double relative_width = sizeof(*model->positions().data()) / 8.0;
    const Bound bound = on_cpu || particles <= 1 << 20 ? Bound::flops(56 * relative_width)
                                                       : Bound::bytes(24 * relative_width);
    time(state, stages * particles * replicas, bound, [&] { model->advance(steps); });
    state.counters["stage"] =
        benchmark::Counter(static_cast<double>(stages),
                           benchmark::Counter::Flags(benchmark::Counter::kIsIterationInvariantRate |
                                                     benchmark::Counter::kInvert));
    state.counters["bytes_per_particle"] = bytes / static_cast<double>(particles * replicas);
  });
}

/// The baseline: one stage as one parallel_reduce, with the math library's sin and cos. With
/// `Stores`, they are kept for the next stage, and otherwise computed again.
template <bool Stores>
struct PlainStage {
  Buffer<double, Space> q, p, c, s;
  double mx = 0;
  double my = 0;

  KOKKOS_FUNCTION void operator()(Index i, Kokkos::complex<double>& sum) const {
    p(i) += 0.1 * (Stores ? my * c(i) - mx * s(i) : my * cos(q(i)) - mx * sin(q(i)));
    q(i) += 0.1 * p(i);
    const Kokkos::complex<double> phase(cos(q(i)), sin(q(i)));
    if (Stores) {
      c(i) = phase.real();
      s(i) = phase.imag();
    }
    sum += phase;
  }
};

template <bool Stores>
void add_plain(Index particles) {
  add(concat(Stores ? "plain_stored/" : "plain_recomputed/", particles, "x1"),
      [=](benchmark::State& state) {
        const auto column = [&](bool used) {
          return zeros<double>(Space{}, "column", used ? particles : 0);
        };
        PlainStage<Stores> stage{column(true), column(true), column(Stores), column(Stores)};
        const Hmf<Space> start(Space{}, {.particles = particles}, WaterBag{0.69, 0.5});
        Kokkos::deep_copy(stage.q, start.positions());
        Kokkos::deep_copy(stage.p, start.momenta());
        time(state, particles, Bound::bytes(Stores ? 64 : 32), [&] {
          Kokkos::complex<double> sum;
          Kokkos::parallel_reduce("plain", detail::IndexPolicy<Space>(0, particles), stage, sum);
          stage.mx = sum.real() / static_cast<double>(particles);
          stage.my = sum.imag() / static_cast<double>(particles);
        });
      });
}

void add_all() {
  const Index largest = Index{1} << (on_cpu ? 24 : 26);
  for (Index particles = 1024; particles <= largest; particles *= 2)
    add_model("default", particles, 1);
  add_model("default", 4096, 1056);
  add_model("default", 65536, 100);
  for (const Index particles : {Index{65536}, Index{1} << 20, largest}) {
    add_model<Reducer<Exact>>("exact", particles, 1);
    add_model<Reducer<Atomic>>("atomic", particles, 1);
    add_model<Layout<AoS>>("aos", particles, 1);
    add_model<Precision<float>>("float", particles, 1);
    if (on_cpu) {
      add_model("stored", particles, 1, {.max_cached_phases = largest});
      add_model("recomputed", particles, 1, {.max_cached_phases = 0});
    } else {
      add_model("recomputed", particles, 1, {.resident = false, .stages_per_store = 1});
    }
    add_plain<true>(particles);
    add_plain<false>(particles);
  }
}

}  // namespace ergodyn::bench

int main(int argc, char** argv) {
  ergodyn::bench::add_all();
  return ergodyn::bench::run(argc, argv);
}
