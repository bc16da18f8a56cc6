// The concept GaugeGroup, which a group must meet to be used in a GaugeTheory, and GroupElement,
// the arithmetic of links. groups.hpp has the two groups that ship.
//
// An element is a unit vector x of real numbers: a complex number for U(1), and a quaternion for
// SU(2). x[0] is its normalised trace, Re Tr U / Tr 1.
#pragma once

#include <ergodyn/policies/random.hpp>

namespace ergodyn {

/// One trial of the heat bath's rejection sampling, as returned by a GaugeGroup's `propose`. The
/// heat bath repeats trials until one is accepted, and passes that trial's `value` to `complete`.
template <class Real>
struct GroupProposal {
  /// The sampled variable that fixes the element's trace; only the group interprets it. Su2Group
  /// uses 1 − x[0], and U1Group the angle divided by π.
  Real value;
  /// Negative if the trial is rejected. Anything else accepts it, even NaN, so that a broken field
  /// cannot loop forever; the NaN then shows in the measurements.
  Real margin;
};

/// A gauge group whose elements are the unit vectors of an algebra, so that a sum of elements is a
/// multiple of an element. The inverse of x negates all but x[0]. The group provides, as static
/// members that work on the device for float and double:
/// - `reals`: the number of real components of an element.
/// - `multiply(a, b)`: the product of two Arrays of components.
/// - `propose(alpha, random)`: a GroupProposal for the density exp(α x[0]) under the Haar measure.
/// - `complete(value, random)`: a random element with the trace that an accepted proposal fixed.
/// - `energy_factor`: the normalisation of the gradient flow's energy density; see Su2Group.
/// - `name`, optionally: the model's name in output files.
template <class Group>
concept GaugeGroup = requires {
  Group::reals;
}
&&requires(Array<double, Group::reals> x, double alpha, RandomBlock random) {
  { Group::multiply(x, x) } -> std::same_as<decltype(x)>;
  { Group::propose(alpha, random) } -> std::same_as<GroupProposal<double>>;
  { Group::complete(alpha, random) } -> std::same_as<decltype(x)>;
  { Group::energy_factor } -> std::convertible_to<double>;
};

/// A group element such as a link, or a linear combination of elements such as a sum of staples.
///
/// Every product that feeds a sum is an explicit fma, so vector and scalar code give the same bits.
/// It is aligned to 16 bytes where its size allows, so that a GPU loads it in fewer instructions.
template <class GroupType, class RealType>
struct alignas(GroupType::reals * sizeof(RealType) % 16 == 0 ? 16 : sizeof(RealType)) GroupElement {
  using Group = GroupType;                    ///< the GaugeGroup
  using Real = RealType;                      ///< float or double
  static constexpr int reals = Group::reals;  ///< the number of components

  Array<Real, reals> x;  ///< the components; x[0] is the normalised trace

  /// The identity.
  KOKKOS_FORCEINLINE_FUNCTION static GroupElement one() { return {{1}}; }

  /// The group product.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement operator*(const GroupElement& other) const {
    return {Group::multiply(x, other.x)};
  }
  /// The sum, component by component.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement operator+(const GroupElement& other) const {
    return plus(1, other);
  }

  /// Returns *this + factor × other.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement plus(Real factor, const GroupElement& other) const {
    GroupElement sum;
    ERGODYN_UNROLL_INNER
    for (int i = 0; i < reals; ++i) sum.x[i] = math::fma(factor, other.x[i], x[i]);
    return sum;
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
    Real sum = x[0] * other.x[0];
    ERGODYN_UNROLL_INNER
    for (int i = 1; i < reals; ++i) sum = math::fma(x[i], other.x[i], sum);
    return sum;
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

  /// The traceless part, which lies in the Lie algebra.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement traceless() const {
    GroupElement part = *this;
    part.x[0] = 0;
    return part;
  }

  /// The exponential map. *this must be traceless.
  KOKKOS_FORCEINLINE_FUNCTION GroupElement exp() const {
    const Real angle = norm();
    const Phase<Real> phase = math::sincos(angle);
    return one().times(phase.cos).plus(angle > 0 ? phase.sin / angle : 1, *this);
  }
};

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

}  // namespace ergodyn
