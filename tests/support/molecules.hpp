// Molecules, points and a scaling function for FC-LSE's tests.
#pragma once

#include <ergodyn/fclse.hpp>

#include "spaces.hpp"

inline std::filesystem::path in_source(const std::string& path) {
  const char* const source = std::getenv("ERGODYN_SOURCE");
  return std::filesystem::path(source != nullptr ? source : ".") / path;
}

/// Reads one of the Molden files in examples/inputs/fclse.
inline ergodyn::MolecularOrbitals example_orbitals(const std::string& name) {
  return ergodyn::read_molden(in_source("examples/inputs/fclse/" + name + ".molden"));
}

/// Random positions within 1.5 bohr of the origin along each axis.
inline std::vector<ergodyn::Vector3> random_positions(int count, unsigned seed) {
  const std::vector<double> x = uniform_numbers(3 * count, 1.5, seed);
  std::vector<ergodyn::Vector3> positions;
  for (std::size_t i = 0; i < x.size(); i += 3) positions.push_back({x[i], x[i + 1], x[i + 2]});
  return positions;
}

/// A user's own scaling function: tanh(γr)/γ.
struct Hyperbolic {
  KOKKOS_FUNCTION static ergodyn::Array<double, 3> at(double r, double gamma) {
    const double t = 1 - 2 / (ergodyn::math::exp(2 * gamma * r) + 1);
    return {t / gamma, 1 - t * t, -2 * gamma * t * (1 - t * t)};
  }
};
