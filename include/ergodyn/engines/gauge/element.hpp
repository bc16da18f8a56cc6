// GroupElement: the arithmetic of links for a GaugeGroup.
//
// An element is a unit vector x of real numbers: a complex number for U(1), and a quaternion for
// SU(2). x[0] is its normalised trace, Re Tr U / Tr 1.
#pragma once

#include <ergodyn/engines/gauge/algebra.hpp>
#include <ergodyn/engines/gauge/group.hpp>

namespace ergodyn {

/// The mean normalised trace of an element with the density exp(α x[0]), for α >= 0. It is the
/// ratio of Bessel functions I₂(α)/I₁(α) for SU(2), and I₁(α)/I₀(α) for U(1). With α = β, it is
/// also the exact plaquette of an infinite two-dimensional lattice.
template <GaugeGroup Group>
KOKKOS_INLINE_FUNCTION double mean_trace(double alpha) {
  double ratio = 0;  // the continued fraction of the ratio, from the inside out
  for (int n = 16 + static_cast<int>(7 * math::root(alpha)); n >= 0; --n)
    ratio = alpha / math::fma(alpha, ratio, 2.0 * n + Group::reals);
  return ratio;
}

/// A group element such as a link, or a linear combination of elements such as a sum of staples.
///
/// Every product that feeds a sum is an explicit fma, so vector and scalar code give the same bits.
/// It is aligned to 16 bytes where its size allows, so that a GPU loads it in fewer instructions.
template <class GroupType, class RealType>
struct alignas(GroupType::reals * sizeof(RealType) % 16 == 0 ? 16 : sizeof(RealType)) GroupElement {
  using Group = GroupType;                    ///< the GaugeGroup
  using Real = RealType;                      ///< float or double
  static constexpr int reals = Group::reals;  ///< the number of components
  using Staple = GroupElement;                ///< the type of a sum of elements
  /// The type of an element of the Lie algebra, whose components are x[1], x[2], ...
  using Algebra = AlgebraElement<Real, (reals > 1 ? reals - 1 : 1)>;

  Array<Real, reals> x;  ///< the components; x[0] is the normalised trace

  /// The identity.
  KOKKOS_FORCEINLINE_FUNCTION static GroupElement one() { return {{1}}; }

  /// The group product.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement operator*(const GroupElement& other) const {
    return {Group::multiply(x, other.x)};
  }
  /// Returns *this × other†.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement times_dagger(const GroupElement& other) const {
    return *this * other.dagger();
  }
  /// The element as a term of a sum.
  KOKKOS_FORCEINLINE_FUNCTION Staple staple() const { return *this; }
  /// The sum, component by component.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement operator+(const GroupElement& other) const {
    return plus(1, other);
  }

  /// Returns *this + factor × other.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement plus(Real factor, const GroupElement& other) const {
    return {detail::gauge::add_scaled(x, factor, other.x)};
  }
  /// Returns factor × *this.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement times(Real factor) const {
    return GroupElement{}.plus(factor, *this);
  }

  /// The Hermitian conjugate, which for a group element is its inverse.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement dagger() const {
    GroupElement inverse;
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < reals; ++i) inverse.x[i] = i == 0 ? x[i] : -x[i];
    return inverse;
  }

  /// The normalised trace of *this × other†, which is the dot product of the components.
  KOKKOS_FORCEINLINE_FUNCTION Real dot(const GroupElement& other) const {
    return detail::gauge::dot(x, other.x);
  }

  /// The Euclidean norm of the components; 1 for a group element.
  KOKKOS_FORCEINLINE_FUNCTION Real norm() const { return math::root(dot(*this)); }

  /// Projects onto the group by dividing by the norm. A vanishing sum gives the identity.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement unit() const {
    const Real square = dot(*this);
    const Real above_zero = math::abs(square) - Real(1e-30);
    GroupElement element = times(math::inverse_root(square));
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < reals; ++i)
      element.x[i] = math::if_negative(above_zero, i == 0 ? 1 : 0, element.x[i]);
    return element;
  }

  /// Removes the rounding error from a norm that is nearly 1, by one Newton step.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement reunitarised() const {
    return plus(math::fma(Real(-0.5), dot(*this), Real(0.5)), *this);
  }

  /// The real and imaginary parts of the normalised trace. Only U(1) has the latter.
  KOKKOS_FORCEINLINE_FUNCTION Array<Real, 2> trace() const {
    return {x[0], reals == 2 ? x[reals - 1] : 0};
  }

  /// The distance from the group.
  KOKKOS_FORCEINLINE_FUNCTION Real deviation() const { return math::abs(norm() - 1); }

  /// Projects onto the Lie algebra, by dropping the trace.
  KOKKOS_FORCEINLINE_FUNCTION Algebra algebra() const {
    Algebra part{};
    ERGODYN_UNROLL_INNER
    for (int i = 1; i < reals; ++i) part.x[i - 1] = x[i];
    return part;
  }

  /// The exponential map.
  KOKKOS_FORCEINLINE_FUNCTION static GroupElement exp(const Algebra& exponent) {
    const Real angle = math::root(exponent.dot(exponent));
    const Phase<Real> phase = math::sincos(math::fma(angle, Real(1), Real(0)));
    const Algebra part = exponent.times(angle > 0 ? phase.sin / angle : 1);
    GroupElement element{{phase.cos}};
    ERGODYN_UNROLL_INNER
    for (int i = 1; i < reals; ++i) element.x[i] = part.x[i - 1];
    return element;
  }

  /// The mean of a link U with the density exp(β U·w), where w is *this.
  KOKKOS_FORCEINLINE_FUNCTION Staple mean_link(double beta) const {
    const double trace = mean_trace<Group>(math::is_finite(norm()) ? beta * norm() : 0);
    return unit().times(static_cast<Real>(trace));
  }
};

namespace detail::gauge {

/// The type of a link of either kind of group, and the rows of its matrix.
template <class Group, class Real>
struct LinkType {
  using type = GroupElement<Group, Real>;
  static constexpr int colours = Group::reals > 2 ? 2 : 1;
};
template <MatrixGaugeGroup Group, class Real>
struct LinkType<Group, Real> {
  using type = typename Group::template Element<Real>;
  static constexpr int colours = Group::colours;
};

}  // namespace detail::gauge
}  // namespace ergodyn
