// Benchmarks of for_each, and of the policies that shape a loop's work: layouts, random number
// generators and integrators.
#pragma once

#include "forms.hpp"

namespace ergodyn::bench {

/// Copies an array. The CUB form is cub::DeviceFor.
inline void time_for_each(benchmark::State& state, Form form) {
  const auto x = uniform();
  const auto y = uniform();
  const Bound bound = Bound::bytes(16);
  const auto body = KOKKOS_LAMBDA(Index i) { y(i) = x(i); };
#ifdef KOKKOS_ENABLE_CUDA
  const auto raw = [from = x.data(), to = y.data()] __device__(int i) { to[i] = from[i]; };
  if (form == Form::cub) {
    return time_cub(state, item_count, bound, [&](void* storage, std::size_t& bytes, auto stream) {
      return cub::DeviceFor::Bulk(storage, bytes, item_count, raw, stream);
    });
  }
#endif
  time(state, item_count, bound, [&] {
    form == Form::plain ? Kokkos::parallel_for("copy", PlainRange(0, item_count), body)
                        : for_each(Space{}, "copy", item_count, body);
  });
}

struct Triad {
  KOKKOS_FUNCTION double operator()(double x, double y) const { return x + 3 * y; }
};

/// STREAM's triad. The CUB form is cub::DeviceTransform, which knows its inputs and can prefetch
/// them.
inline void time_transform(benchmark::State& state, Form form) {
  const auto x = uniform();
  const auto y = uniform();
  const auto z = uniform();
  const Bound bound = Bound::bytes(24);
  const auto body = KOKKOS_LAMBDA(Index i) { z(i) = Triad{}(x(i), y(i)); };
#ifdef KOKKOS_ENABLE_CUDA
  if (form == Form::cub) {
#if CUB_VERSION >= 200800
    return time_cub(state, item_count, bound, [&](void* storage, std::size_t& bytes, auto stream) {
      return cub::DeviceTransform::Transform(storage, bytes,
                                             ::cuda::std::make_tuple(x.data(), y.data()), z.data(),
                                             item_count, Triad{}, stream);
    });
#else
    return state.SkipWithError("CUB has a transform only from CUDA 12.9");
#endif
  }
#endif
  time(state, item_count, bound, [&] {
    form == Form::plain ? Kokkos::parallel_for("triad", PlainRange(0, item_count), body)
                        : for_each(Space{}, "triad", item_count, body);
  });
}

/// Drifts particles of three positions and three momenta along `Axes` axes. Only the fields that
/// the drift uses are counted as bytes.
template <class Rule, int Axes>
void time_layout(benchmark::State& state) {
  constexpr Index particles = item_count / 2;
  const auto columns = allocate_columns<double, 6>(Space{}, "particles", particles, Layout<Rule>{});
  const auto x = uniform(particles);
  Array<Column<double, Space>, 6> fields;
  for (int f = 0; f < 6; ++f) {
    const auto field = fields[f] = columns[to_size(f)];
    const auto start = KOKKOS_LAMBDA(Index i) { field(i) = x(i); };
    for_each(Space{}, "start", particles, start);
  }
  const auto drift = KOKKOS_LAMBDA(Index i) {
    for (int axis = 0; axis < Axes; ++axis) fields[axis](i) += 0.1 * fields[3 + axis](i);
  };
  time(state, particles, Bound::bytes(24 * Axes),
       [&] { for_each(Space{}, "drift", particles, drift); });
}

/// An item is one uniform double, drawn and stored. A stream generator also reads and writes its
/// state.
template <class Generator>
void time_generator(benchmark::State& state) {
  using Cup = DiceCup<Generator, Space>;
  const Cup cup(Space{}, 1, item_count);
  const Dice<Generator> dice = cup.at(0);
  const auto x = zeros<double>(Space{}, "x", item_count);
  const auto draw = KOKKOS_LAMBDA(Index i) { x(i) = dice.of(i).uniform(); };
  time(state, item_count, Bound::bytes(8 + 2 * Cup::bytes_per_item),
       [&] { for_each(Space{}, "draw", item_count, draw); });
}

/// An item is one force evaluation of one harmonic oscillator. Each kick and each drift reads two
/// doubles and writes one.
inline void time_integrator(benchmark::State& state, const Scheme& scheme) {
  const auto q = uniform();
  const auto p = uniform();
  const auto kick = KOKKOS_LAMBDA(Index i, double h) { p(i) -= h * q(i); };
  const auto drift = KOKKOS_LAMBDA(Index i, double h) { q(i) += h * p(i); };
  double passes = 0;
  const auto count_pass = [&](double /*h*/) { ++passes; };
  symplectic_step(scheme, 1, count_pass, count_pass);
  time(state, Index{item_count} * scheme.stages(), Bound::bytes(24 * passes / scheme.stages()),
       [&] { symplectic_steps(Space{}, "oscillators", item_count, scheme, 0.1, 1, kick, drift); });
}

inline void add_loops() {
  add_forms("for_each", time_for_each);
  add_forms("transform", time_transform);
  add_case("soa_all_fields", time_layout<SoA, 3>);
  add_case("aos_all_fields", time_layout<AoS, 3>);
  add_case("soa_two_fields", time_layout<SoA, 1>);
  add_case("aos_two_fields", time_layout<AoS, 1>);
  add_case("random_philox", time_generator<Philox>);
  add_case("random_lfsr113", time_generator<Lfsr113>);
  for (const Scheme& scheme : Scheme::shipped()) {
    add_case("integrator_" + scheme.name,
             [=](benchmark::State& state) { time_integrator(state, scheme); });
  }
}

}  // namespace ergodyn::bench
