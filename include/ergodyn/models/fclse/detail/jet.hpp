// A function of one electron at a place, with its derivatives, and their product rule.
#pragma once

#include <ergodyn/core/array.hpp>

namespace ergodyn::detail::fclse {

template <class Real>
struct Triple {
  Real x{};
  Real y{};
  Real z{};

  KOKKOS_FORCEINLINE_FUNCTION Triple operator+(const Triple& b) const {
    return {x + b.x, y + b.y, z + b.z};
  }
  KOKKOS_FORCEINLINE_FUNCTION Triple operator-(const Triple& b) const {
    return {x - b.x, y - b.y, z - b.z};
  }
  KOKKOS_FORCEINLINE_FUNCTION Triple operator-(const Array<double, 3>& b) const {
    return {x - b[0], y - b[1], z - b[2]};
  }
  template <class Factor>
  KOKKOS_FORCEINLINE_FUNCTION Triple operator*(const Factor& factor) const {
    return {x * factor, y * factor, z * factor};
  }
  KOKKOS_FORCEINLINE_FUNCTION Real dot(const Triple& b) const {
    return x * b.x + y * b.y + z * b.z;
  }
};

/// Under a Jastrow factor J the `laplacian` is ∇² + 2 ∇ln J·∇, which has the same product rule.
template <class Real>
struct Jet {
  Real value{};
  Triple<Real> gradient{};
  Real laplacian{};

  KOKKOS_FORCEINLINE_FUNCTION static Jet one() { return {Real{} + 1.0}; }

  KOKKOS_FORCEINLINE_FUNCTION Jet operator-() const {
    return {-value, gradient * -1.0, -laplacian};
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet operator*(const Jet& b) const {
    return {value * b.value, gradient * b.value + b.gradient * value,
            laplacian * b.value + b.laplacian * value + 2.0 * gradient.dot(b.gradient)};
  }
  template <class Factor>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Jet& b, const Factor& factor) {
    value += b.value * factor;
    gradient = gradient + b.gradient * factor;
    laplacian += b.laplacian * factor;
  }
  KOKKOS_FORCEINLINE_FUNCTION Jet drifting(const Triple<Real>& drift) const {
    return {value, gradient, laplacian + 2.0 * drift.dot(gradient)};
  }
};

inline constexpr int jet_size = 5;

}  // namespace ergodyn::detail::fclse
