// What MeanField gives the run loop: the named observables of each row of series.csv, and the
// densities that are written to fields.h5 at the end.
#pragma once

#include <ergodyn/engines/mean_field/detail/batch.hpp>

namespace ergodyn::detail::mean_field {

/// Measures the batch, and names the results. Each observable has one value for each replica.
template <class Batch>
std::vector<Observable> observables(const Batch& batch) {
  const std::vector<MeanFieldMeasurement> replicas = batch.measure();
  std::vector<Observable> all;
  const auto add = [&](std::string name, Role role, const auto& value_of) {
    all.push_back({std::move(name), std::vector<double>(replicas.size()), role});
    for (std::size_t r = 0; r < replicas.size(); ++r) all.back().values[r] = value_of(r);
  };
  using R = std::size_t;
  add("time", Role::recorded,
      [&](R r) { return static_cast<double>(batch.step) * batch.constants[r].dt; });
  add("magnetization", Role::averaged, [&](R r) { return replicas[r].magnetization(); });
  add("mx", Role::recorded, [&](R r) { return replicas[r].moments[0].real(); });
  add("my", Role::recorded, [&](R r) { return replicas[r].moments[0].imag(); });
  for (std::size_t k = 1; k < replicas[0].moments.size(); ++k) {
    add(concat("magnetization_", k + 1), Role::averaged,
        [&](R r) { return std::abs(replicas[r].moments[k]); });
  }
  add("energy", Role::conserved, [&](R r) { return replicas[r].energy(); });
  // The drift is relative to at least this scale, because the kinetic and potential energies may
  // cancel, or both be zero to rounding.
  constexpr double min_energy_scale = 1e-5;
  all.back().least_scale =
      replicas[0].kinetic_energy + std::abs(replicas[0].potential_energy) + min_energy_scale;
  add("momentum", Role::recorded, [&](R r) { return replicas[r].momentum; });
  add("temperature", Role::averaged, [&](R r) { return replicas[r].temperature(); });
  return all;
}

/// The normalised densities f(p) and f(q, p), averaged over all replicas. The range of p covers
/// five standard deviations about the mean of every replica.
template <class Batch>
std::vector<Field> densities(const Batch& batch) {
  double limit = 1e-3;  // above 0 even if all particles are at rest
  for (const MeanFieldMeasurement& replica : batch.measure()) {
    limit = std::max(
        limit, std::abs(replica.momentum) + 5 * std::sqrt(std::max(0.0, replica.temperature())));
  }
  constexpr int cells = 128;
  const auto density = [&](int q_cells, double cell_size) {
    const auto particles = static_cast<double>(batch.particles * batch.replicas());
    std::vector<double> values;
    for (const Index count : batch.histogram({q_cells, cells, limit}, {0, batch.replicas()})) {
      values.push_back(static_cast<double>(count) / (particles * cell_size));
    }
    return values;
  };
  const Field::Axis p{"p", cells, -limit, limit};
  const Field::Axis q{"q", cells, -math::pi, math::pi};
  const double dp = 2 * limit / cells;
  return {{"momentum_density", {p}, density(1, dp)},
          {"phase_space_density", {p, q}, density(cells, dp * 2 * math::pi / cells)}};
}

}  // namespace ergodyn::detail::mean_field
