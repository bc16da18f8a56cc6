// Two diagnostics of how near a mean-field replica is to a stationary solution of the Vlasov
// equation. MeanField::energy_profiles and MeanField::unsteadiness call them.
//
// The energy profile is the phase-space density f as a function of the one-particle energy
// h = p²/2 + V(q). It is the histogram of h, divided by the density of states D(h).
//
// The unsteadiness uses the fact that in a stationary state the mean of any function g(q, p) is
// constant, so the particles' values of dg/dt cancel.
#pragma once

#include <ergodyn/engines/mean_field/detail/batch.hpp>
#include <ergodyn/engines/mean_field/orbits.hpp>

namespace ergodyn::detail::mean_field {

/// This rank's particles of one replica, with their mean-field potential. Velocities are relative
/// to the centre of mass, unless an external field fixes the frame.
template <class Interaction, class Real>
struct ComovingFrame {
  Strided<Real> q;
  Strided<Real> p;
  double frame_velocity;
  MeanPotential<Interaction> potential;

  KOKKOS_FUNCTION Phase<double> phase(Index i) const {
    return math::sincos(static_cast<double>(q[i]));
  }
  KOKKOS_FUNCTION double velocity(Index i) const { return p[i] - frame_velocity; }
  /// The one-particle energy h.
  KOKKOS_FUNCTION double energy(Index i) const {
    return velocity(i) * velocity(i) / 2 + potential.at(phase(i)).value;
  }
};

/// Measures the batch, and returns the frame of each replica. Waits for the instance.
template <class Space, class Interaction, class Real, class Rule>
auto comoving_frames(const Batch<Space, Interaction, Real, Rule>& batch) {
  std::vector<ComovingFrame<Interaction, Real>> frames;
  for (const MeanFieldMeasurement& measured : batch.measure()) {
    const Index first = std::ssize(frames) * batch.mine.count;
    frames.push_back({strided(batch.q).from(first),
                      strided(batch.p).from(first),
                      HasExternalField<Interaction> ? 0 : measured.momentum,
                      {batch.constants[frames.size()].interaction, measured.moments}});
  }
  return frames;
}

/// Maps a particle to h − bottom, where `bottom` is the minimum of the potential.
template <class Frame>
struct EnergyAboveBottom {
  Frame frame;
  double bottom;

  KOKKOS_FUNCTION double operator()(Index i) const {
    return math::max(frame.energy(i) - bottom, 0.0);
  }
};

/// Maps a particle to its bin of h − bottom.
template <class Frame>
struct EnergyBin {
  EnergyAboveBottom<Frame> height;
  double width;
  Index bins;

  KOKKOS_FUNCTION Index operator()(Index i) const {
    return math::min(static_cast<Index>(height(i) / width), bins - 1);
  }
};

/// One particle's terms (h − bottom)ⁿ / D(h). Their mean over the particles is the moment
/// ∫ (h − bottom)ⁿ f dh.
template <class Frame>
struct WeightedPowers {
  using Terms = Array<double, EnergyProfile::highest_moment + 1>;
  EnergyAboveBottom<Frame> height;
  Pendulum pendulum;

  KOKKOS_FUNCTION Terms operator()(Index i) const {
    const double x = height(i);
    Terms terms{};
    terms[0] = 1 / pendulum.at_height(x).density_of_states;
    for (int n = 1; n <= EnergyProfile::highest_moment; ++n) terms[n] = terms[n - 1] * x;
    return terms;
  }
};

/// Measures f(h) of one replica in `bins` bins, and its moments. Collective.
template <class Batch, class Frame>
EnergyProfile energy_profile(const Batch& batch, const Frame& frame, int bins) {
  const auto orbits = frame.potential.orbits();
  const EnergyAboveBottom<Frame> height{frame, orbits.bottom()};
  constexpr double min_span = 1e-12;  // so that particles at rest at the minimum have an area
  const double span =
      std::max(min_span, batch.template total<MaxRule>("ergodyn::mean_field::top", height));

  // f in a bin is its fraction of the particles, over the area between the orbits at its edges.
  const auto density = [&](int cells) {
    const double width = span / cells;
    std::vector<double> f;
    double previous_area = 0;
    const EnergyBin<Frame> bin_of{height, width, cells};
    for (const Index particles : batch.counts(batch.mine.count, bin_of, cells)) {
      const double area = orbits.action(height.bottom + width * static_cast<double>(f.size() + 1));
      f.push_back(static_cast<double>(particles) / static_cast<double>(batch.particles) /
                  (area - previous_area));
      previous_area = area;
    }
    return f;
  };

  typename WeightedPowers<Frame>::Terms sums{};
  if constexpr (decltype(frame.potential)::is_pendulum) {
    sums = batch.total("ergodyn::mean_field::moments", WeightedPowers<Frame>{height, orbits});
  } else {  // D has no closed form, so integrate a fine histogram of f
    constexpr int fine_bins = 1024;
    const std::vector<double> f = density(fine_bins);
    for (int j = 0; j < fine_bins; ++j) {
      for (int n = 0; n <= EnergyProfile::highest_moment; ++n)
        sums[n] += f[to_size(j)] * std::pow((j + 0.5) * span / fine_bins, n);
    }
  }
  EnergyProfile profile{height.bottom, height.bottom + span, density(bins)};
  for (const double total : sums.values) profile.moments.push_back(total / sums[0]);
  return profile;
}

/// One particle's Re dg/dt, Im dg/dt and |dg/dt|², for each test function g = e^{ikq} pʲ with
/// k = 1, 2 and j = 0 to 3. With the force F, dg/dt = e^{ikq} (j pʲ⁻¹ F + i k pʲ⁺¹).
template <class Frame>
struct TestFunctionRates {
  static constexpr int powers = 4;
  static constexpr int functions = 2 * powers;
  using Terms = Array<double, 3 * functions>;
  Frame frame;

  KOKKOS_FUNCTION Terms operator()(Index i) const {
    const Phase<double> phase = frame.phase(i);
    const double p = frame.velocity(i);
    const double force = frame.potential.at(phase).force;
    Terms terms{};
    Phase<double> harmonic = phase;
    for (int k = 1; k <= 2; ++k) {
      double previous_power = 0;  // pʲ⁻¹
      double power = 1;
      for (int j = 0; j < powers; ++j) {
        const Phase<double> rate =
            harmonic * Phase<double>{j * previous_power * force, k * power * p};
        const int at = 3 * ((k - 1) * powers + j);
        terms[at] = rate.cos;
        terms[at + 1] = rate.sin;
        terms[at + 2] = rate.cos * rate.cos + rate.sin * rate.sin;
        previous_power = power;
        power *= p;
      }
      harmonic = harmonic * phase;
    }
    return terms;
  }
};

/// The root mean square, over the test functions, of |mean of dg/dt| / √(mean of |dg/dt|²).
/// Collective.
template <class Batch, class Frame>
double unsteadiness(const Batch& batch, const Frame& frame) {
  using Term = TestFunctionRates<Frame>;
  const auto sums = batch.total("ergodyn::mean_field::rates", Term{frame});
  double total = 0;
  for (int at = 0; at < 3 * Term::functions; at += 3) {
    if (sums[at + 2] > 0)
      total += std::norm(std::complex<double>(sums[at], sums[at + 1])) / sums[at + 2];
  }
  return std::sqrt(total / Term::functions / static_cast<double>(batch.particles));
}

}  // namespace ergodyn::detail::mean_field
