// How far a state is from solving the stationary Vlasov equation. If it does, the mean of every
// g(q, p) stands still: the particles' dg/dt cancel, whatever f is.
#pragma once

#include <ergodyn/engines/mean_field/detail/frame.hpp>

namespace ergodyn::detail::mean_field {

/// Re, Im and the squared size of dg/dt, for each g = e^{ikq} pʲ with k = 1, 2 and j = 0 to 3.
template <class AnyFrame>
struct Rates {
  static constexpr int powers = 4;
  static constexpr int functions = 2 * powers;
  using Terms = Array<double, 3 * functions>;
  AnyFrame frame;

  KOKKOS_FUNCTION Terms operator()(Index i) const {
    const Phase<double> phase = frame.phase(i);
    const double p = frame.velocity(i);
    const double force = frame.potential.at(phase).force;
    Terms terms{};
    Phase<double> wave = phase;
    for (int k = 1; k <= 2; ++k) {
      double below = 0;  // pʲ⁻¹
      double power = 1;
      for (int j = 0; j < powers; ++j) {
        const Phase<double> rate = wave * Phase<double>{j * below * force, k * power * p};
        const int at = 3 * ((k - 1) * powers + j);
        terms[at] = rate.cos;
        terms[at + 1] = rate.sin;
        terms[at + 2] = rate.cos * rate.cos + rate.sin * rate.sin;
        below = power;
        power *= p;
      }
      wave = wave * phase;
    }
    return terms;
  }
};

template <class AnyBatch, class AnyFrame>
double unsteadiness(const AnyBatch& batch, const AnyFrame& frame) {
  using Term = Rates<AnyFrame>;
  const auto sums = batch.total("ergodyn::mean_field::rates", Term{frame});
  double total = 0;
  for (int at = 0; at < 3 * Term::functions; at += 3) {
    if (sums[at + 2] > 0)
      total += std::norm(std::complex<double>(sums[at], sums[at + 1])) / sums[at + 2];
  }
  return std::sqrt(total / Term::functions / static_cast<double>(batch.setup().particles));
}

}  // namespace ergodyn::detail::mean_field
