// Checks an Ising model's parameters, in particular that the algorithm is ergodic for them, and
// derives from them the ground state, the ColouredSweep's parameters and the memory needed.
#pragma once

#include <ergodyn/engines/swendsen_wang.hpp>
#include <ergodyn/models/ising/algorithm_choice.hpp>
#include <ergodyn/models/ising/flip.hpp>

#include <set>

namespace ergodyn::detail::ising {

/// Whether no state satisfies all the bonds, as in the triangular antiferromagnet.
template <class Order>
bool is_frustrated(const IsingParameters<Order>& parameters) {
  return parameters.geometry == IsingGeometry::triangular && parameters.coupling < 0;
}

/// The offsets of a spin's bonds.
template <class Order>
Offsets offsets_of(const IsingParameters<Order>& parameters) {
  return parameters.geometry == IsingGeometry::triangular
             ? triangular_offsets()
             : hypercubic_offsets(static_cast<int>(parameters.size.size()));
}

template <class Order>
Array<bool, max_axes> open_axes(const IsingParameters<Order>& parameters) {
  Array<bool, max_axes> open{};
  for (int axis = 0; axis < max_axes; ++axis)
    open[axis] = parameters.boundary == IsingBoundary::open && axis < std::ssize(parameters.size);
  return open;
}

/// The number of bonds in one lattice.
template <class Order>
Index bond_count(const IsingParameters<Order>& parameters) {
  Index bonds = 0;
  for (const Coordinates& offset : offsets_of(parameters)) {
    Index along = 1;
    for (std::size_t axis = 0; axis < parameters.size.size(); ++axis)
      along *= parameters.size[axis] -
               (parameters.boundary == IsingBoundary::open ? offset.values[axis] : 0);
    bonds += along;
  }
  return bonds;
}

/// Throws an InputError unless the schedules are in range, and suit the other parameters.
template <class Order>
void check_schedules(const IsingParameters<Order>& parameters) {
  for (const Schedule::Point& point : parameters.temperature_schedule.points())
    require_within("a value of temperature-schedule", point.value, 0.0, 1e100);
  for (const Schedule::Point& point : parameters.field_schedule.points())
    require_within("a value of field-schedule", point.value, -1e100, 1e100);
  require(parameters.temperature_schedule.empty() || parameters.temperatures.size() == 1,
          "a temperature schedule replaces the temperature, so there cannot be several");
  require(!parameters.has_schedule() || parameters.swap_every == 0,
          "parallel tempering samples an equilibrium, and takes no schedule");
}

/// Throws an InputError unless the size suits the geometry and the boundary. Returns the lattice.
template <class Order>
sweep::Topology check_lattice(const IsingParameters<Order>& parameters) {
  require(parameters.geometry != IsingGeometry::triangular || parameters.size.size() == 2,
          "size is ", join(parameters.size, "x"), "; a triangular lattice has two sides");
  return sweep::check_size(parameters.size, sweep::sites_per_word<bool>, offsets_of(parameters),
                           open_axes(parameters));
}

/// Throws an InputError that names the first bad parameter. ColouredSweep checks the rest.
template <class Order>
void check(const IsingParameters<Order>& parameters) {
  check_lattice(parameters);
  check_schedules(parameters);
  check_parameters(parameters);
  require(!parameters.temperatures.empty(), "temperatures is empty; give at least one");
  std::set<double> seen;
  for (const double temperature : parameters.temperatures) {
    require_within("temperature", temperature, 1e-100, 1e100);
    require(seen.insert(temperature).second, "the temperature ", temperature,
            " is given twice; use replicas");
  }
  require(parameters.swap_every == 0 || seen.size() > 1,
          "parallel tempering needs two temperatures or more");

  require(
      parameters.algorithm != IsingAlgorithm::swendsen_wang || std::same_as<Order, Checkerboard>,
      "swendsen-wang has no site order; leave the Lattice policy at its default");
  if (parameters.algorithm != IsingAlgorithm::metropolis || !is_checkerboard(parameters)) return;
  require(!TiledOrder<Order> || metropolis_suits_size(parameters.size), "size is ",
          join(parameters.size, "x"),
          "; Metropolis on a checkerboard is not ergodic in one dimension or below 16 sites, and "
          "its averages would be wrong. Use heatbath or swendsen-wang");
  const double temperature = *seen.rbegin();
  require(TiledOrder<Order> ? ising_metropolis_is_ergodic(parameters.size, temperature,
                                                          parameters.coupling, parameters.field)
                            : !FlipTable::at(temperature, parameters.field, parameters)
                                   .always_flips(static_cast<int>(parameters.size.size())),
          "with coupling ", parameters.coupling, ", field ", parameters.field, " and temperature ",
          temperature,
          ", Metropolis takes nearly every flip of the ordered state, and is not ergodic. Use "
          "heatbath");
}

/// A word of the ground state for each colour. The triangular antiferromagnet gets stripes, which
/// are a ground state only without a field.
template <class Order>
Array<bits::Word, 2> cold_start(const IsingParameters<Order>& parameters) {
  const bits::Word along_field = parameters.field_schedule.at(0, parameters.field) < 0 ? 0U : ~0U;
  const bool staggered = std::abs(parameters.field_schedule.at(0, parameters.field)) <
                         -2 * static_cast<double>(parameters.size.size()) * parameters.coupling;
  return {along_field, staggered ? ~along_field : along_field};
}

/// Makes one group per temperature. Its random stream is a hash of the size, T, J and h, so that
/// the points of a scan are independent of each other and of how they are batched.
template <class Order>
SweepParameters<Order> sweep_parameters(const IsingParameters<Order>& parameters) {
  std::vector<std::uint64_t> streams;
  streams.reserve(parameters.temperatures.size());
  for (const double temperature : parameters.temperatures)
    streams.push_back(hash_text(concat(join(parameters.size, "x"), ' ', temperature, ' ',
                                       parameters.coupling, ' ', parameters.field)));
  return {parameters.size,
          parameters.seed,
          parameters.replicas,
          streams,
          parameters.lattice,
          parameters.ranks,
          parameters.tuning,
          parameters.geometry == IsingGeometry::hypercubic ? Offsets{} : offsets_of(parameters),
          open_axes(parameters)};
}

/// The memory that one rank needs in addition to its spins. Throws an InputError if the lattices
/// cannot have the cluster updates that are asked for.
template <class Space, class Order>
double extra_bytes(const IsingParameters<Order>& parameters) {
  const bool clusters = parameters.algorithm == IsingAlgorithm::swendsen_wang;
  return static_cast<double>(parameters.temperatures.size() * sizeof(FlipTable)) +
         (clusters ? SwendsenWang<Space>::template validate<bool>(sweep_parameters(parameters))
                   : 0);
}

}  // namespace ergodyn::detail::ising
