// Analytic derivatives for the kinetic energy in FC-LSE. A jet is the value of a function of one
// electron's position, with its gradient and its Laplacian. Kernels build a wave function by adding
// and multiplying jets, which gives ∇²ψ exactly, as in forward-mode automatic differentiation.
//
// `Real` is a double on a GPU, and a SIMD vector of doubles on a CPU (see tiles.hpp).
#pragma once

#include <ergodyn/core/vector.hpp>

namespace ergodyn::detail::fclse {

// The next four functions are the operations on 3-vectors that core/vector.hpp lacks for a SIMD
// `Real`. They leave it to the compiler which products to fuse, and nvcc's choice depends on their
// exact form: with Array's own `+` or `[]` in them, the last bits of a GPU's results change.

/// The vector from a fixed `centre` to `position`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, 3> displacement(const Array<Real, 3>& position,
                                                        const Vector3& centre) {
  return {position.values[0] - centre.values[0], position.values[1] - centre.values[1],
          position.values[2] - centre.values[2]};
}

/// a + b.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, 3> vector_sum(const Array<Real, 3>& a,
                                                      const Array<Real, 3>& b) {
  return {a.values[0] + b.values[0], a.values[1] + b.values[1], a.values[2] + b.values[2]};
}

/// Scales a vector by a `Real` or by a double.
template <class Real, class Factor>
KOKKOS_FORCEINLINE_FUNCTION Array<Real, 3> operator*(const Array<Real, 3>& a,
                                                     const Factor& factor) {
  return {a.values[0] * factor, a.values[1] * factor, a.values[2] * factor};
}

/// The dot product without the explicit fma of `dot`, which takes no SIMD vector. The two functions
/// may round differently.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real plain_dot(const Array<Real, 3>& a, const Array<Real, 3>& b) {
  return a.values[0] * b.values[0] + a.values[1] * b.values[1] + a.values[2] * b.values[2];
}

/// A function of one electron's position at one point, with its derivatives.
///
/// When the wave function has a Jastrow factor J, `laplacian` holds (∇² + 2 ∇ln J·∇) f. That
/// operator obeys the same product rule as ∇², so the code that multiplies jets need not know about
/// J.
template <class Real>
struct Jet {
  Real value{};
  Array<Real, 3> gradient{};
  Real laplacian{};

  /// The constant function 1.
  KOKKOS_FORCEINLINE_FUNCTION static Jet one() { return {Real{} + 1.0}; }

  KOKKOS_FORCEINLINE_FUNCTION Jet operator-() const {
    return {-value, gradient * -1.0, -laplacian};
  }
  /// The product of two functions of the same electron.
  KOKKOS_FORCEINLINE_FUNCTION Jet operator*(const Jet& b) const {
    return {value * b.value, vector_sum(gradient * b.value, b.gradient * value),
            laplacian * b.value + b.laplacian * value + 2.0 * plain_dot(gradient, b.gradient)};
  }
  /// Adds `b` times a constant `factor`.
  template <class Factor>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Jet& b, const Factor& factor) {
    value += b.value * factor;
    gradient = vector_sum(gradient, b.gradient * factor);
    laplacian += b.laplacian * factor;
  }
  /// This jet with 2 `drift`·∇f added to its Laplacian, for `drift` = ∇ln J.
  KOKKOS_FORCEINLINE_FUNCTION Jet with_drift(const Array<Real, 3>& drift) const {
    return {value, gradient, laplacian + 2.0 * plain_dot(drift, gradient)};
  }
};

/// The numbers in a jet.
inline constexpr int jet_size = 5;

}  // namespace ergodyn::detail::fclse
